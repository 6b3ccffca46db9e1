#include "io/input/input.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "io/file/file_source.h"
#include "io/hdf5/hdf5.h"
#include "io/image/image.h"
#include "io/npy/header.h"
#include "io/npy/npy.h"
#include "io/t7/t7.h"

namespace wick {
namespace {

constexpr size_t deepestInput = 64;
constexpr size_t mostInputValues = 1'000'000;

/// Checks that a value is a tensor, or arrays of tensors.
class TensorTreeCheck {
public:
  TensorTreeCheck(const Graph& graph, std::string source)
      : graph_(graph), source_(std::move(source)) {}

  void check(Value value, const std::string& name, size_t depth = 0) {
    if (++visited_ > mostInputValues) fail("it has more than a million tensors and tables");
    if (depth > deepestInput) fail("its tables contain themselves, or are nested too deeply");
    if (const Tensor* tensor = graph_.tensor(value.id())) {
      if (tensor->isEmpty()) fail(name + " is an empty tensor");
      return;
    }
    const Table* table = graph_.table(value.id());
    if (!table) fail(fmt::format("{} is {}, not a tensor", name, describe(value)));
    const std::vector<Value> items = table->array();
    if (items.size() != table->entries.size()) {
      fail(name + " has keys other than 1, 2, ...: expected a tensor, an array of tensors, or a " +
           "table with the key \"input\"");
    }
    if (items.empty()) fail(name + " is an empty table");
    for (size_t i = 0; i < items.size(); ++i) {
      check(items[i], fmt::format("{}[{}]", name, i + 1), depth + 1);
    }
  }

private:
  std::string describe(Value value) const {
    if (value.isNil()) return "nil";
    if (value.isBoolean()) return "a boolean";
    if (value.isNumber()) return "a number";
    if (value.isString()) return "a string";
    if (graph_.storage(value.id())) return "a storage";
    if (graph_.function(value.id())) return "a function";
    return "an object of class " + printable(graph_.className(value.id()));
  }

  [[noreturn]] void fail(const std::string& reason) const {
    throw RequestError(fmt::format("cannot use {} as input: {}", printable(source_), reason));
  }

  const Graph& graph_;
  std::string source_;
  size_t visited_ = 0;
};

std::string headOf(const std::filesystem::path& path) {
  const FileSource file(path);
  std::string head(std::min<uint64_t>(file.size(), npy::magic.size()), '\0');
  file.readExactly(0, std::as_writable_bytes(std::span(head)));
  return head;
}

InputFile readTorchInput(const std::filesystem::path& path, const Progress& progress) {
  InputFile file{.graph = readT7(path, progress).graph};
  if (!file.graph.roots.empty()) file.input = file.graph.roots.front();
  const Table* table = file.graph.table(file.input.id());
  if (table && !table->get("input").isNil()) {
    file.input = table->get("input");
    file.gradOutput = table->get("gradOutput");
  }
  return file;
}

/// Splits "data.h5:/dataset" at the colon that follows the name of a file.
std::pair<std::string, std::string> splitDataset(const std::string& source) {
  std::error_code error;
  if (std::filesystem::exists(source, error)) return {source, ""};
  for (size_t colon = source.find(':'); colon != std::string::npos;
       colon = source.find(':', colon + 1)) {
    if (std::filesystem::is_regular_file(source.substr(0, colon), error)) {
      return {source.substr(0, colon), source.substr(colon + 1)};
    }
  }
  return {source, ""};
}

}  // namespace

InputFile readInput(const std::string& source, const Progress& progress) {
  InputFile file;
  const auto [path, dataset] = splitDataset(source);
  const std::string head = headOf(path);
  if (isPicture(head) && dataset.empty())
    return {.picture = std::make_shared<const Bitmap>(readPicture(path))};
  if (head != npy::magic && isHdf5(path)) {
    file.input = Value::node(readHdf5(file.graph, path, dataset, progress));
  } else if (!dataset.empty()) {
    throw RequestError(fmt::format("{} is not an HDF5 file, so it has no dataset {}",
                                   printable(path), printable(dataset)));
  } else if (head == npy::magic) {
    file.input = Value::node(readNpy(file.graph, path));
  } else {
    file = readTorchInput(path, progress);
  }
  TensorTreeCheck tree(file.graph, source);
  tree.check(file.input, "input");
  if (!file.gradOutput.isNil()) tree.check(file.gradOutput, "gradOutput");
  return file;
}

void readInputInto(RunSettings& settings, const std::string& source, const Progress& progress) {
  const InputFile file = readInput(source, progress);
  settings.picture = file.picture;
  if (!file.input.isNil()) settings.input = layers::readTensors(file.graph, file.input);
  if (!file.gradOutput.isNil())
    settings.gradOutput = layers::readTensors(file.graph, file.gradOutput);
}

}  // namespace wick
