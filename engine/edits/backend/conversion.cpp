#include "engine/edits/backend/conversion.h"

#include <algorithm>

#include "engine/graph/elements.h"

namespace wick {
namespace {

/// What one release of cudnn.torch or another has kept in a module for its own use.
constexpr std::string_view cudnnBookkeeping[]{"algType",
                                              "algoFamily",
                                              "algorithm",
                                              "autotunerCache",
                                              "autotunerHash",
                                              "bdmode",
                                              "bias_offset",
                                              "bmode",
                                              "bwdDataAlgType",
                                              "bwdFilterAlgType",
                                              "bwmode",
                                              "convDescData",
                                              "dilation",
                                              "fastest_mode",
                                              "fmode",
                                              "fwdAlgType",
                                              "groups",
                                              "input_offset",
                                              "iteration",
                                              "mode",
                                              "nDim",
                                              "nElem",
                                              "output_offset",
                                              "pad",
                                              "stride",
                                              "useFindEx",
                                              "weight_offset",
                                              "workspace_limit",
                                              "oDescBias",
                                              "oDescForBias",
                                              "extraBufferInBytes",
                                              "extraBufferSizeInBytes"};

bool isBookkeeping(std::string_view field) {
  return field.ends_with("Desc") || field.ends_with("WorkspaceSize") ||
         std::find(std::begin(cudnnBookkeeping), std::end(cudnnBookkeeping), field) !=
             std::end(cudnnBookkeeping);
}

bool isScratch(const ClassInfo* info, std::string_view field) {
  if (!info || field == "output" || field == "gradInput") return false;
  const FieldKind kind = info->kindOf(field);
  return kind == FieldKind::Buffer || kind == FieldKind::Transient || kind == FieldKind::CachedSize;
}

}  // namespace

double Conversion::number(std::string_view name, double fallback) const {
  return field(name).toNumber().value_or(fallback);
}

int64_t Conversion::integer(std::string_view name, int64_t fallback) const {
  return field(name).toInteger().value_or(fallback);
}

void Conversion::remove(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) set(name, {});
}

void Conversion::become(std::string_view className, int version) {
  change().setClassName(node(), className);
  if (graph().object(node())) change().edit<Object>(node()).version = version;
  // cudnn.convert carries the fields of either backend over to the other, so both kinds go.
  const ClassInfo* twin = findClass(twin_);
  change().edit<Table>(graph().fieldsOf(node())).entries.eraseIf([&](const Entry& entry) {
    const std::string_view name = entry.key.text();
    return isBookkeeping(name) || isScratch(&info(), name) || isScratch(twin, name);
  });
  // These may be views of a neighbour's, which only an in-place module may write to.
  for (const std::string_view name : {"output", "gradInput"}) {
    if (tensor(name) && tensor(name)->storage != noNode) {
      set(name, Value::node(change().addTensor(tensor(name)->type)));
    }
  }
}

void Conversion::spendParts(int64_t count) {
  constexpr int64_t mostParts = 1 << 18;
  pass_.partsMade += count;
  if (pass_.partsMade > mostParts)
    throw LimitError("the modules have too many groups and layers to be converted");
}

void Conversion::addCachedSize(size_t rank) {
  set("iSize", Value::node(addLongStorage(change(), Shape(rank))));
}

Value Conversion::addEmptyTensor() {
  for (const std::string_view name : {"weight", "output", "gradInput"}) {
    if (tensor(name)) return Value::node(change().addTensor(tensor(name)->type));
  }
  return Value::node(change().addTensor({Scalar::Float}));
}

NodeId Conversion::addModule(std::string_view className, Numbers settings) {
  const NodeId module = change().addObject(className);
  change().setField(module, "output", addEmptyTensor());
  change().setField(module, "gradInput", addEmptyTensor());
  for (const std::string_view name : {"_type", "train"}) {
    change().setField(module, name, field(name));
  }
  for (const auto& [name, value] : settings) change().setField(module, name, Value::number(value));
  return module;
}

NodeId Conversion::addSequential(const std::vector<NodeId>& modules) {
  const NodeId sequential = addModule("nn.Sequential");
  setModules(sequential, modules);
  return sequential;
}

void Conversion::setModules(NodeId container, const std::vector<NodeId>& modules) {
  std::vector<Value> values(modules.size());
  std::transform(modules.begin(), modules.end(), values.begin(), Value::node);
  change().setField(container, "modules", Value::node(change().addArray(values)));
}

}  // namespace wick
