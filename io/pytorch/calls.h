#pragma once

#include <unordered_map>

#include "io/format/reading.h"
#include "io/pytorch/input.h"

namespace wick::pytorch {

/// Makes nodes of the calls in a pickle. Those that only spell a tensor, a set or bytes become that
/// value. Every other call is kept as it is, with the tensors in its arguments made visible.
class Calls {
public:
  explicit Calls(Reading& reading);

  Reading& reading() const { return reading_; }
  Value emptyTuple() const { return emptyTuple_; }

  /// `input` is for errors, and its position bounds the work that a file may ask for.
  Value make(const Input& input, Object::Body body, Value callable, Value arguments);
  void build(const Input& input, Value object, Value state);
  /// The list, set or dict that `target` is, or that it has as an object.
  Table& tableToFill(const Input& input, Value target, Table::Kind kind);

  /// Adds a storage with no data yet, as `type` names it: torch.FloatStorage or the like.
  NodeId addStorage(const Input& input, Value type, Value location, int64_t count);
  /// Adds a storage that is a part of another, as PyTorch had them before 0.4. Tensors view
  /// `whole`.
  NodeId addSlice(const Input& input, NodeId whole, int64_t offset, int64_t count);
  /// Gives the slices their data, once the storages have theirs.
  void fillSlices();
  /// None if the view does not fit the storage. No sizes give a scalar.
  std::optional<Tensor> viewOf(NodeId storage, int64_t offset, Shape size, Shape stride) const;

  /// Reads the file that plain pickle.dump makes of a storage. Empty inside such a file.
  std::function<Value(const Piece&)> readEmbedded;

private:
  std::vector<Value> itemsOf(const Input& input, Value sequence);
  void spend(const Input& input, size_t amount);
  Value makePlain(const Input& input, const std::string& name, const std::vector<Value>& arguments);
  Value makeTensor(const Input& input, Value callable, std::vector<Value> arguments);
  std::optional<Tensor> takeView(const Input& input, std::string_view function,
                                 std::vector<Value>& arguments);
  bool takeType(NodeId storage, std::optional<Scalar> scalar);
  bool isEmptyHooks(Value hooks) const;
  Value addLabelled(const std::vector<Value>& values, const std::vector<std::string_view>& labels);
  void markMembers(NodeId attributes);

  Reading& reading_;
  Graph& graph_;
  Value emptyTuple_;
  /// By the slice: the whole storage, and where in it the slice starts.
  std::unordered_map<NodeId, std::pair<NodeId, int64_t>> slices_;
  /// The untyped storages that a tensor has given a type.
  std::unordered_set<NodeId> typed_;
  uint64_t spent_ = 0;
};

/// Whether PyTorch has a class such as FloatStorage for the type.
bool hasStorageClass(Scalar scalar);

}  // namespace wick::pytorch
