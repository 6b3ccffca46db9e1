// What stands in for a module that Wick cannot run.

#include <fmt/ranges.h>

#include "engine/graph/elements.h"
#include "io/export/names.h"
#include "io/export/python/translator.h"

namespace wick::python {
namespace {

constexpr size_t longestSetting = 64;

/// None unless it is a flag, a number, a short text, or a short list of those.
std::optional<std::string> literalOf(const Graph& graph, Value value, bool mayBeList = true) {
  if (value.isBoolean()) return Literal(value.isTrue()).text;
  if (value.isNumber()) return Literal(*value.toNumber()).text;
  if (value.isString() && value.text().size() <= longestSetting) return stringLiteral(value.text());
  if (const Storage* storage = graph.storage(value.id())) {
    if (!mayBeList || storage->count > int64_t{longestSetting}) return std::nullopt;
    return Literal(readIntegers(graph, value.id())).text;
  }
  const Table* table = graph.table(value.id());
  if (!mayBeList || table == nullptr || table->entries.size() > longestSetting) return std::nullopt;
  std::vector<std::string> items;
  for (const Value item : table->array()) {
    if (const auto literal = literalOf(graph, item, false)) items.push_back(*literal);
  }
  if (items.empty() || items.size() != table->entries.size()) return std::nullopt;
  return fmt::format("[{}]", fmt::join(items, ", "));
}

Part settingsOf(const Site& site) {
  std::map<std::string_view, std::string> found;
  for (const Entry& entry : site.graph().table(site.graph().fieldsOf(site.module()))->entries) {
    const std::string_view key = entry.key.text();
    const std::optional<std::string> value = literalOf(site.graph(), entry.value);
    if (!value || key.empty() || key.size() > longestSetting || key == "train" || key == "_type")
      continue;
    found[key] = fmt::format("{}: {}", stringLiteral(key), *value);
  }
  std::vector<std::string> items;
  items.reserve(found.size());
  for (const auto& [key, item] : found) items.push_back(item);
  return Part("", Part::Kind::Setting)
      .given("settings", Literal::code(fmt::format("{{{}}}", fmt::join(items, ", "))));
}

}  // namespace

Part stubOf(Site& site, const std::string& reason) {
  const Inventory& inventory = site.translator().inventory();
  const Graph& graph = site.graph();
  Function function;
  function.hold(settingsOf(site), "settings");
  const Site inside = site.within(function);
  if (const ModuleIndex index = inventory.moduleAt(site.module()); index != noModule) {
    for (const View& view : inventory.viewsIn(index)) {
      const Tensor* tensor = graph.tensor(view.node);
      if (!tensor || tensor->isEmpty() || view.role == Role::Gradient || view.role == Role::Buffer)
        continue;
      checkExpansion(*tensor);
      const bool isReal = isFloating(tensor->type.scalar);
      inside.own({.name = nameWithin(inventory, index, view.slot),
                  .pieces = {*tensor},
                  .shape = tensor->size,
                  .source = view.node,
                  .module = site.module(),
                  .isParameter = isReal && view.role == Role::Parameter,
                  .isReal = isReal});
    }
    for (const Mention& mention : inventory.mentionsIn(index)) {
      if (mention.kind == Mention::Kind::Clone) continue;
      if (mention.isLink && mention.slot.holder != site.field("modules").id()) continue;
      const std::string name = identifierOf(keyOf(graph, mention.slot).text());
      function.hold(site.partOf(inventory.modules()[mention.module].node),
                    name.empty() ? "child" : name);
    }
  }
  const std::string_view luaClass = graph.className(site.module());
  Part stub = std::move(function).finish(classNameOf(luaClass), "None", "Tensor");
  stub.forward = {"def forward(self, *inputs: Tensor) -> Tensor:",
                  fmt::format("raise NotImplementedError({})",
                              stringLiteral(fmt::format(
                                  "{}: {}", luaClass.substr(0, longestSetting), reason)))};
  return stub;
}

}  // namespace wick::python
