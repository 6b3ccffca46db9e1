// saved-buffers, oversized-storage, buffer-aliases-parameter and step-clones: why a file is so big.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/base/text.h"
#include "engine/findings/checkup.h"
#include "engine/graph/elements.h"
#include "engine/model/field_names.h"
#include "engine/model/footprints.h"

namespace wick {
namespace {

/// Waste is worth a finding from a tenth of its storage on, and always from a megabyte on.
bool isWorthSaying(uint64_t wasted, uint64_t whole) {
  return wasted >= 1'000'000 || (wasted >= 256 && wasted >= whole / 10);
}

void reportOversized(Checkup& checkup) {
  // A buffer keeps the storage of its largest batch, which is no mistake. One finding has them all.
  std::vector<Slot> buffers;
  uint64_t inBuffers = 0;
  for (const NodeId storage : checkup.inventory.storages()) {
    const std::span<const ViewIndex> views = checkup.inventory.viewsOf(storage);
    uint64_t wasted = 0;
    for (const ViewIndex index : views)
      wasted += checkup.accounting.ofView(index)[Role::Unreferenced];
    const uint64_t whole = checkup.graph.storage(storage)->bytes();
    if (!isWorthSaying(wasted, whole)) continue;
    if (checkup.viewsOf(storage, Role::Buffer).size() == views.size()) {
      buffers.push_back(checkup.view(views.front()).slot);
      inBuffers += wasted;
      continue;
    }
    Finding& finding = checkup.add(FindingKind::OversizedStorage, Severity::Warning, wasted);
    for (const ViewIndex index : views) addPlace(finding, checkup.view(index).slot);
    finding.message = fmt::format(
        "{} keeps a storage of {} in the file, and no tensor views {} of it.",
        checkup.pathOf(checkup.view(views.front())), formatBytes(whole), formatBytes(wasted));
    // Compacting keeps the gaps inside a view, such as those between the elements of a column.
    const bool isSpanned = std::ranges::any_of(views, [&](ViewIndex index) {
      return viewOf(checkup.graph, checkup.view(index).node).span() ==
             checkup.graph.storage(storage)->count;
    });
    if (!isSpanned || checkup.graph.isPython()) finding.remedy = Remedy{"compact"};
  }
  if (buffers.empty()) return;
  Finding& finding = checkup.add(FindingKind::OversizedStorage, Severity::Info, inBuffers);
  for (const Slot slot : buffers) addPlace(finding, slot);
  finding.message = fmt::format(
      "No tensor views {} of the storages of {}. Buffers keep the size of their largest input.",
      formatBytes(inBuffers), plural(buffers.size(), "buffer"));
  finding.remedy = Remedy{"clear-state"};
}

Ranges unionOf(const Footprints& footprints) {
  Ranges all;
  for (const Ranges& ranges : footprints.ranges)
    all.insert(all.end(), ranges.begin(), ranges.end());
  return merged(std::move(all));
}

bool overlaps(const Ranges& many, const Ranges& few) {
  return std::any_of(few.begin(), few.end(), [&](const Range& range) {
    const auto next = std::partition_point(
        many.begin(), many.end(), [&](const Range& each) { return each.end <= range.begin; });
    return next != many.end() && next->begin < range.end;
  });
}

/// Adds the views that touch `shared` to a list.
void addTouching(std::vector<ViewIndex>& found, const Ranges& shared,
                 const std::vector<ViewIndex>& views, const Footprints& footprints) {
  std::vector<bool> touches;
  touches.reserve(footprints.ranges.size());
  for (const Ranges& ranges : footprints.ranges) touches.push_back(overlaps(shared, ranges));
  for (size_t i = 0; i < views.size(); ++i) {
    if (touches[footprints.ofView[i]]) found.push_back(views[i]);
  }
}

/// Every CMul and CAdd has such buffers, so one finding has them all.
void reportAliases(Checkup& checkup) {
  FootprintFinder finder(checkup.inventory);
  std::vector<ViewIndex> aliases;
  std::vector<ViewIndex> aliased;
  uint64_t bytes = 0;
  for (const NodeId storage : checkup.inventory.storages()) {
    checkup.progress.throwIfCancelled();
    const std::vector<ViewIndex> buffers = checkup.viewsOf(storage, Role::Buffer);
    const std::vector<ViewIndex> parameters = checkup.viewsOf(storage, Role::Parameter);
    if (buffers.empty() || parameters.empty()) continue;
    const Footprints ofBuffers = finder.find(buffers);
    const Footprints ofParameters = finder.find(parameters);
    const Ranges shared = intersection(unionOf(ofBuffers), unionOf(ofParameters));
    bytes += total(shared) * widthOf(checkup.graph.storage(storage)->type.scalar);
    addTouching(aliases, shared, buffers, ofBuffers);
    addTouching(aliased, shared, parameters, ofParameters);
  }
  if (aliases.empty()) return;
  Finding& finding = checkup.add(FindingKind::BufferAliasesParameter, Severity::Info, bytes);
  for (const auto& views : {aliases, aliased}) {
    for (const ViewIndex index : views) addPlace(finding, checkup.view(index).slot);
  }
  finding.message = fmt::format(
      "Parameters can be reached through {}. Code that empties or zeroes buffers in place can "
      "destroy them. Clearing state in Wick only detaches the buffers.",
      plural(aliases.size(), "buffer"));
  finding.remedy = Remedy{"clear-state"};
}

/// One finding for the clones that their classes make on demand, or for the others.
void reportClones(Checkup& checkup, bool madeOnDemand) {
  std::vector<NodeId> tables;
  uint64_t count = 0;
  uint64_t bytes = 0;
  for (const CloneSet& set : checkup.cloneSets) {
    if (set.madeOnDemand != madeOnDemand) continue;
    const uint64_t before = count;
    // Clones inside clones are counted, and their bytes are already among those of the outer ones.
    const bool isNested = set.holder != noModule && checkup.inClone(set.holder);
    for (const ModuleIndex member : set.members) {
      if (!checkup.inClone(member)) continue;
      ++count;
      if (!isNested) bytes += checkup.accounting.ofModule(member).total();
    }
    if (count > before) tables.push_back(set.table);
  }
  if (count == 0) return;
  Finding& finding = checkup.add(FindingKind::StepClones, Severity::Info, bytes);
  for (const NodeId table : tables) addPlace(finding, checkup.inventory.placeOf(table));
  finding.message = fmt::format(
      "The file holds {}, whose own tensors take {}. {}", plural(count, "time-step clone"),
      formatBytes(bytes),
      madeOnDemand ? "The model makes clones again when it needs them."
                   : "If the program that loads the file makes them again, you can drop them.");
  if (madeOnDemand) finding.remedy = Remedy{"clear-state"};
}

void reportBuffers(Checkup& checkup) {
  constexpr uint64_t leastBytes = 10'000'000;
  const RoleBytes& file = checkup.accounting.file();
  const uint64_t bytes = file[Role::Buffer];
  if (checkup.graph.isPython() || bytes < leastBytes || bytes < file.total() / 10) return;
  Finding& finding =
      checkup.add(FindingKind::SavedBuffers,
                  2 * bytes > file.total() ? Severity::Warning : Severity::Info, bytes);
  std::map<std::string_view, uint64_t> fields;
  std::vector<std::pair<uint64_t, ViewIndex>> owners;
  for (const View& view : checkup.inventory.views()) {
    const ViewIndex index = checkup.inventory.indexOf(view);
    const uint64_t owned = checkup.accounting.ofView(index)[Role::Buffer];
    if (owned == 0) continue;
    owners.emplace_back(owned, index);
    fields[fieldNameOf(checkup.inventory, view)] += owned;
  }
  const std::span listed = std::span(owners).first(std::min(owners.size(), Finding::maxPlaces));
  std::ranges::partial_sort(owners, owners.begin() + std::ssize(listed), [](auto a, auto b) {
    return a.first != b.first ? a.first > b.first : a.second < b.second;
  });
  for (const auto& [owned, index] : listed) addPlace(finding, checkup.view(index).slot);
  finding.placeCount = owners.size();
  finding.message = fmt::format(
      "Buffers take {}% of the tensor data. They are left from the last pass, and the model makes "
      "them again.",
      bytes / (file.total() / 100));
  const auto& largest =
      *std::ranges::max_element(fields, {}, [](const auto& field) { return field.second; });
  finding.message +=
      fmt::format(" The largest field is {}, with {}.", printable(largest.first.substr(0, 40)),
                  formatBytes(largest.second));
  finding.remedy = Remedy{"clear-state"};
}

}  // namespace

void checkStorages(Checkup& checkup) {
  reportBuffers(checkup);
  reportOversized(checkup);
  reportAliases(checkup);
}

void checkClones(Checkup& checkup) {
  reportClones(checkup, true);
  reportClones(checkup, false);
}

}  // namespace wick
