#include "engine/catalog/stock.h"

#include <algorithm>
#include "engine/base/text.h"

namespace wick {
namespace {

/// Whether a template of describeSettings shows the field.
bool shows(std::string_view settings, std::string_view field) {
  for (size_t at = settings.find(field); at != settings.npos; at = settings.find(field, at + 1)) {
    if (at > 0 && at + field.size() < settings.size() &&
        isAmong(settings.substr(at - 1, 1), {"{", "|"}) &&
        isAmong(settings.substr(at + field.size(), 1), {"}", "|", "?", "!", "="})) {
      return true;
    }
  }
  return false;
}

}  // namespace

NodeId Stock::add(std::string_view className) {
  const NodeId module = graph_.addObject(className);
  renewBuffers(module);
  if (graph_.field(like_, "_type").isString())
    graph_.setField(module, "_type", graph_.string(type_.tensorClass()));
  graph_.setField(module, "train", graph_.field(like_, "train"));
  return module;
}

void Stock::renewBuffers(NodeId module) {
  for (const std::string_view name : {"output", "gradInput"})
    graph_.setField(module, name, Value::node(graph_.addTensor(type_)));
}

NodeId Stock::addIdentity() {
  return add("nn.Identity");
}

NodeId Stock::addSelectTable(int64_t position) {
  const NodeId module = add("nn.SelectTable");
  graph_.setField(module, "index", Value::number(static_cast<double>(position)));
  graph_.setField(module, "gradInput", Value::node(graph_.add(Table())));
  return module;
}

NodeId Stock::addSelect(int64_t dimension, int64_t position) {
  const NodeId module = add("nn.Select");
  graph_.setField(module, "dimension", Value::number(static_cast<double>(dimension)));
  graph_.setField(module, "index", Value::number(static_cast<double>(position)));
  return module;
}

NodeId Stock::addSequential(const std::vector<NodeId>& modules) {
  const NodeId module = add("nn.Sequential");
  setModules(graph_, module, modules);
  return module;
}

void Stock::become(std::string_view className) {
  const ClassInfo& info = *classOf(graph_, like_);
  graph_.edit<Table>(graph_.fieldsOf(like_)).entries.eraseIf([&](const Entry& entry) {
    return entry.key.text() != "train" && isOwnField(info, entry.key.text());
  });
  graph_.setClassName(like_, className);
  if (graph_.object(like_)) graph_.edit<Object>(like_).version = 1;
  renewBuffers(like_);
}

void Stock::becomeIdentity() {
  become("nn.Identity");
}

void Stock::becomeScale(double factor) {
  become("nn.MulConstant");
  graph_.setField(like_, "constant_scalar", Value::number(factor));
  graph_.setField(like_, "inplace", Value::boolean(false));
}

void Stock::becomeSequential(const std::vector<NodeId>& modules) {
  become("nn.Sequential");
  setModules(graph_, like_, modules);
}

void setModules(Graph& graph, NodeId container, const std::vector<NodeId>& modules) {
  std::vector<Value> values(modules.size());
  std::ranges::transform(modules, values.begin(), Value::node);
  graph.setField(container, "modules", Value::node(graph.addArray(values)));
}

bool isOwnField(const ClassInfo& info, std::string_view field) {
  return info.kindOf(field) != FieldKind::Unknown || takesSetting(info, field) ||
         (info.is(Trait::BatchNorm) && isAmong(field, {"affine", "nDim", "mode"}));
}

bool takesSetting(const ClassInfo& info, std::string_view field) {
  if (field.empty()) return false;
  if (field == "train" || shows(info.settings, field) || info.contract.needOf(field)) return true;
  if (info.is(Trait::DropsValues))
    return isAmong(field, {"p", "v2", "inplace", "stochastic_inference", "lazy", "mono", "flag"});
  if (info.is(Trait::InfersBatch)) return field == "numInputDims";
  if (info.kindOf("batchsize") == FieldKind::State) return field == "batchMode";
  return info.routing == Routing::Computes && info.settings.find("{dim") != info.settings.npos &&
         isAmong(field, {"nInputDim", "nInputDims", "numInputDims"});
}

}  // namespace wick
