#include "engine/catalog/catalog.h"

#include <algorithm>
#include <cctype>
#include <deque>
#include <map>
#include <unordered_map>

#include "engine/base/error.h"
#include "engine/catalog/conventions.h"
#include "engine/catalog/entry.h"

namespace wick {
namespace {

std::vector<std::string_view> words(std::string_view list) {
  std::vector<std::string_view> found;
  while (!list.empty()) {
    found.push_back(list.substr(0, list.find(' ')));
    list.remove_prefix(std::min(list.size(), found.back().size() + 1));
  }
  return found;
}

void addField(ClassInfo& info, std::string_view name, FieldKind kind) {
  std::erase_if(info.fields, [&](const auto& field) { return field.first == name; });
  std::erase_if(info.parameters, [&](const auto& fields) { return fields.value == name; });
  auto place = info.fields.end();
  if (kind == FieldKind::Child) {
    place = std::find_if(info.fields.begin(), info.fields.end(),
                         [](const auto& field) { return field.second != FieldKind::Child; });
  }
  info.fields.emplace(place, name, kind);
}

/// `info` holds what its base class has.
void addTraits(ClassInfo& info, const ClassEntry& entry) {
  // These promise something of a class's own code, which one that derives from it need not keep.
  info.traits.remove({Trait::MayOverwriteInput, Trait::DenseOutput, Trait::FullConvolution,
                      Trait::NearestUpsampling, Trait::LinearUpsampling, Trait::OnlyChains,
                      Trait::Rectifies, Trait::WeightedSum});
  const bool wraps = info.routing == Routing::Wrapper || info.routing == Routing::CopiesChild;
  info.routing = entry.routing.value_or(wraps ? Routing::Opaque : info.routing);
  info.scratch = entry.scratch;

  info.traits.add(entry.traits);
  info.traits.add(traitsByConvention(info));
  if (entry.recurrentStates > 0) info.recurrentStates = entry.recurrentStates;
  if (entry.parameterChildren) info.parameterChildren = words(*entry.parameterChildren);
  if (!entry.workingGradient.empty()) info.workingGradient = entry.workingGradient;
  if (!entry.flatGradients.empty()) info.flatGradients = entry.flatGradients;
  if (!entry.placement.empty()) info.placement = words(entry.placement);
  if (!entry.deviceFields.empty()) info.deviceFields = entry.deviceFields;
  if (entry.memory || (info.package == "cudnn" && !entry.base.starts_with("cudnn.")))
    info.memory.clear();
  for (const std::string_view word : words(entry.memory.value_or("")))
    info.memory.push_back(BufferRule::parse(word));
}

void addContract(Contract& contract, const ClassEntry& entry) {
  for (const std::string_view word : words(entry.needs)) contract.changeNeed(word);
  for (const auto& [list, fields] : {std::pair{entry.ones, &contract.ones},
                                     {entry.zeros, &contract.zeros},
                                     {entry.carried, &contract.carried},
                                     {entry.derived, &contract.derived}}) {
    std::ranges::copy(words(list), std::back_inserter(*fields));
  }
}

/// The entries of classes/, with inheritance worked out.
class Catalog {
public:
  Catalog() {
    for (const PackageEntries& list :
         {nnContainerClasses(), nnCriterionClasses(), nnSimpleClasses(), nnTransferClasses(),
          nnTableClasses(), nnSpatialClasses(), cudnnClasses(), rnnClasses(), dpnnClasses(),
          openNmtClasses(), projectClasses()}) {
      for (const ClassEntry& entry : list.entries) declared_[entry.id] = {&entry, list.package};
    }
    classes.reserve(declared_.size());
    for (const auto& [id, declaration] : declared_) {
      const ClassInfo& info = classes.emplace_back(resolve(id));
      byId[id] = &info;
      byName[info.name].push_back({&info, words(declaration.entry->marker)});
    }
    unknownModule = standIn("nn.Module");
    unknownCriterion = standIn("nn.Criterion");
    rnnSubclass = *byId.at("cudnn.RNN");
    rnnSubclass.traits.add({Trait::KnownByFields});
  }

