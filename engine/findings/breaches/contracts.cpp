// Each module's fields, against the contract of its class.

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/catalog/packages.h"
#include "engine/findings/breaches/breaches.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"

namespace wick {
namespace {

bool meets(const Graph& graph, Value value, const Need& need) {
  switch (need.kind) {
    case Need::Kind::Tensor:
      return graph.tensor(value.id()) != nullptr;
    case Need::Kind::Table:
      return graph.table(value.id()) &&
             (need.count == 0 || std::ssize(graph.array(value.id())) >= need.count);
    case Need::Kind::Sizes: {
      const Storage* sizes = graph.storage(value.id());
      return sizes && sizes->type.scalar == Scalar::Long && sizes->count >= need.count;
    }
    case Need::Kind::Number:
      return value.isNumber();
    case Need::Kind::Flag:
      return value.isBoolean() || value.isNumber();
  }
  return false;
}

std::string describe(const Need& need) {
  constexpr std::string_view kinds[]{"a tensor", "a table", "a LongStorage", "a number",
                                     "true or false"};
  const std::string_view kind = kinds[static_cast<size_t>(need.kind)];
  return need.count == 0 ? std::string(kind) : fmt::format("{} of {}", kind, need.count);
}

class ContractCheck {
public:
  ContractCheck(const Inventory& inventory, ModuleIndex index, std::vector<Breach>& breaches)
      : graph_(inventory.graph()),
        index_(index),
        module_(inventory.modules()[index]),
        info_(*module_.info),
        breaches_(breaches) {}

  void run() {
    for (const Need& need : info_.contract.needs) checkNeed(need);
    for (const std::string_view name : info_.contract.ones) checkConstant(name, 1);
    for (const std::string_view name : info_.contract.zeros) checkConstant(name, 0);
    for (const ParameterFields& fields : info_.parameters) checkGradient(fields);
    if (const auto type = computeTypeOf(graph_, module_)) checkTypes(*type);
  }

private:
  Value field(std::string_view name) const { return graph_.field(module_.node, name); }

  void add(Breach::Kind kind, std::string_view name, const std::string& message) {
    const bool onlyBackward = name.starts_with("grad") && name != info_.workingGradient;
    breaches_.push_back({kind, index_, name, printable(message), onlyBackward});
  }

  void checkNeed(const Need& need) {
    const Value value = field(need.field);
    // A saved function may replace the pass, and a class with a twin that takes a table returns
    // one.
    if (meets(graph_, value, need) ||
        (field("updateOutput").isNode() && !info_.is(Trait::TypedCopy)))
      return;
    if (need.field == "gradInput" && graph_.table(value.id()) && need.kind == Need::Kind::Tensor &&
        info_.is(Trait::Convolution)) {
      return;
    }
    const FieldKind kind = info_.kindOf(need.field);
    const bool isBuffer = kind == FieldKind::Buffer || kind == FieldKind::CachedSize;
    add(isBuffer ? Breach::Kind::MissingBuffer : Breach::Kind::BrokenField, need.field,
        fmt::format("has {} for its {}, and Torch7's {} needs {}", describeValue(graph_, value),
                    need.field, info_.name, describe(need)));
  }

  void checkConstant(std::string_view name, double constant) {
    constexpr int64_t mostChecked = 1 << 24;
    const Tensor* tensor = graph_.tensor(field(name).id());
    if (!tensor || tensor->isEmpty() || tensor->count() > mostChecked ||
        info_.is(Trait::OnlyOnCuda))
      return;
    const std::vector<double> values = readDoubles(graph_, field(name).id());
    if (std::ranges::count(values, constant) == std::ssize(values)) return;
    add(info_.kindOf(name) == FieldKind::State ? Breach::Kind::BrokenField
                                               : Breach::Kind::MissingBuffer,
        name,
        fmt::format(
            "has other values than {} in its {}, which Torch7 uses without filling it again",
            constant, name));
  }

  void checkGradient(const ParameterFields& fields) {
    const Tensor* value = graph_.tensor(field(fields.value).id());
    const Tensor* gradient = graph_.tensor(field(fields.gradient).id());
    if (!value || !gradient || gradient->isEmpty() ||
        info_.kindOf(fields.gradient) != FieldKind::Gradient)
      return;
    // Several classes view both in another shape for the length of a pass.
    if (gradient->count() == value->count()) return;
    add(Breach::Kind::BrokenField, fields.gradient,
        fmt::format("has a {} of {} for a {} of {}, so a backward pass fails", fields.gradient,
                    formatShape(gradient->size), fields.value, formatShape(value->size)));
  }

