#include "engine/model/python/loading.h"

#include <fmt/format.h>
#include <libdeflate.h>

#include <algorithm>
#include <unordered_map>

#include "engine/base/text.h"
#include "engine/model/python/kinds.h"

namespace wick {
namespace {

bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// The dtypes, quantization schemes, and classes of tensors and storages.
bool isTorchType(std::string_view name) {
  if (!skip(name, "torch.")) return false;
  if (scalarOfDtype(name) || name.starts_with("per_tensor_") || name.starts_with("per_channel_"))
    return name.find('.') == std::string_view::npos;
  if (isAmong(name, {"storage.UntypedStorage", "storage.TypedStorage"})) return true;
  skip(name, "cuda.");
  skip(name, "sparse.");
  for (const std::string_view suffix : {"Storage", "Tensor"}) {
    if (name.ends_with(suffix) && scalarNamed(name.substr(0, name.size() - suffix.size())))
      return true;
  }
  return false;
}

bool isDataGlobal(std::string_view name) {
  if (skip(name, "numpy.core.") || skip(name, "numpy._core."))
    return isAmong(name, {"multiarray.scalar", "multiarray._reconstruct", "numeric._frombuffer"});
  if (skip(name, "builtins.")) {
    return isAmong(name, {"dict", "list", "tuple", "int", "long", "float", "str", "unicode", "bool",
                          "object", "frozenset", "slice", "range", "xrange", "bytes"});
  }
  if (skip(name, "pathlib.")) return name.ends_with("Path") && name.find('.') == name.rfind('.');
  // A dot after the module would reach any attribute of a class, and from there any function.
  return isAmong(name,
                 {"numpy.dtype", "numpy.ndarray", "argparse.Namespace", "types.SimpleNamespace",
                  "collections.defaultdict", "collections.deque", "copyreg._reconstructor",
                  "torch._tensor._rebuild_from_type", "torch._utils._rebuild_xla_tensor",
                  "torch.nn.backends.thnn._get_thnn_function_backend"});
}

/// One of PyTorch's layers or optimisers, which a pickle makes without calling its constructor.
bool isTorchObject(const Graph& graph, NodeId id, Value global) {
  const std::string_view text = global.bytes();
  return graph.object(id) && graph.object(id)->body == Object::Body::New &&
         (text.starts_with("torch.nn.modules.") || text.starts_with("torch.optim.")) &&
         text.find('.', text.find('\n')) == text.npos;
}

class ForeignFinder {
public:
  explicit ForeignFinder(const Inventory& inventory)
      : graph_(inventory.graph()), isSeen_(graph_.size()) {}

  std::vector<ForeignGlobal> find() {
    pending_.push_back({Slot(), std::nullopt});
    while (!pending_.empty()) {
      const Visit next = pending_.back();
      pending_.pop_back();
      visit(next);
    }
    return std::move(found_);
  }

private:
  struct Visit {
    Slot slot;
    /// The outermost refused value around it.
    std::optional<Slot> inside;
  };

  void visit(Visit at) {
    const Value value = valueAt(graph_, at.slot);
    if (value.kind() == Value::Kind::Global) add(value, at, noNode);
    const NodeId id = value.id();
    if (id == noNode || isSeen_[id]) return;
    isSeen_[id] = true;
    const Object* object = graph_.object(id);
    if (object && add(object->extra[callableSlot], at, id)) at.inside = at.inside.value_or(at.slot);
    for (uint32_t index = slotCount(graph_, id); index-- > 0;) {
      const Value inner = valueAt(graph_, {id, index});
      const bool isCallable = object && index == callableSlot + 1;
      if (inner.isNode() || (inner.kind() == Value::Kind::Global && !isCallable))
        pending_.push_back({{id, index}, at.inside});
    }
  }

  /// `made` is the object that the global makes, or noNode.
  bool add(Value global, const Visit& at, NodeId made) {
    const std::string name = nameOfGlobal(global);
    if (name.empty() || isAllowedGlobal(name)) return false;
    const auto [position, isNew] = positions_.try_emplace(name, found_.size());
    if (isNew) found_.push_back({.name = name, .isData = true});
    ForeignGlobal& foreign = found_[position->second];
    foreign.isCalled = foreign.isCalled || made != noNode;
    foreign.isData = foreign.isData && (isDataGlobal(name) || isTorchObject(graph_, made, global));
    const Slot place = foreign.isData ? at.inside.value_or(at.slot) : at.slot;
    if (foreign.places.empty() || foreign.places.back() != place) foreign.places.push_back(place);
    return true;
  }

