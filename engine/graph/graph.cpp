#include "engine/graph/graph.h"

#include <mutex>
#include <unordered_set>

#include "engine/base/error.h"

namespace wick {
namespace {

constexpr std::string_view serialClassField = "dpnn_typename";

struct TextHash {
  using is_transparent = void;
  size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
};

template <typename Kind>
const Kind* find(const Graph& graph, NodeId id) {
  return id < graph.size() ? std::get_if<Kind>(&graph.node(id)) : nullptr;
}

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

const Table* Graph::table(NodeId id) const {
  return find<Table>(*this, id);
}

const Object* Graph::object(NodeId id) const {
  return find<Object>(*this, id);
}

const Tensor* Graph::tensor(NodeId id) const {
  return find<Tensor>(*this, id);
}

const Storage* Graph::storage(NodeId id) const {
  return find<Storage>(*this, id);
}

const Function* Graph::function(NodeId id) const {
  return find<Function>(*this, id);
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
  return {kind, std::bit_cast<uint64_t>(strings_->intern(text))};
}

NodeId Graph::add(Node node) {
  if (size_ >= INT32_MAX) throw LimitError("the file has more objects than Torch7 can number");
  if (size_ % blockSize == 0) {
    blocks_.push_back(std::make_shared<Block>());
    blocks_.back()->reserve(blockSize);
  }
  ownBlock(blocks_.size() - 1).push_back(std::move(node));
  return static_cast<NodeId>(size_++);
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
  return add(std::move(view));
}

Node& Graph::editNode(NodeId id) {
  if (id >= size_) throw Error("an edit names an object that does not exist");
  return ownBlock(id / blockSize)[id % blockSize];
}

void Graph::setField(NodeId id, std::string_view name, Value value) {
  if (field(id, name) != value) edit<Table>(fieldsOf(id)).set(string(name), value);
}

void Graph::setClassName(NodeId id, std::string_view className) {
  if (object(id)) edit<Object>(id).className = string(className);
  if (!field(id, serialClassField).isNil()) setField(id, serialClassField, string(className));
}

Graph::Block& Graph::ownBlock(size_t index) {
  std::shared_ptr<Block>& block = blocks_[index];
  if (block.use_count() > 1) {
    auto copy = std::make_shared<Block>();
    copy->reserve(blockSize);
    copy->assign(block->begin(), block->end());
    block = std::move(copy);
  }
  return *block;
}

}  // namespace wick
