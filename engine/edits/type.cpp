#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/base/text.h"
#include "engine/catalog/packages.h"
#include "engine/edits/steps.h"

namespace wick {
namespace {

constexpr TensorType cudaFloat{Scalar::Float, Residence::Cuda};
constexpr TensorType cudaHalf{Scalar::Half, Residence::Cuda};

TensorType typeOf(const Graph& graph, NodeId view) {
  return graph.tensor(view) ? graph.tensor(view)->type : graph.storage(view)->type;
}

class Caster {
public:
  Caster(Editor& editor, TensorType target)
      : editor_(editor), inventory_(editor.inventory()), graph_(editor.before()), target_(target) {
    for (const Module& module : inventory_.modules()) {
      const bool isShielded =
          module.parent != noModule &&
          (keepsType_[module.parent] ||
           inventory_.modules()[module.parent].info->is(Trait::ShieldsChildren));
      keepsType_.push_back(isShielded || (module.info->is(Trait::TypedCopy) &&
                                          graph_.field(module.node, "dontCast").isTrue()));
    }
  }

  /// Returns the storages that came of one, because its views wanted different types.
  std::vector<NodeId> run() {
    for (const NodeId storage : inventory_.storages()) castViews(inventory_.viewsOf(storage));
    std::unordered_map<NodeId, std::vector<ViewIndex>> withoutStorage;
    for (const View& view : inventory_.views()) {
      if (view.storage == noNode) withoutStorage[view.node].push_back(inventory_.indexOf(view));
    }
    for (const auto& [tensor, views] : withoutStorage) castViews(views);
    // Last, since removing a field moves the slots after it.
    for (ModuleIndex index = 0; index < inventory_.modules().size(); ++index) {
      if (editor_.scope().holds(inventory_.modules()[index].node)) updateModule(index);
    }
    return split_;
  }

  size_t castStorages() const { return castStorages_; }

private:
  /// What becomes of a type that the cast is not meant for: it only leaves a GPU that is left.
  TensorType followed(TensorType type) const {
    if (type.residence == Residence::Host || type.residence == target_.residence) return type;
    return isFloating(type.scalar) ? target_ : TensorType{type.scalar, target_.residence};
  }

  TensorType wantedIn(ModuleIndex module, TensorType type) const {
    const bool isKept = !isFloating(type.scalar) || (module != noModule && keepsType_[module]);
    return isKept ? followed(type) : target_;
  }

  /// cuDNN normalises half data with parameters and statistics in single precision.
  bool staysSingle(ModuleIndex module) const {
    return target_ == cudaHalf && module != noModule &&
           inventory_.modules()[module].info->is(Trait::SingleUnderHalf);
  }

  TensorType wantedBy(const View& view, bool storageHasTensors) const {
    const TensorType type = typeOf(graph_, view.node);
    if (!editor_.scope().holds(view)) return type;
    // A storage that no tensor views is a list of numbers, such as the weights of criteria.
    if (!storageHasTensors) return followed(type);
    if (isFloating(type.scalar) && staysSingle(view.module)) {
      const std::string_view field = keyOf(graph_, view.slot).text();
      if (field != "output" && field != "gradInput") return cudaFloat;
    }
    return wantedIn(view.module, type);
  }

  /// Casts all the views of one storage, or of one tensor that has none. The nodes themselves take
  /// one type; views that want another get copies.
  void castViews(std::span<const ViewIndex> indices) {
    const auto viewAt = [&](size_t i) -> const View& { return inventory_.views()[indices[i]]; };
    const bool hasTensors = std::any_of(indices.begin(), indices.end(), [&](ViewIndex index) {
      return graph_.tensor(inventory_.views()[index].node) != nullptr;
    });
    std::vector<TensorType> wanted;
    std::optional<TensorType> unchanged;
    for (size_t i = 0; i < indices.size(); ++i) {
      wanted.push_back(wantedBy(viewAt(i), hasTensors));
      if (!unchanged && wanted[i] == typeOf(graph_, viewAt(i).node)) unchanged = wanted[i];
    }
    copies_.clear();
    for (size_t i = 0; i < indices.size(); ++i) {
      const View& view = viewAt(i);
      if (wanted[i] == typeOf(graph_, view.node)) continue;
      if (wanted[i] == unchanged.value_or(wanted.front())) {
        castInPlace(view.node, wanted[i]);
        if (view.storage != noNode) castInPlace(view.storage, wanted[i]);
      } else {
        editor_.setSlot(view.slot, Value::node(copyOf(view, wanted[i])));
      }
    }
  }

  Storage castStorage(NodeId id, TensorType type) {
    Storage storage = *graph_.storage(id);
    storage.data = castBytes(storage.data, storage.type.scalar, type.scalar);
    storage.type = type;
    ++castStorages_;
    return storage;
  }

  void castInPlace(NodeId id, TensorType type) {
    if (typeOf(editor_.graph(), id) == type) return;
    if (graph_.tensor(id)) {
      editor_.change().edit<Tensor>(id).type = type;
    } else {
      editor_.change().edit<Storage>(id) = castStorage(id, type);
    }
  }