  const Graph& graph_;
  std::vector<bool> isSeen_;
  std::vector<Visit> pending_;
  std::unordered_map<std::string, size_t> positions_;
  std::vector<ForeignGlobal> found_;
};

}  // namespace

bool isAllowedGlobal(std::string_view name) {
  if (skip(name, "torch._utils._rebuild_")) {
    return isAmong(
        name, {"tensor", "tensor_v2", "tensor_v3", "parameter", "parameter_with_state", "qtensor",
               "sparse_tensor", "nested_tensor", "meta_tensor_no_storage", "wrapper_subclass",
               "device_tensor_from_numpy", "device_tensor_from_cpu_tensor"});
  }
  return isTorchType(name) ||
         isAmong(name, {"collections.OrderedDict", "collections.Counter", "builtins.set",
                        "builtins.bytearray", "builtins.complex", "_codecs.encode", "torch.Size",
                        "torch.Tensor", "torch.device", "torch.nn.parameter.Parameter",
                        "torch.serialization._get_layout", "torch._tensor._rebuild_from_type_v2"});
}

std::vector<ForeignGlobal> findForeignGlobals(const Inventory& inventory) {
  return ForeignFinder(inventory).find();
}

std::vector<std::string> findRefusedSpellings(const Inventory& inventory) {
  const Graph& graph = inventory.graph();
  const PythonFile& file = *graph.python;
  if (file.isAsRead) return file.refusedSpellings;
  if (file.protocol > 3) return {fmt::format("pickle protocol {}", file.protocol)};
  constexpr size_t longestShort = 255;
  for (const NodeId id : reachable(graph)) {
    if (graph.table(id) && graph.table(id)->kind == Table::Kind::FrozenSet) return {"a frozenset"};
    for (uint32_t index = 0; index < slotCount(graph, id); ++index) {
      const Value value = valueAt(graph, {id, index});
      const bool isLong = value.bytes().size() > longestShort;
      if (value.kind() == Value::Kind::OldString && isLong) return {"a long string of Python 2"};
      if (value.kind() == Value::Kind::BigInteger && isLong) return {"a very long integer"};
      if (value.kind() == Value::Kind::Blob && file.protocol == 3)
        return {"bytes in pickle protocol 3"};
    }
  }
  return {};
}

bool loadsWithWeightsOnly(const Inventory& inventory) {
  return findRefusedSpellings(inventory).empty() && findForeignGlobals(inventory).empty() &&
         inventory.graph().python->hiddenCalls.empty();
}

std::vector<const PythonFile::Checksum*> findDamage(const Inventory& inventory,
                                                    const Progress& progress) {
  const std::vector<PythonFile::Checksum>& checksums = inventory.graph().python->checksums;
  std::vector<const PythonFile::Checksum*> damaged;
  for (const PythonFile::Checksum& checksum : checksums) {
    if (checksum.storage != noNode && inventory.viewsOf(checksum.storage).empty()) continue;
    uint32_t crc = 0;
    checksum.content.stream([&](std::span<const std::byte> block) {
      progress.report("Checking CRCs", &checksum - checksums.data(), checksums.size());
      crc = libdeflate_crc32(crc, block.data(), block.size());
    });
    if (crc != checksum.crc) damaged.push_back(&checksum);
  }
  return damaged;
}

void refusePython(const Graph& graph, std::string_view what) {
  if (!graph.isPython()) return;
  throw RequestError(fmt::format(
      "a PyTorch checkpoint cannot be {}: that takes the model's Python code, and Wick runs none",
      what));
}

void refuseIncomplete(const Graph& graph) {
  if (!graph.isPython()) return;
  for (const PythonFile::ShardFlaw& flaw : graph.python->shardFlaws) {
    if (flaw.isMissing) throw RequestError("the model is not whole. " + flaw.message);
  }
}

}  // namespace wick
