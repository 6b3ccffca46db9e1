#include "engine/findings/checkup.h"

#include "engine/graph/path.h"

namespace wick {

Checkup::Checkup(const Inventory& checked, const Progress& reporter)
    : inventory(checked),
      graph(checked.graph()),
      progress(reporter),
      accounting(checked, reporter),
      cloneSets(graph.isPython() ? std::vector<CloneSet>() : findCloneSets(checked)),
      inClone_(markClones(checked, cloneSets)) {}

std::vector<ViewIndex> Checkup::viewsOf(NodeId storage, Role role) const {
  std::vector<ViewIndex> views;
  for (const ViewIndex index : inventory.viewsOf(storage)) {
    if (view(index).role == role) views.push_back(index);
  }
  return views;
}

Finding& Checkup::add(FindingKind kind, Severity severity, uint64_t bytes) {
  Finding& finding = findings_.emplace_back();
  finding.kind = kind;
  finding.severity = severity;
  finding.bytes = bytes;
  return finding;
}

std::string Checkup::pathOf(const View& view) const {
  return displayPath(inventory.pathOf(view.slot));
}

std::string Checkup::pathOf(NodeId node) const {
  return displayPath(inventory.pathOf(node));
}

void addPlace(Finding& finding, Slot slot) {
  if (finding.places.size() < Finding::maxPlaces) finding.places.push_back({slot, {}});
  ++finding.placeCount;
}

}  // namespace wick