  NodeId copyOf(const View& view, TensorType type) {
    const auto keyFor = [&](NodeId id) {
      return uint64_t{id} << 16U | static_cast<uint64_t>(type.scalar) << 8U |
             static_cast<uint64_t>(type.residence);
    };
    if (view.storage != noNode && !copies_.contains(keyFor(view.storage))) {
      const NodeId copy = editor_.change().add(castStorage(view.storage, type));
      copies_[keyFor(view.storage)] = copy;
      split_.insert(split_.end(), {view.storage, copy});
    }
    if (!copies_.contains(keyFor(view.node))) {
      Tensor copy = *graph_.tensor(view.node);
      copy.type = type;
      if (view.storage != noNode) copy.storage = copies_.at(keyFor(view.storage));
      copies_[keyFor(view.node)] = editor_.change().add(copy);
    }
    return copies_.at(keyFor(view.node));
  }

  Value castTypeName(ModuleIndex module, Value name) const {
    const std::optional<TensorType> type = TensorType::ofTensorClass(name.text());
    if (!type) return name;
    const TensorType wanted = staysSingle(module) ? cudaFloat : wantedIn(module, *type);
    return wanted == *type ? name : graph_.string(wanted.tensorClass());
  }

  void updateModule(ModuleIndex index) {
    const Module& module = inventory_.modules()[index];
    for (const std::string_view field : typeFields) {
      const Value name = graph_.field(module.node, field);
      if (!name.isString()) continue;
      // DontCast names the type of the module inside it.
      const bool namesChild = field == "moduleType" && module.end > index + 1;
      editor_.setField(module.node, field, castTypeName(namesChild ? index + 1 : index, name));
    }
    if (module.info->is(Trait::NamesDataType) && graph_.field(module.node, "datatype").isString() &&
        !keepsType_[index]) {
      editor_.setField(module.node, "datatype", graph_.string(cudnnNameOf(target_.scalar)));
    }
    // nn.GPU repeats its type in a header, which tells it whether to load on a device.
    const Object* object = graph_.object(module.node);
    if (module.info->is(Trait::TypeInHeader) && object && !object->extra.empty()) {
      const std::vector<Slot> header = arraySlots(graph_, object->extra.front().id());
      if (!header.empty()) {
        editor_.setSlot(header[0], castTypeName(index, valueAt(graph_, header[0])));
      }
    }
    if (changesDevice(index)) resetDeviceBuffers(module);
  }

  bool changesDevice(ModuleIndex module) const {
    const auto views = inventory_.viewsIn(module);
    return std::any_of(views.begin(), views.end(), [&](const View& view) {
      const Tensor* tensor = graph_.tensor(view.node);
      return tensor && wantedBy(view, true).residence != tensor->type.residence;
    });
  }

  /// Masks and indices have other types on a GPU. Most classes make them anew when they are absent.
  void resetDeviceBuffers(const Module& module) {
    for (const auto& [field, kind] : module.info->fields) {
      if (kind == FieldKind::Transient && graph_.tensor(graph_.field(module.node, field).id())) {
        editor_.setField(module.node, field, {});
      }
    }
    const bool onHost = target_.residence == Residence::Host;
    for (const DeviceField& field : module.info->deviceFields) {
      const std::optional<Scalar> scalar = onHost ? field.onHost : field.onGpu;
      const NodeId empty =
          scalar ? editor_.change().addTensor({*scalar, target_.residence}) : noNode;
      editor_.setField(module.node, field.name, Value::node(empty));
    }
  }

  Editor& editor_;
  const Inventory& inventory_;
  const Graph& graph_;
  TensorType target_;
  /// By module: it has asked not to be cast.
  std::vector<bool> keepsType_;
  /// By node and type, for the storage at hand.
  std::unordered_map<uint64_t, NodeId> copies_;
  std::vector<NodeId> split_;
  size_t castStorages_ = 0;
};

}  // namespace

void castType(Editor& editor, const Edit& edit) {
  if (!isFloating(edit.type.scalar)) {
    throw RequestError(fmt::format("a model cannot be cast to {}", edit.type.tensorClass()));
  }
  Caster caster(editor, edit.type);
  std::vector<NodeId> split = caster.run();
  const size_t count = caster.castStorages();
  if (count == 0) return;
  editor.note(fmt::format("Cast {} to {}.", plural(count, "storage"), nameOfCastType(edit.type)));
  if (!editor.scope().isWholeFile()) {
    editor.note("Modules of different types run together only with an nn.Copy between them.");
  }
  if (edit.type == TensorType{Scalar::Half}) {
    editor.note("Torch7 does not compute in half on a CPU: call :float() after loading.");
  }
  if (split.empty()) return;

  // Each part of a split storage still has the elements of the others.
  editor.refresh();
  std::sort(split.begin(), split.end());
  for (const NodeId storage : editor.inventory().storages()) {
    if (std::binary_search(split.begin(), split.end(), storage)) compactStorage(editor, storage);
  }
}

}  // namespace wick
