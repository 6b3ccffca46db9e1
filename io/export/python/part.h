#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/graph/graph.h"
#include "io/export/python/syntax.h"

namespace wick::python {

/// A tensor of the Python model, and where its values come from.
struct Binding {
  /// Its name in the state_dict of its part. Empty if the part is the tensor itself.
  std::string name;
  /// Their elements, one view after another, are those of the tensor.
  std::vector<Tensor> pieces;
  Shape shape;
  /// The tensor of the file and its module. Neither for a constant.
  NodeId source = noNode;
  NodeId module = noNode;
  bool isParameter = false;
  bool isFrozen = false;
  /// Written in the model's type, or else as it was stored.
  bool isReal = true;

  Binding as(std::string other) && {
    name = std::move(other);
    return std::move(*this);
  }
  /// Equal for two that may be one tensor.
  std::string identity() const;
};

struct Argument {
  std::string name;
  std::string value;
  /// With one, it is passed by name, and left out where it has this value.
  std::optional<std::string> fallback;
  /// It counts channels or features, and `name` says which.
  bool isSize = false;
};

/// One object of the Python model: a module, or a tensor or a setting of a generated class.
struct Part {
  enum class Kind : uint8_t {
    Library,    ///< made by calling `type` with its members and then its arguments
    Sequence,   ///< an nn.Sequential of its members
    Generated,  ///< a class whose attributes are its members
    Parameter,  ///< zeros of the shape in its first argument
    Buffer,
    Setting,  ///< the value of its argument
  };
  /// What it keeps between calls.
  enum class Memory : uint8_t {
    None,
    Steps,    ///< a `state`, which `forget` clears
    Indices,  ///< where a pooling found its maxima, or a link to such a pooling
    Forgets,  ///< nothing, and it makes its members forget
  };

  explicit Part(std::string type, Kind kind = Kind::Library) : kind(kind), type(std::move(type)) {}

  Part&& sized(std::string unit, int64_t count) &&;
  Part&& given(std::string name, const Literal& value) &&;
  Part&& named(std::string name, const Literal& value, const Literal& fallback) &&;
  Part&& holding(std::string name, Part member) &&;
  Part&& with(std::optional<Binding> tensor) &&;
  /// It computes something else in training than in evaluation.
  Part&& inMode(bool isTraining) &&;
  Part&& keeping(Memory kept, NodeId owner) &&;

  bool isModule() const { return kind <= Kind::Generated; }
  bool holdsTensors() const;
  /// Whether one call has an effect on a later one, of this part or of another.
  bool keeps(Memory kept) const;
  /// Equal for two that may be one object.
  std::string identity() const;

  Kind kind;
  /// For a class that is generated, the name that it would like.
  std::string type;
  /// Its name in the part that holds it. Empty in a Sequence.
  std::string attribute;
  std::vector<Argument> arguments;
  std::vector<Part> members;
  std::vector<Binding> tensors;
  /// The signature and the statements of a generated class's `forward`.
  std::vector<std::string> forward;
  std::optional<bool> training;
  Memory memory = Memory::None;
  /// The module whose memory it is.
  NodeId node = noNode;
  /// The pooling whose indices it reads.
  NodeId source = noNode;
  /// The channels or features that it takes and gives, or 0.
  int64_t inputSize = 0;
  int64_t outputSize = 0;
};

}  // namespace wick::python
