#pragma once

// An ONNX model as plain data, and what the plugin wick-onnx.so does with it. Only the plugin
// links the onnx library and protobuf, which no other command should need or wait for.

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/base/progress.h"
#include "engine/base/shape.h"

namespace wick::onnx {

/// The numbers are those of TensorProto::DataType.
enum class Type : uint8_t { Float = 1, Int64 = 7, Double = 11 };

using Attribute = std::variant<int64_t, float, std::string, Shape>;
using Attributes = std::map<std::string, Attribute>;
using Names = std::vector<std::string>;

struct Node {
  std::string name;
  std::string op;
  Names inputs;
  Names outputs;
  Attributes attributes;
};

struct Initializer {
  std::string name;
  Type type = Type::Float;
  Shape shape;
  /// Writes the row-major elements.
  std::function<void(void*)> fill;
  bool isWeight = false;
  /// Where its elements start in the model's `dataFile`, if they are there.
  std::optional<uint64_t> offset;

  uint64_t bytes() const { return elementCount(shape) * (type == Type::Float ? 4 : 8); }
};

/// A size, or the name of a free one.
using Dimension = std::variant<int64_t, std::string>;

struct Port {
  std::string name;
  Type type = Type::Float;
  std::vector<Dimension> shape;
};

struct Model {
  std::string name;
  /// The oldest that has Softmax along one axis, which most runtimes and converters take.
  int64_t opset = 13;
  /// The name of the file beside it that holds the large initializers, or empty.
  std::string dataFile;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Initializer> initializers;
  /// Each after those that make its inputs.
  std::vector<Node> nodes;
};

}  // namespace wick::onnx

/// Infers the shapes, writes the file, reads it back, runs ONNX's checker on it and compares its
/// initializers. Throws wick::Error.
extern "C" void wickWriteOnnx(const wick::onnx::Model& model, const std::filesystem::path& path,
                              const wick::Progress& progress);
