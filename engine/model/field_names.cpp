#include "engine/model/field_names.h"

namespace wick {

std::string_view fieldNameOf(const Inventory& inventory, const View& view) {
  constexpr int mostSteps = 16;
  const Graph& graph = inventory.graph();
  const bool wantsNearest = graph.isPython() || view.module == noModule;
  std::string_view name;
  Slot slot = view.slot;
  for (int step = 0; step < mostSteps && slot.holder != noNode; ++step) {
    const Table* table = graph.table(slot.holder);
    const Value key = table && !table->isSequence() ? keyOf(graph, slot) : Value();
    if (key.isString()) name = graph.isPython() ? lastWordOf(key.text()) : key.text();
    if (wantsNearest ? !name.empty() : inventory.moduleAt(slot.holder) != noModule) break;
    slot = inventory.placeOf(slot.holder);
  }
  return name.empty() ? "without a name" : name;
}

std::string_view lastWordOf(std::string_view key) {
  const size_t letter = key.find_last_not_of(".0123456789");
  if (letter == key.npos) return {};
  key = key.substr(0, key.find('.', letter));
  return key.substr(key.rfind('.') + 1);
}

}  // namespace wick
