#include "io/t7/parser.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "engine/base/text.h"
#include "engine/catalog/packages.h"
#include "engine/graph/path.h"
#include "io/t7/layout.h"

namespace wick::t7 {
namespace {

constexpr int32_t mostDimensions = 64;
/// Zeros read as nils, and a run of them is a download that was never filled in.
constexpr size_t mostNilRoots = 8;

std::optional<int> parseVersion(std::string_view text) {
  if (!text.starts_with("V ")) return std::nullopt;
  int version = 0;
  const char* end = text.data() + text.size();
  const auto [stop, status] = std::from_chars(text.data() + 2, end, version);
  if (status != std::errc() || stop != end || version < 0) return std::nullopt;
  return version;
}

}  // namespace

Parser::Parser(Content content, Guess guess, const Progress& progress)
    : in_(std::move(content), guess.format, progress),
      guess_(guess),
      entryBudget_(in_.remaining() / 8) {}

T7File Parser::parse() {
  try {
    while (!in_.atEnd()) {
      wholeBytes_ = in_.offset();
      parseRoot();
      wholeRoots_ = graph_.roots.size();
    }
  } catch (const FormatError& error) {
    isCutOff_ = dynamic_cast<const CutOff*>(&error) != nullptr;
    throw placed(error.what(), error.offset());
  }
  // One value too many in a body turns the keys after it into values, and leaves one over.
  if (firstSwap_ && graph_.roots.size() > 1) throw FormatError(*firstSwap_);
  T7File file = result({});
  if (in_.endsInNumber()) {
    file.warning = "it does not end with a line end, so its last number may be cut off";
  }
  return file;
}

FormatError Parser::placed(std::string_view cause, uint64_t offset) const {
  return {fmt::format("at byte {} in {}: {}", offset, path(), cause), offset};
}

std::optional<T7File> Parser::salvage() {
  // A lone number or nil is more likely the start of some other kind of file.
  if (!isCutOff_ || wholeRoots_ == 0 || !graph_.roots[0].isNode()) return std::nullopt;
  graph_.roots.resize(wholeRoots_);
  const Content& content = in_.content();
  T7File file = result({content.bytes.advanced(wholeBytes_), content.size - wholeBytes_});
  file.warning = fmt::format(
      "its top-level value {} is cut off. The {} before it can be used; an edited or converted "
      "copy leaves out the last {}",
      wholeRoots_ + 1, plural(wholeRoots_, "value"), plural(content.size - wholeBytes_, "byte"));
  return file;
}

T7File Parser::result(Piece tail) {
  T7File file{.encoding = {guess_.format}, .graph = graph_};
  if (!fileIds_.empty() || tail.size > 0) {
    file.encoding.verbatim = std::make_shared<const Verbatim>(
        Verbatim{graph_, guess_.format, std::move(fileIds_), std::move(tail)});
  }
  return file;
}

void Parser::parseRoot() {
  parseValue();
  while (!stack_.empty()) {
    const Frame& top = stack_.back();
    if (top.filled < top.expected) {
      parseValue();
      continue;
    }
    if (const Tensor* tensor = graph_.tensor(top.node)) checkView(*tensor);
    stack_.pop_back();
  }
}

void Parser::parseValue() {
  const int32_t tag = in_.readInt();
  expectTableBody(tag);
  switch (tag) {
    case nilTag:
      return deliver({});
    case numberTag:
      return deliver(Value::number(in_.readDouble()));
    case stringTag:
      return deliver(graph_.string(in_.readString()));
    case booleanTag: {
      const int32_t truth = in_.readInt();
      if (truth != 0 && truth != 1) in_.fail(fmt::format("a boolean has the value {}", truth));
      return deliver(Value::boolean(truth == 1));
    }
    case plainFunctionTag:
      return beginFunction(tag);
    case tableTag:
    case objectTag:
    case legacyFunctionTag:
    case functionTag:
      return parseIdentified(tag);
    default:
      in_.fail(fmt::format("{} is not the tag of any value, so {}", tag, damagedOrOwnLayout));
  }
}

void Parser::expectTableBody(int32_t tag) const {
  if (tag == tableTag || stack_.empty()) return;
  const Frame& top = stack_.back();
  const Object* object = graph_.object(top.node);
  if (!object || object->fields != noNode) return;
  if (object->body == Object::Body::HeaderAndFields && top.filled == 0) return;
  in_.fail(
      fmt::format("{} has no table of fields: the class writes a layout of its own, which "
                  "Wick does not know, or the file is damaged",
                  printable(object->className.text())));
}

void Parser::parseIdentified(int32_t tag) {
  const int32_t id = in_.readInt();
  if (stack_.empty() && id == 1 && nodeWithId(id) != noNode) {
    mayRestartIds_ = true;
    if (guess_.idsRestart) {
      remember(0, noNode);
      numbered_.clear();
      irregular_.clear();
    }
  }
  if (const NodeId known = nodeWithId(id); known != noNode) {
    if (tagOf(graph_.node(known)) != tag) {
      in_.fail(fmt::format("the id {} names two different objects", id));
    }
    deliver(Value::node(known));
    return;
  }
  remember(id, graph_.size());
  if (tag == tableTag) {
    beginTable();
  } else if (tag == objectTag) {
    beginObject();
  } else {
    beginFunction(tag);
  }
}

NodeId Parser::nodeWithId(int32_t id) const {
  if (id >= 1 && id <= std::ssize(numbered_)) return numbered_[id - 1];
  const auto found = irregular_.find(id);
  return found == irregular_.end() ? noNode : found->second;
}

void Parser::remember(int32_t id, NodeId node) {
  const bool regular = id == std::ssize(numbered_) + 1;
  if (!regular && fileIds_.empty()) {
    fileIds_.resize(graph_.size() + 1);
    for (size_t i = 0; i < numbered_.size(); ++i)
      fileIds_[numbered_[i]] = static_cast<int32_t>(i + 1);
  }
  if (node == noNode) return;
  if (!fileIds_.empty()) {
    fileIds_.resize(node + 1);
    fileIds_[node] = id;
  }
  if (regular) {
    numbered_.push_back(node);
  } else {
    irregular_.emplace(id, node);
  }
}

uint64_t Parser::checkedCount(int64_t count, std::string_view what) const {
  if (count < 0) in_.fail(fmt::format("{} has {} entries", what, count));
  if (static_cast<uint64_t>(count) > in_.remaining()) {
    in_.failShort(fmt::format("{} declares {}", what, plural(count, "entry", "entries")));
  }
  return count;
}

void Parser::beginTable() {
  const uint64_t count = checkedCount(in_.readInt(), "a table");
  Table table;
  if (count <= entryBudget_) {
    entryBudget_ -= count;
    table.entries.reserve(count);
  }
  begin(std::move(table), 2 * count);
}

void Parser::beginFunction(int32_t tag) {
  begin(Function{.tag = tag, .bytecode = graph_.string(in_.readString())}, 1);
}

void Parser::beginObject() {
  std::string_view text = in_.readString();
  const int version = parseVersion(text).value_or(unversioned);
  if (version != unversioned) text = in_.readString();
  if (text.empty()) in_.fail("an object has no class");
  const Value className = graph_.string(text);
  const std::string_view name = className.text();

  const auto [kind, isNew] = classKinds_.try_emplace(name.data());
  if (isNew) kind->second = {TensorType::ofTensorClass(name), TensorType::ofStorageClass(name)};
  if (const auto type = kind->second.tensor) {
    beginTensor(*type, version);
    return;
  }
  if (const auto type = kind->second.storage) {
    const int64_t count = in_.readLong();
    begin(Storage{*type, version, count, in_.readElements(type->scalar, count)}, 0);
    return;
  }

  Object object{.className = className, .version = version, .body = bodyOf(name, version)};
  const bool inlineTable = object.body == Object::Body::Hash || object.body == Object::Body::Vec;
  uint64_t expected = object.body == Object::Body::Fields ? 1 : 2;
  if (inlineTable) {
    expected = checkedCount(in_.readLong(), name) * (object.body == Object::Body::Hash ? 2 : 1);
    object.fields = graph_.size() + 1;
  } else if (object.body == Object::Body::Counter) {
    object.extra = {Value::number(static_cast<double>(in_.readLong()))};
    if (!object.extra[0].toInteger()) in_.fail("a counter is out of range");
    expected = 0;
  } else if (object.body == Object::Body::Generator) {
    object.extra = {graph_.string(name == timerClass ? "" : in_.readGenerator())};
    expected = 0;
  }
  begin(std::move(object), expected);
  if (inlineTable) graph_.add(Table());
}

void Parser::beginTensor(TensorType type, int version) {
  const int32_t rank = in_.readInt();
  if (rank < 0 || rank > mostDimensions) in_.fail(fmt::format("a tensor has {} dimensions", rank));
  Tensor tensor{.type = type, .version = version, .size = Shape(rank), .stride = Shape(rank)};
  for (int64_t& size : tensor.size) size = in_.readLong();
  for (int64_t& stride : tensor.stride) stride = in_.readLong();
  const int64_t offset = in_.readLong();
  if (offset < 1) in_.fail(fmt::format("a tensor starts at element {} of its storage", offset));
  tensor.offset = offset - 1;
  begin(std::move(tensor), 1);
}

void Parser::begin(Node node, uint64_t expected) {
  const NodeId id = graph_.add(std::move(node));
  deliver(Value::node(id));
  if (expected > 0) stack_.push_back({id, 0, expected});
}

void Parser::deliver(Value value) {
  ++valuesRead_;
  if (stack_.empty()) {
    if (value.isNil() && ++nilRoots_ > mostNilRoots) {
      in_.fail("the file holds only zeros here, as an unfinished download or copy does");
    }
    graph_.roots.push_back(value);
    return;
  }
  Frame& top = stack_.back();
  Node& node = graph_.editNode(top.node);
  Table* table = std::get_if<Table>(&node);
  if (const auto* object = std::get_if<Object>(&node);
      object && object->body == Object::Body::Hash) {
    table = &graph_.edit<Table>(object->fields);
  }
  if (table && top.filled % 2 == 1) {
    if (value.isString() && !firstSwap_ && table->entries.back().key.isNode()) {
      firstSwap_ =
          placed(fmt::format("keys and values have changed places, so {}", damagedOrOwnLayout),
                 in_.offset());
    }
    table->entries.back().value = value;
  } else if (table) {
    if (value.isNil()) in_.fail("a table has a nil key, so the file is damaged or partly zeroed");
    table->entries.push_back({value, {}});
  } else if (auto* tensor = std::get_if<Tensor>(&node)) {
    const Storage* storage = graph_.storage(value.id());
    if (!value.isNil() && (!storage || storage->type != tensor->type)) {
      in_.fail(fmt::format("a {} has {} for its storage", tensor->type.tensorClass(),
                           describeValue(graph_, value)));
    }
    tensor->storage = value.id();
  } else if (auto* function = std::get_if<Function>(&node)) {
    function->upvalues = value;
  } else {
    deliverToObject(top, value);
  }
  ++top.filled;
}

void Parser::deliverToObject(Frame& frame, Value value) {
  auto& object = graph_.edit<Object>(frame.node);
  if (object.body == Object::Body::Vec) {
    graph_.edit<Table>(object.fields)
        .entries.push_back({Value::number(static_cast<double>(frame.filled + 1)), value});
  } else if (frame.filled == (object.body == Object::Body::HeaderAndFields ? 1 : 0)) {
    object.fields = value.id();
  } else if (object.body == Object::Body::FieldsAndList && frame.filled == 1) {
    frame.expected += 2 * checkedCount(value.toInteger().value_or(-1), object.className.text());
  } else {
    object.extra.push_back(value);
  }
}

void Parser::checkView(const Tensor& tensor) const {
  const auto negative = [](int64_t number) { return number < 0; };
  const Storage* storage = graph_.storage(tensor.storage);
  const int64_t available = storage ? storage->count : 0;
  try {
    if (std::none_of(tensor.size.begin(), tensor.size.end(), negative) &&
        std::none_of(tensor.stride.begin(), tensor.stride.end(), negative) &&
        (checkedMultiply(tensor.count(), sizeof(double)) == 0 ||
         checkedAdd(tensor.offset, tensor.span()) <= available)) {
      return;
    }
  } catch (const LimitError&) {
    in_.fail(fmt::format("a {} tensor with strides {} is too large for 64 bits",
                         formatShape(tensor.size), fmt::join(tensor.stride, ",")));
  }
  in_.fail(fmt::format("a {} tensor with strides {} and offset {} lies outside its storage of {}",
                       formatShape(tensor.size), fmt::join(tensor.stride, ","), tensor.offset + 1,
                       plural(available, "element")));
}

std::string Parser::path() const {
  constexpr size_t mostFrames = 96;
  const size_t roots = graph_.roots.size() + (stack_.empty() ? 1 : 0);
  const size_t first = stack_.size() > mostFrames ? stack_.size() - mostFrames : 0;
  std::string path = first > 0 ? "..." : roots > 1 ? fmt::format("[{}]", roots) : "";
  for (size_t i = first; i < stack_.size(); ++i) {
    const Frame& frame = stack_[i];
    const Table* table = graph_.table(frame.node);
    // An outer frame is inside its last value; the innermost waits for its next one.
    const bool atValue = frame.filled % 2 == (i + 1 == stack_.size() ? 1 : 0);
    if (table && atValue && !table->entries.empty()) {
      path = joinPath(path, stepTo(graph_, Slot::ofEntry(frame.node, table->entries.size() - 1)));
    }
  }
  return displayPath(path);
}

}  // namespace wick::t7
