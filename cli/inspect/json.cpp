#include "cli/support/json.h"

#include "cli/inspect/inspection.h"
#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/views/names.h"
#include "engine/views/view_paths.h"

namespace wick::cli {
namespace {

Json moduleJson(const Inspection& inspection, ModuleIndex index) {
  const Inventory& inventory = inspection.inventory;
  const Module& module = inventory.modules()[index];
  uint64_t own = 0;
  for (const View& view : inventory.viewsIn(index)) {
    own += inspection.accounting.ofView(inventory.indexOf(view)).total();
  }
  return {{"path", inventory.pathOf(module.node)},
          {"class", printable(inventory.classNameOf(index))},
          {"bytes", inspection.accounting.ofModule(index).total()},
          {"own_bytes", own},
          {"viewed_bytes", inspection.accounting.viewedBy(index)},
          {"kept_alive_bytes", inspection.keptAlive[index]},
          {"settings", describeSettings(inventory.graph(), module.node)},
          {"depth", module.depth},
          {"known", module.info->known},
          {"clone", module.inClone}};
}

Json storageJson(const Inventory& inventory, const ViewPaths& paths, size_t position) {
  const NodeId id = inventory.storages()[position];
  Json views = Json::array();
  for (const ViewIndex index : inventory.viewsOf(id)) {
    const View& view = inventory.views()[index];
    const Tensor tensor = viewOf(inventory.graph(), view.node);
    for (const std::string& path : paths.of(index)) {
      views.push_back({{"path", path},
                       {"role", nameOf(view.role)},
                       {"offset", tensor.offset},
                       {"size", tensor.shape()},
                       {"stride", tensor.marks.isScalar ? Shape() : tensor.stride.get()}});
    }
  }
  const Storage& storage = *inventory.graph().storage(id);
  Json json{{"id", position}, {"type", storageClassOf(storage)}, {"bytes", storage.bytes()}};
  if (inventory.graph().isPython()) {
    json["dtype"] = dtypeOf(storage.type.scalar);
    json["device"] = storage.location.isNil() ? Json() : Json(printable(storage.location.text()));
  }
  json["views"] = std::move(views);
  return json;
}

Json tieJson(const ViewPaths& paths, const Tie& tie) {
  Json members = Json::array();
  for (const ViewIndex index : tie.views) {
    for (const std::string& path : paths.of(index)) members.push_back(path);
  }
  return {{"paths", std::move(members)}, {"bytes", tie.bytes}};
}

std::vector<Mention> linksOutsideClones(const Inventory& inventory) {
  std::vector<Mention> links;
  const auto collect = [&](ModuleIndex module) {
    for (const Mention& mention : inventory.mentionsIn(module)) {
      if (mention.isLink) links.push_back(mention);
    }
  };
  collect(noModule);
  for (ModuleIndex module = 0; module < inventory.modules().size(); ++module) {
    if (!inventory.modules()[module].inClone) collect(module);
  }
  return links;
}

}  // namespace

void printInspectionJson(const Inspection& inspection, uint64_t depth) {
  const Inventory& inventory = inspection.inventory;
  Json roles;
  for (const Role role : allRoles) {
    if (role != Role::Optimizer || inventory.graph().isPython())
      roles[std::string(nameOf(role))] = inspection.accounting.file()[role];
  }
  std::vector<ModuleIndex> listed;
  for (ModuleIndex module = 0; module < inventory.modules().size(); ++module) {
    if (inventory.modules()[module].depth <= depth) listed.push_back(module);
  }
  const std::vector<Mention> links = linksOutsideClones(inventory);
  const auto linkJson = [&](size_t i) -> Json {
    return {{"path", inventory.pathOf(links[i].slot)},
            {"target", inventory.pathOf(inventory.modules()[links[i].module].node)}};
  };
  const ViewPaths paths(inventory);
  const std::vector<Tie> ties = paths.withRepeats(inspection.ties);
  printJson(
      {{"format", inspection.file.format->name()},
       {"file_bytes", inspection.file.bytes},
       {"storage_bytes", inspection.accounting.file().total()},
       {"structure_bytes", inspection.structureBytes()},
       {"requires", inventory.packages()},
       {"functions", inventory.functions().size()},
       {"bytes_by_role", roles}},
      {{"modules", listed.size(), [&](size_t i) { return moduleJson(inspection, listed[i]); }},
       {"links", links.size(), linkJson},
       {"ties", ties.size(), [&](size_t i) { return tieJson(paths, ties[i]); }},
       {"storages", inventory.storages().size(),
        [&](size_t i) { return storageJson(inventory, paths, i); }}});
}

}  // namespace wick::cli