  void checkTypes(TensorType type) {
    if (info_.is(Trait::OnlyOnCuda) && type.residence != Residence::Cuda) {
      add(Breach::Kind::HostTensors, "",
          fmt::format("holds a {}, and {} runs only on CUDA tensors", type.tensorClass(),
                      info_.name));
    }
    const std::string_view named = field("datatype").text();
    if (info_.is(Trait::NamesDataType) && type.residence == Residence::Cuda && !named.empty() &&
        named != cudnnNameOf(type.scalar)) {
      add(Breach::Kind::BrokenField, "datatype",
          fmt::format("holds a {}, and tells cuDNN that it is {}", type.tensorClass(), named));
    }
    if (info_.is(Trait::SingleUnderHalf) && type.scalar == Scalar::Half) return;
    for (const Entry& entry : graph_.table(graph_.fieldsOf(module_.node))->entries) {
      const Tensor* tensor = graph_.tensor(entry.value.id());
      const std::string_view name = entry.key.text();
      if (!tensor || tensor->type == type || !isComputedWith(name, *tensor)) continue;
      const bool isBuffer = info_.kindOf(name) >= FieldKind::Buffer;
      add(isBuffer ? Breach::Kind::MissingBuffer : Breach::Kind::BrokenField, name,
          fmt::format("computes in {}, and its {} is a {}", type.tensorClass(), name,
                      tensor->type.tensorClass()));
    }
  }

  /// Whether the class hands this tensor to the same kernels as its parameters and its output.
  bool isComputedWith(std::string_view name, const Tensor& tensor) const {
    const FieldKind kind = info_.kindOf(name);
    if (kind == FieldKind::Parameter || name.starts_with("running_")) return true;
    if (kind == FieldKind::Gradient) return !tensor.isEmpty();
    if (info_.is(Trait::TakesIndices) && name != "output") return false;
    if (name == "output" || name == "gradInput") return info_.contract.needOf(name) != nullptr;
    const bool isScratch = kind == FieldKind::Buffer || kind == FieldKind::Transient;
    const bool isKnownState = kind == FieldKind::State && info_.contract.needOf(name) &&
                              info_.routing == Routing::Computes;
    return (isScratch || isKnownState) && isFloating(tensor.type.scalar) &&
           name.find("ndices") == std::string_view::npos;
  }

  const Graph& graph_;
  ModuleIndex index_;
  const Module& module_;
  const ClassInfo& info_;
  std::vector<Breach>& breaches_;
};

/// Names each module whose type is not that of the first that has one.
void checkModelType(const Inventory& inventory, ModuleIndex model, std::vector<Breach>& breaches) {
  if (convertsTypes(inventory, model)) return;
  std::optional<TensorType> first;
  for (ModuleIndex index = model; index < inventory.modules()[model].end; ++index) {
    const Module& module = inventory.modules()[index];
    const std::optional<TensorType> type = computeTypeOf(inventory.graph(), module);
    if (!first) first = type;
    if (!type || type == first) continue;
    breaches.push_back(
        {Breach::Kind::MixedTypes, index, "",
         fmt::format("computes in {} and the modules before it in {}, which Torch7 cannot join",
                     type->tensorClass(), first->tensorClass())});
  }
}

}  // namespace

std::optional<TensorType> computeTypeOf(const Graph& graph, const Module& module) {
  const ClassInfo& info = *module.info;
  if (!info.known || info.isCriterion || info.is(Trait::TypedCopy) || info.is(Trait::ConvertsTypes))
    return std::nullopt;
  const Tensor* output = graph.tensor(graph.field(module.node, "output").id());
  if (info.is(Trait::SingleUnderHalf) && output && output->type.scalar == Scalar::Half)
    return output->type;
  for (const ParameterFields& fields : info.parameters) {
    if (const Tensor* value = graph.tensor(graph.field(module.node, fields.value).id()))
      return value->type;
  }
  // A class that only views or moves its input may be handed indices.
  const bool writes = output && info.contract.needOf("output") && isFloating(output->type.scalar);
  return writes ? std::optional(output->type) : std::nullopt;
}

std::optional<TensorType> typeAround(const Inventory& inventory, ModuleIndex index) {
  constexpr int mostLevels = 64;
  constexpr size_t mostViews = 256;
  const Graph& graph = inventory.graph();
  for (int level = 0; index != noModule && level < mostLevels;
       ++level, index = inventory.modules()[index].parent) {
    const Module& module = inventory.modules()[index];
    const std::optional<TensorType> computed = computeTypeOf(graph, module);
    const auto named = TensorType::ofTensorClass(graph.field(module.node, "_type").text());
    const std::span<const View> own = inventory.viewsIn(index);
    if (computed && (!named || std::ranges::count(own, Role::Parameter, &View::role) > 0))
      return computed;
    if (named) return named;
    const std::span<const View> views = inventory.viewsUnder(index);
    for (const View& view : views.first(std::min(views.size(), mostViews))) {
      if (view.role == Role::Parameter) return viewOf(graph, view.node).type;
    }
  }
  return std::nullopt;
}

void checkContracts(const Inventory& inventory, std::vector<Breach>& breaches,
                    const Progress& progress) {
  for (ModuleIndex index = 0; index < inventory.modules().size(); ++index) {
    if (index % 4096 == 0) progress.throwIfCancelled();
    if (inventory.modules()[index].info->known) ContractCheck(inventory, index, breaches).run();
  }
  for (const ModuleIndex model : inventory.models()) checkModelType(inventory, model, breaches);
}

}  // namespace wick