  struct Layout {
    const ClassInfo* info;
    std::vector<std::string_view> markers;
  };

  std::vector<ClassInfo> classes;
  std::unordered_map<std::string_view, const ClassInfo*> byId;
  std::unordered_map<std::string_view, std::vector<Layout>> byName;
  ClassInfo unknownModule;
  ClassInfo unknownCriterion;
  ClassInfo rnnSubclass;

private:
  struct Declaration {
    const ClassEntry* entry;
    std::string_view package;
  };

  ClassInfo resolve(std::string_view id) {
    const auto found = declared_.find(id);
    if (found == declared_.end())
      throw Error("the catalog lacks the base class " + std::string(id));
    const ClassEntry& entry = *found->second.entry;
    ClassInfo info = entry.base.empty() ? ClassInfo() : resolve(entry.base);
    info.id = id;
    info.name = id.substr(0, id.find('@'));
    info.base = entry.base;
    info.package = entry.package.empty() ? found->second.package : entry.package;
    info.twin = entry.twin;
    info.isCriterion = info.isCriterion || id == "nn.Criterion";
    info.backwardReads = entry.reads.value_or(info.backwardReads);
    info.outputViewsInput = entry.outputViewsInput.value_or(info.outputViewsInput);
    info.gradInputViewsGradOutput =
        entry.gradInputViewsGradOutput.value_or(info.gradInputViewsGradOutput);
    info.clonesAreTransient = entry.clonesAreTransient.value_or(info.clonesAreTransient);
    if (!entry.settings.empty()) info.settings = entry.settings;
    addTraits(info, entry);
    addContract(info.contract, entry);
    for (const std::string_view pair : words(entry.parameters)) addParameter(info, pair);
    for (const auto& [list, kind] : {std::pair{entry.children, FieldKind::Child},
                                     {entry.state, FieldKind::State},
                                     {entry.buffers, FieldKind::Buffer},
                                     {entry.transients, FieldKind::Transient},
                                     {entry.steps, FieldKind::Steps},
                                     {entry.cachedSizes, FieldKind::CachedSize},
                                     {entry.clones, FieldKind::Clones}}) {
      for (const std::string_view name : words(list)) addField(info, name, kind);
    }
    return info;
  }

  void addParameter(ClassInfo& info, std::string_view pair) {
    const size_t colon = pair.find(':');
    ParameterFields fields{pair.substr(0, colon), pair.substr(colon + 1)};
    if (colon == std::string_view::npos) {
      std::string name = "grad" + std::string(pair);
      name[4] = static_cast<char>(std::toupper(name[4]));
      fields.gradient = gradientNames_.emplace_back(std::move(name));
    }
    addField(info, fields.value, FieldKind::Parameter);
    addField(info, fields.gradient, FieldKind::Gradient);
    info.parameters.push_back(fields);
  }

  /// An unknown class has only the fields that the methods of its root class use.
  ClassInfo standIn(std::string_view root) const {
    ClassInfo info = *byId.at(root);
    std::erase_if(info.fields, [](const auto& field) {
      const auto& [name, kind] = field;
      const bool isScratch = kind == FieldKind::Buffer && name != "output" && name != "gradInput";
      return isScratch || kind == FieldKind::Transient || kind == FieldKind::State;
    });
    info.known = false;
    info.contract = {};
    info.routing = Routing::Opaque;
    info.id = "";
    info.name = info.package = "";
    info.base = root;
    return info;
  }

