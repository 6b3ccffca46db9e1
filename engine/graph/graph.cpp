#include "engine/graph/graph.h"

#include <mutex>
#include <unordered_set>

#include "engine/base/error.h"

namespace wick {
namespace {

struct TextHash {
  using is_transparent = void;
  size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
};

}  // namespace

/// Shared by all snapshots. A string never moves once it is in the set.
class Graph::Strings {
public:
  const std::string* intern(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    const auto found = texts_.find(text);
    return found != texts_.end() ? &*found : &*texts_.emplace(text).first;
  }

private:
  std::mutex mutex_;
  std::unordered_set<std::string, TextHash, std::equal_to<>> texts_;
};

Graph::Graph() : strings_(std::make_shared<Strings>()) {}

Node Graph::copyOf(NodeId id) const {
  return visit(id, [](const auto& node) { return Node(node); });
}

NodeId Graph::fieldsOf(NodeId id) const {
  if (const Object* instance = object(id)) return instance->fields;
  return table(id) ? id : noNode;
}

Value Graph::field(NodeId id, std::string_view name) const {
  const Table* fields = table(fieldsOf(id));
  return fields ? fields->get(name) : Value();
}

std::vector<Value> Graph::array(NodeId id) const {
  const Table* fields = table(fieldsOf(id));
  return fields ? fields->array() : std::vector<Value>();
}

std::string_view Graph::className(NodeId id) const {
  if (const Object* instance = object(id)) return instance->className.text();
  return isPython() ? "" : field(id, serialClassField).text();
}

Value Graph::string(std::string_view text, Value::Kind kind) const {
  return {Value::tagOf(kind), std::bit_cast<uint64_t>(strings_->intern(text))};
}

NodeId Graph::add(Node node) {
  std::visit([&]<typename Kind>(Kind& content) { append<Kind>(nullptr) = std::move(content); },
             node);
  return size() - 1;
}

NodeId Graph::addArray(const std::vector<Value>& values) {
  Table list;
  for (const Value& value : values) {
    list.entries.push_back({Value::number(static_cast<double>(list.entries.size() + 1)), value});
  }
  return add(std::move(list));
}

NodeId Graph::addObject(std::string_view className, int version) {
  return add(Object{.className = string(className), .version = version, .fields = add(Table())});
}

NodeId Graph::addTensor(TensorType type, const Shape& size, Bytes data) {
  Tensor view{.type = type, .size = size, .stride = denseStrides(size)};
  if (!size.empty()) {
    view.storage = add(Storage{.type = type, .count = view.count(), .data = std::move(data)});
  }
  return add(view);
}

void Graph::replace(NodeId id, Node node) {
  if (id >= size()) failAbsent();
  const auto put = [&]<typename Kind>(Kind& content) {
    if (!find<Kind>(id)) {
      auto& list = std::get<SharedBlocks<Kind>>(lists_);
      if (list.size() >= mostNodes) failFull();
      visit(id, [&]<typename Old>(const Old&) { edit<Old>(id) = {}; });
      list.append(nullptr);
      entries_.edit(id) = entryOf<Kind>(list.size() - 1);
    }
    edit<Kind>(id) = std::move(content);
  };
  std::visit(put, node);
}

void Graph::setField(NodeId id, std::string_view name, Value value) {
  if (field(id, name) != value) edit<Table>(fieldsOf(id)).set(string(name), value);
}

void Graph::setClassName(NodeId id, std::string_view className) {
  if (object(id)) edit<Object>(id).className = string(className);
  if (!field(id, serialClassField).isNil()) setField(id, serialClassField, string(className));
}

void Graph::failFull() {
  throw LimitError("the file has more than 536 million objects");
}

void Graph::failAbsent() {
  throw Error("an edit names an object that does not exist");
}

}  // namespace wick
