#include <fmt/format.h>
#include <onnx/checker.h>
#include <onnx/shape_inference/implementation.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "engine/base/text.h"
#include "io/export/onnx/model.h"
#include "io/file/library_error.h"

namespace proto = ONNX_NAMESPACE;

namespace wick::onnx {
namespace {

void convert(const Attribute& value, proto::AttributeProto& out) {
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    out.set_type(proto::AttributeProto::INT);
    out.set_i(*integer);
  } else if (const auto* real = std::get_if<float>(&value)) {
    out.set_type(proto::AttributeProto::FLOAT);
    out.set_f(*real);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    out.set_type(proto::AttributeProto::STRING);
    out.set_s(*text);
  } else {
    out.set_type(proto::AttributeProto::INTS);
    for (const int64_t item : std::get<Shape>(value)) out.add_ints(item);
  }
}

void convert(const Node& node, proto::NodeProto& out) {
  out.set_name(node.name);
  out.set_op_type(node.op);
  for (const std::string& input : node.inputs) out.add_input(input);
  for (const std::string& output : node.outputs) out.add_output(output);
  for (const auto& [name, value] : node.attributes) {
    proto::AttributeProto& attribute = *out.add_attribute();
    attribute.set_name(name);
    convert(value, attribute);
  }
}

void convert(const Port& port, proto::ValueInfoProto& out) {
  out.set_name(port.name);
  proto::TypeProto::Tensor& tensor = *out.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(static_cast<int>(port.type));
  proto::TensorShapeProto& shape = *tensor.mutable_shape();
  for (const Dimension& dimension : port.shape) {
    if (const auto* size = std::get_if<int64_t>(&dimension)) {
      shape.add_dim()->set_dim_value(*size);
    } else {
      shape.add_dim()->set_dim_param(std::get<std::string>(dimension));
    }
  }
}

std::string dataOf(const Initializer& initializer) {
  std::string data(initializer.bytes(), '\0');
  initializer.fill(data.data());
  return data;
}

void convert(const Initializer& initializer, const std::string& dataFile, proto::TensorProto& out) {
  out.set_name(initializer.name);
  out.set_data_type(static_cast<int>(initializer.type));
  for (const int64_t size : initializer.shape) out.add_dims(size);
  if (!initializer.offset) return out.set_raw_data(dataOf(initializer));
  out.set_data_location(proto::TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair("location", dataFile),
                                   {"offset", std::to_string(*initializer.offset)},
                                   {"length", std::to_string(initializer.bytes())}}) {
    proto::StringStringEntryProto& entry = *out.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
}

proto::ModelProto build(const Model& model, const Progress& progress) {
  proto::ModelProto out;
  // The version of the file format that came with the operator set.
  out.set_ir_version(model.opset < 15 ? 7 : 8);
  out.add_opset_import()->set_version(model.opset);
  out.set_producer_name("Wick");
  out.set_producer_version(WICK_VERSION);
  proto::GraphProto& graph = *out.mutable_graph();
  graph.set_name(model.name);
  for (const Port& port : model.inputs) convert(port, *graph.add_input());
  for (const Port& port : model.outputs) convert(port, *graph.add_output());
  for (const Node& node : model.nodes) convert(node, *graph.add_node());
  for (const Initializer& initializer : model.initializers) {
    progress.report("Writing", graph.initializer_size(), model.initializers.size());
    convert(initializer, model.dataFile, *graph.add_initializer());
  }
  return out;
}

template <typename Check>
void expectValid(const Check& check) {
  try {
    check();
  } catch (const std::runtime_error& error) {
    throw Error(fmt::format("ONNX's checker rejects the exported model, which is a bug in Wick: {}",
                            printable(error.what())));
  }
}

void write(const Model& model, const std::filesystem::path& path, const Progress& progress) {
  proto::ModelProto built = build(model, progress);
  // Strictly, so that ONNX must agree with the traced types and shapes of the outputs.
  expectValid([&] {
    proto::shape_inference::InferShapes(built, proto::OpSchemaRegistry::Instance(),
                                        proto::ShapeInferenceOptions(true, 1, false));
  });
  if (built.ByteSizeLong() > INT32_MAX) throw LimitError("an ONNX file can hold at most 2 GiB");
  std::ofstream file(path, std::ios::binary);
  if (!built.SerializeToOstream(&file) || !file.flush()) {
    throw LibraryError(std::generic_category().message(errno));
  }
}

void check(const Model& model, const std::filesystem::path& path, const Progress& progress) {
  proto::ModelProto found;
  std::ifstream file(path, std::ios::binary);
  const auto& initializers = model.initializers;
  bool matches = found.ParseFromIstream(&file) &&
                 found.graph().node_size() == std::ssize(model.nodes) &&
                 found.graph().initializer_size() == std::ssize(initializers);
  for (int i = 0; matches && i < found.graph().initializer_size(); ++i) {
    progress.report("Checking", i, initializers.size());
    matches = found.graph().initializer(i).raw_data() ==
              (initializers[i].offset ? "" : dataOf(initializers[i]));
  }
  if (!matches) throw LibraryError("the model did not read back as it was written");
  // The checker would look for the file of data, which has no name yet. To it, they are inputs.
  proto::GraphProto& graph = *found.mutable_graph();
  for (int i = graph.initializer_size(); i-- > 0;) {
    const Initializer& outside = initializers[i];
    if (!outside.offset) continue;
    convert(Port{outside.name, outside.type, {outside.shape.begin(), outside.shape.end()}},
            *graph.add_input());
    graph.mutable_initializer()->DeleteSubrange(i, 1);
  }
  expectValid([&] { proto::checker::check_model(found); });
}

}  // namespace
}  // namespace wick::onnx

void wickWriteOnnx(const wick::onnx::Model& model, const std::filesystem::path& path,
                   const wick::Progress& progress) {
  wick::onnx::write(model, path, progress);
  wick::onnx::check(model, path, progress);
}