  std::map<std::string_view, Declaration> declared_;
  std::deque<std::string> gradientNames_;
};

const Catalog& catalog() {
  static const Catalog instance;
  return instance;
}

/// The constructors of nn.Module and nn.Criterion make `output` and `gradInput`, though a class may
/// skip them and a tool may remove one.
bool looksLikeModule(const Graph& graph, NodeId id, std::string_view name) {
  if (name.starts_with("tds")) return false;
  return name.starts_with("nn.") || name.starts_with("cudnn.") ||
         graph.field(id, "gradInput").isNode() ||
         (graph.field(id, "output").isNode() && !graph.field(id, "_type").isNil()) ||
         (graph.tensor(graph.field(id, "weight").id()) &&
          graph.tensor(graph.field(id, "gradWeight").id()));
}

}  // namespace

FieldKind ClassInfo::kindOf(std::string_view field) const {
  for (const auto& [fieldName, kind] : fields) {
    if (fieldName == field) return kind;
  }
  return FieldKind::Unknown;
}

bool ClassInfo::isA(std::string_view classId) const {
  for (const ClassInfo* info = this; info; info = findClass(info->base)) {
    if (info->id == classId) return true;
  }
  return false;
}

std::span<const ClassInfo> allClasses() {
  return catalog().classes;
}

const ClassInfo* findClass(std::string_view id) {
  const auto found = catalog().byId.find(id);
  return found == catalog().byId.end() ? nullptr : found->second;
}

const ClassInfo* classOf(const Graph& graph, NodeId id) {
  const std::string_view name = graph.className(id);
  if (name.empty() || graph.isPython() || graph.fieldsOf(id) == noNode) return nullptr;
  const ClassInfo* unmarked = nullptr;
  if (const auto found = catalog().byName.find(name); found != catalog().byName.end()) {
    for (const Catalog::Layout& layout : found->second) {
      if (layout.markers.empty()) unmarked = layout.info;
      for (const std::string_view marker : layout.markers) {
        if (!graph.field(id, marker).isNil()) return layout.info;
      }
    }
  }
  if (unmarked) return unmarked;
  if (!looksLikeModule(graph, id, name)) return nullptr;
  if (graph.field(id, "mode").text().starts_with("CUDNN_") &&
      graph.field(id, "numLayers").isNumber() && graph.field(id, "hiddenSize").isNumber())
    return &catalog().rnnSubclass;
  const bool isCriterion = name.ends_with("Criterion") || graph.field(id, "output").isNumber();
  return isCriterion ? &catalog().unknownCriterion : &catalog().unknownModule;
}

bool namesOneClass(std::string_view className) {
  const auto found = catalog().byName.find(className);
  return found != catalog().byName.end() && found->second.size() == 1 &&
         found->second[0].markers.empty();
}

Value recurrentStepOf(const Graph& graph, NodeId module) {
  const Value named = graph.field(module, "recurrentModule");
  const ClassInfo* info = classOf(graph, module);
  if (!named.isNil() || !info || !info->is(Trait::ClonesItsStep)) return named;
  const Table* modules = graph.table(graph.field(module, "modules").id());
  return modules ? modules->get(Value::number(1)) : Value();
}

std::vector<NodeId> graphNodeData(const Graph& graph, NodeId gModule) {
  std::vector<NodeId> tables;
  for (const Value node : graph.array(graph.field(gModule, "forwardnodes").id())) {
    const NodeId data = graph.field(node.id(), "data").id();
    if (graph.table(data)) tables.push_back(data);
  }
  return tables;
}

std::vector<Value> listedChildren(const Graph& graph, NodeId module, const ClassInfo& info) {
  const Value modules = graph.field(module, "modules");
  std::vector<Value> children = graph.array(modules.id());
  if (!children.empty() || info.routing != Routing::Graph) return children;
  for (const NodeId data : graphNodeData(graph, module)) {
    if (const Value child = graph.field(data, "module"); child.isNode()) children.push_back(child);
  }
  return children;
}

FieldKind kindOfGraphNodeField(std::string_view field) {
  if (field == "module") return FieldKind::Child;
  if (field == "input" || field == "gradOutput" || field == "gradOutputBuffer") {
    return FieldKind::Transient;
  }
  return FieldKind::Unknown;
}

}  // namespace wick
