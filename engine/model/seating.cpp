#include "engine/model/seating.h"

#include <algorithm>

namespace wick {
namespace {

/// Bounds a climb or a descent in a file whose modules hold each other.
constexpr int mostLevels = 256;

}  // namespace

Seating::Seating(const Inventory& inventory)
    : inventory_(inventory),
      parts_(inventory.modules().size()),
      seats_(parts_.size()),
      holders_(parts_.size()) {
  const auto countMentions = [&](ModuleIndex holder) {
    for (const Mention& mention : inventory.mentionsIn(holder))
      holders_[mention.module] += mention.kind == Mention::Kind::Clone ? 0 : 1;
  };
  countMentions(noModule);
  for (ModuleIndex index = 0; index < parts_.size(); ++index) {
    countMentions(index);
    if (inventory.mentionsIn(index).empty()) continue;
    parts_[index] = compositionOf(inventory, index);
    for (size_t position = 0; position < parts_[index].children.size(); ++position)
      seats_[parts_[index].children[position]].push_back({index, position});
  }
}

std::optional<Seat> Seating::homeOf(ModuleIndex module) const {
  const std::vector<Seat>& seats = seats_[module];
  if (seats.empty()) return std::nullopt;
  const auto home = std::ranges::find(seats, inventory_.modules()[module].parent, &Seat::container);
  return home == seats.end() ? seats.front() : *home;
}

bool Seating::goesByList(ModuleIndex container) const {
  const Composition& parts = parts_[container];
  const Module& module = inventory_.modules()[container];
  const auto namesChild = [&](const auto& field) {
    return field.second == FieldKind::Child && field.first != "modules" &&
           inventory_.graph().field(module.node, field.first).isNode();
  };
  return parts.isCertain && parts.routing != Routing::Wrapper &&
         parts.routing != Routing::CopiesChild &&
         std::ranges::none_of(module.info->fields, namesChild);
}

ModuleIndex Seating::feedbackAround(ModuleIndex module) const {
  ModuleIndex around = inventory_.modules()[module].parent;
  while (around != noModule && inventory_.modules()[around].info->recurrentStates == 0)
    around = inventory_.modules()[around].parent;
  return around;
}

size_t Seating::nodeOf(Seat seat) const {
  const std::vector<WiredNode>& nodes = parts_[seat.container].nodes;
  size_t seen = 0;
  return std::ranges::find_if(nodes,
                              [&](const WiredNode& node) {
                                return node.module != noNode && seen++ == seat.position;
                              }) -
         nodes.begin();
}

Feeder Seating::feederOf(ModuleIndex module) const {
  bool isSole = true;
  for (int level = 0; level < mostLevels; ++level) {
    const std::optional<Seat> seat = homeOf(module);
    if (!seat || !parts_[seat->container].isCertain) break;
    isSole = isSole && seats_[module].size() == 1 && holders_[module] == 1;
    const Composition& parts = parts_[seat->container];
    if (parts.routing == Routing::Graph) {
      const std::vector<size_t>& sources = parts.nodes[nodeOf(*seat)].sources;
      if (sources.size() != 1 || parts.nodes[sources[0]].module == noNode) break;
      return lastLayerOf(inventory_.moduleAt(parts.nodes[sources[0]].module),
                         isSole && countReaders(parts.nodes)[sources[0]] == 1);
    }
    if (parts.routing == Routing::Sequential) {
      if (seat->position > 0) return lastLayerOf(parts.children[seat->position - 1], isSole);
    } else if (parts.routing == Routing::ConcatTable || parts.routing == Routing::Concat) {
      isSole = isSole && parts.children.size() == 1;
    } else {
      break;
    }
    module = seat->container;
  }
  return {};
}

Feeder Seating::lastLayerOf(ModuleIndex module, bool isSole) const {
  for (int level = 0; level < mostLevels; ++level) {
    isSole = isSole && seats_[module].size() == 1 && holders_[module] == 1;
    const Composition& parts = parts_[module];
    if (parts.routing != Routing::Sequential || !parts.isCertain) return {module, isSole};
    module = parts.children.back();
  }
  return {};
}

std::vector<size_t> countReaders(const std::vector<WiredNode>& nodes) {
  std::vector<size_t> readers(nodes.size());
  for (const WiredNode& node : nodes) {
    for (const size_t source : node.sources) ++readers[source];
  }
  return readers;
}

std::vector<bool> markNeededBy(const std::vector<WiredNode>& nodes, size_t last) {
  std::vector<bool> isNeeded(nodes.size());
  isNeeded[last] = true;
  for (size_t node = last + 1; node-- > 0;) {
    if (!isNeeded[node]) continue;
    for (const size_t source : nodes[node].sources) isNeeded[source] = true;
  }
  return isNeeded;
}

std::vector<size_t> findIdleParts(const std::vector<WiredNode>& nodes,
                                  const std::vector<bool>& isNeeded) {
  std::vector<size_t> idle;
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (nodes[node].selects && !isNeeded[node] && isNeeded[nodes[node].sources[0]])
      idle.push_back(node);
  }
  return idle;
}

}  // namespace wick
