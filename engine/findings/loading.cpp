// saved-function, needs-gpu and unknown-class: what stands in the way of loading a file.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "engine/base/text.h"
#include "engine/catalog/packages.h"
#include "engine/findings/checkup.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"

namespace wick {
namespace {

/// The Lua that wrote a dump, by its signature and version byte.
std::string_view dialectOf(std::string_view bytecode) {
  constexpr std::pair<std::string_view, std::string_view> dialects[]{
      {"\033LJ\001", "LuaJIT 2.0"}, {"\033LJ\002", "LuaJIT 2.1"}, {"\033LJ", "LuaJIT"},
      {"\033LuaQ", "Lua 5.1"},      {"\033LuaR", "Lua 5.2"},      {"\033LuaS", "Lua 5.3"},
      {"\033LuaT", "Lua 5.4"}};
  for (const auto& [signature, dialect] : dialects) {
    if (bytecode.starts_with(signature)) return dialect;
  }
  return "an unknown Lua";
}

void reportFunctions(Checkup& checkup) {
  std::map<std::string_view, std::vector<NodeId>> byDialect;
  for (const NodeId id : checkup.inventory.functions()) {
    byDialect[dialectOf(checkup.graph.function(id)->bytecode.text())].push_back(id);
  }
  for (const auto& [dialect, functions] : byDialect) {
    Finding& finding = checkup.add(FindingKind::SavedFunction, Severity::Warning, 0);
    for (const NodeId id : functions) {
      finding.bytes += checkup.graph.function(id)->bytecode.text().size();
      addPlace(finding, checkup.inventory.placeOf(id));
    }
    finding.message = fmt::format(
        "The file holds {} in the bytecode of {}. No other Lua loads it, and OpenCV refuses any "
        "file with a function. Most are leftovers of share(), but a few models need theirs.",
        plural(functions.size(), "saved function"), dialect);
    finding.remedy = Remedy{"drop-functions"};
  }
}

void reportGpu(Checkup& checkup) {
  std::vector<Slot> places;
  for (const Module& module : checkup.inventory.modules()) {
    if (needsGpu(packageOf(checkup.graph, module.node))) {
      places.push_back(checkup.inventory.placeOf(module.node));
    }
  }
  const size_t modules = places.size();
  for (const View& view : checkup.inventory.views()) {
    if (viewOf(checkup.graph, view.node).type.residence != Residence::Host)
      places.push_back(view.slot);
  }
  if (places.empty()) return;

  Finding& finding = checkup.add(FindingKind::NeedsGpu, Severity::Warning, 0);
  for (const Slot slot : places) addPlace(finding, slot);
  for (const NodeId id : checkup.inventory.storages()) {
    const Storage& storage = *checkup.graph.storage(id);
    if (storage.type.residence != Residence::Host) finding.bytes += storage.bytes();
  }
  std::vector<std::string> packages = checkup.inventory.packages();
  std::erase_if(packages, [](const std::string& name) { return !needsGpu(name); });
  std::vector<std::string> parts;
  if (modules > 0) parts.push_back(plural(modules, "GPU-only module"));
  if (places.size() > modules) {
    parts.push_back(fmt::format("{} ({})", plural(places.size() - modules, "GPU tensor"),
                                formatBytes(finding.bytes)));
  }
  finding.message =
      fmt::format("Torch7 loads this file only with a GPU{}{}. It has {}.",
                  packages.empty() ? "" : " and these packages: ", fmt::join(packages, ", "),
                  fmt::join(parts, " and "));
  finding.remedy = Remedy{"cpu"};
}

struct UnknownClass {
  std::vector<NodeId> objects;
  /// The bytes that the fields own, by name, over all the objects.
  std::map<std::string, uint64_t> fields;
  bool isModule = false;
};

void addFields(const Checkup& checkup, ModuleIndex module, UnknownClass& unknown) {
  for (const View& view : checkup.inventory.viewsIn(module)) {
    if (view.role != Role::Other) continue;
    const std::string path = checkup.inventory.pathWithin(module, view.slot);
    unknown.fields[path.substr(0, path.find_first_of(".[", 1))] +=
        checkup.accounting.ofView(checkup.inventory.indexOf(view)).total();
  }
}

/// " Its largest unknown fields are a (2 KB), b (1 KB).", or nothing.
std::string describeFields(const UnknownClass& unknown) {
  constexpr size_t maxNamed = 5;
  std::vector<std::pair<std::string, uint64_t>> fields(unknown.fields.begin(),
                                                       unknown.fields.end());
  std::erase_if(fields, [](const auto& field) { return field.second == 0; });
  std::stable_sort(fields.begin(), fields.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  std::string text;
  for (size_t i = 0; i < std::min(fields.size(), maxNamed); ++i) {
    text += fmt::format("{} {} ({})", i == 0 ? " Its largest unknown fields:" : ",",
                        fields[i].first, formatBytes(fields[i].second));
  }
  return text.empty() ? text : text + ".";
}

void reportUnknownClasses(Checkup& checkup) {
  std::map<std::string_view, UnknownClass> classes;
  // Of the objects that are no modules.
  std::map<NodeId, UnknownClass*> byFields;
  for (const NodeId id : reachable(checkup.graph)) {
    const std::string_view name = checkup.graph.className(id);
    if (name.empty()) continue;
    const ModuleIndex module = checkup.inventory.moduleAt(id);
    const bool known = module == noModule ? findClass(name) != nullptr
                                          : checkup.inventory.modules()[module].info->known;
    if (known || isPlumbing(name)) continue;
    UnknownClass& unknown = classes[name];
    unknown.objects.push_back(id);
    unknown.isModule = module != noModule;
    if (unknown.isModule) {
      addFields(checkup, module, unknown);
    } else {
      byFields[checkup.graph.fieldsOf(id)] = &unknown;
    }
  }
  for (const View& view : checkup.inventory.views()) {
    const auto holder = byFields.find(view.slot.holder);
    if (holder == byFields.end() || view.slot.holder == noNode) continue;
    holder->second->fields[joinPath("", stepTo(checkup.graph, view.slot))] +=
        checkup.accounting.ofView(checkup.inventory.indexOf(view)).total();
  }
  for (const auto& [name, unknown] : classes) {
    Finding& finding = checkup.add(FindingKind::UnknownClass, Severity::Info, 0);
    for (const NodeId id : unknown.objects) addPlace(finding, checkup.inventory.placeOf(id));
    for (const auto& [field, bytes] : unknown.fields) finding.bytes += bytes;
    finding.message =
        fmt::format("Wick does not know {} ({}), so it keeps all its unknown fields{}.{}",
                    printable(name), plural(unknown.objects.size(), "instance"),
                    unknown.isModule ? " and cannot run it" : "", describeFields(unknown));
  }
}

}  // namespace

void checkLoading(Checkup& checkup) {
  reportFunctions(checkup);
  reportGpu(checkup);
  reportUnknownClasses(checkup);
}

}  // namespace wick
