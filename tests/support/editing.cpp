#include "tests/support/editing.h"

#include <algorithm>

#include "engine/edits/table.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "io/t7/t7.h"
#include "tests/support/files.h"

namespace wick::test {

Value ModelMaker::tensor(const Shape& size) {
  constexpr int64_t period = 2039;
  std::vector<double> values(elementCount(size));
  for (double& value : values) value = static_cast<double>(++next_ * 389 % period - 1000) / 1024;
  return Value::node(addTensorOf(graph_, type_, size, values));
}

Value ModelMaker::tensorOf(const std::vector<double>& values, std::optional<TensorType> type) {
  if (values.empty()) return Value::node(graph_.addTensor(type.value_or(type_)));
  return Value::node(addTensorOf(graph_, type.value_or(type_), {std::ssize(values)}, values));
}

Value ModelMaker::view(Value of, int64_t offset, const Shape& size, const Shape& stride) {
  Tensor view = *graph_.tensor(of.id());
  view.offset = offset;
  view.size = size;
  view.stride = stride.empty() ? denseStrides(size) : stride;
  return Value::node(graph_.add(view));
}

Value ModelMaker::sizes(const Shape& values) {
  return Value::node(addLongStorage(graph_, values));
}

Value ModelMaker::function() {
  return Value::node(
      graph_.add(Function{.bytecode = graph_.string("\033LJ"), .upvalues = array({})}));
}

Value ModelMaker::array(const std::vector<Value>& items) {
  return Value::node(graph_.addArray(items));
}

Value ModelMaker::table(const Fields& fields) {
  const Value table = array({});
  set(table, fields);
  return table;
}

Value ModelMaker::module(std::string_view className, const Fields& fields, int version) {
  const Value module = Value::node(graph_.addObject(className, version));
  set(module,
      {{"output", tensorOf({})}, {"gradInput", tensorOf({})}, {"_type", type_.tensorClass()}});
  set(module, fields);
  return module;
}

Value ModelMaker::layer(std::string_view className, const Shape& weight, const Fields& fields) {
  const Value layer = module(className, {{"weight", tensor(weight)},
                                         {"gradWeight", tensor(weight)},
                                         {"bias", tensor({weight[0]})},
                                         {"gradBias", tensor({weight[0]})}});
  set(layer, fields);
  return layer;
}

Value ModelMaker::container(std::string_view className, const std::vector<Value>& modules) {
  return module(className, {{"modules", array(modules)}});
}

void ModelMaker::set(Value holder, const Fields& fields) {
  for (const auto& [name, field] : fields) {
    const auto toValue = [&]<typename T>(const T& item) {
      if constexpr (std::is_same_v<T, Value>) {
        return item;
      } else if constexpr (std::is_same_v<T, bool>) {
        return Value::boolean(item);
      } else if constexpr (std::is_same_v<T, std::string>) {
        return graph_.string(item);
      } else {
        return Value::number(item);
      }
    };
    graph_.setField(holder.id(), name, std::visit(toValue, field));
  }
}

Graph ModelMaker::file(Value root) const {
  Graph graph = graph_;
  graph.roots = {root};
  return graph;
}

Edited::Edited(const Graph& original, const std::vector<Edit>& edits) {
  const std::string before = writeT7ToMemory(original);
  EditResult::operator=(applyEdits(original, edits));
  const std::string after = writeT7ToMemory(graph);
  if (writeT7ToMemory(original) != before) throw Error("the edits changed the original");
  if (changed != (after != before)) throw Error("the result misstates whether it has changed");
  readT7FromMemory(after);
  const bool movesPaths = std::ranges::any_of(edits, [](const Edit& edit) {
    return rowOf(edit).group == EditGroup::OnPath && edit.kind != EditKind::Set;
  });
  if (!movesPaths && writeT7ToMemory(applyEdits(graph, edits).graph) != after) {
    throw Error("the edits changed the file when they ran again");
  }
  report = reportEdits(Inventory(original), Inventory(graph));
}

Value Edited::at(std::string_view path) const {
  try {
    return valueAt(graph, resolvePath(graph, path));
  } catch (const RequestError&) {
    return {};
  }
}

std::string Edited::classAt(std::string_view path) const {
  return std::string(graph.className(at(path).id()));
}

const Tensor& Edited::tensorAt(std::string_view path) const {
  const Tensor* tensor = graph.tensor(at(path).id());
  if (!tensor) throw Error(std::string(path) + " is not a tensor");
  return *tensor;
}

const Storage& Edited::storageAt(std::string_view path) const {
  const Storage* storage = graph.storage(tensorAt(path).storage);
  if (!storage) throw Error(std::string(path) + " has no storage");
  return *storage;
}

std::vector<double> Edited::valuesAt(std::string_view path) const {
  return test::valuesAt(graph, path);
}

bool Edited::hasNote(std::string_view part) const {
  return std::ranges::any_of(
      notes, [&](const std::string& note) { return note.find(part) != std::string::npos; });
}

Graph readCheckpoint(std::string_view name) {
  return readT7(checkpointFile(name)).graph;
}

std::vector<double> valuesAt(const Graph& graph, std::string_view path) {
  return readDoubles(graph, valueAt(graph, resolvePath(graph, path)).id());
}

std::string refusalOf(const Graph& graph, const std::vector<Edit>& edits) {
  try {
    applyEdits(graph, edits);
  } catch (const RequestError& error) {
    return error.what();
  }
  return "";
}

}  // namespace wick::test
