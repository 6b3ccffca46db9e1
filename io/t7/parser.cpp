#include "io/t7/parser.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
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

int parseVersion(std::string_view text) {
  if (!text.starts_with("V ")) return unversioned;
  int version = 0;
  const char* end = text.data() + text.size();
  const auto [stop, status] = std::from_chars(text.data() + 2, end, version);
  return status != std::errc() || stop != end || version < 0 ? unversioned : version;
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

FormatError Parser::placed(std::string_view cause, uint64_t offset) {
  showOpenEntries();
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
  do {
    parseValue();
    while (!stack_.empty() && stack_.back().filled == stack_.back().expected) {
      const Frame& whole = stack_.back();
      if (whole.kind == NodeKind::Tensor) checkView(*static_cast<Tensor*>(whole.content));
      if (whole.entries)
        static_cast<Table*>(whole.content)->entries.borrow({whole.entries, whole.expected / 2});
      stack_.pop_back();
    }
  } while (!stack_.empty());
}

[[gnu::always_inline]] inline void Parser::parseValue() {
  const int32_t tag = in_.readInt();
  if (tag == tableTag) return parseIdentified(tableTag);
  if (!stack_.empty() && stack_.back().kind == NodeKind::Object) expectTableBody();
  if (tag == objectTag) return parseIdentified(objectTag);
  if (tag == stringTag) return deliver(words_.find(in_.readString()).value);
  if (tag == numberTag) return deliver(Value::number(in_.readDouble()));
  parseRareValue(tag);
}

void Parser::parseRareValue(int32_t tag) {
  switch (tag) {
    case nilTag:
      return deliver({});
    case booleanTag: {
      const int32_t truth = in_.readInt();
      if (truth != 0 && truth != 1) fail("a boolean has the value {}", truth);
      return deliver(Value::boolean(truth == 1));
    }
    case plainFunctionTag:
      return beginFunction(tag);
    case legacyFunctionTag:
    case functionTag:
      return parseIdentified(tag);
    default:
      fail("{} is not the tag of any value, so {}", tag, damagedOrOwnLayout);
  }
}

void Parser::expectTableBody() const {
  const Frame& top = stack_.back();
  const Object* object = graph_.object(top.node);
  if (object->fields != noNode) return;
  if (object->body == Object::Body::HeaderAndFields && top.filled == 0) return;
  in_.fail(
      fmt::format("{} has no table of fields: the class writes a layout of its own, which "
                  "Wick does not know, or the file is damaged",
                  printable(object->className.text())));
}

[[gnu::always_inline]] inline void Parser::parseIdentified(int32_t tag) {
  const int32_t id = in_.readInt();
  if (id == inOrder_ + 1 && std::cmp_equal(inOrder_, graph_.size()) && fileIds_.empty()) {
    ++inOrder_;
  } else if (deliverKnown(tag, id)) {
    return;
  }
  if (tag == tableTag) {
    beginTable();
  } else if (tag == objectTag) {
    beginObject();
  } else {
    beginFunction(tag);
  }
}

bool Parser::deliverKnown(int32_t tag, int32_t id) {
  if (stack_.empty() && id == 1 && nodeWithId(id) != noNode) {
    mayRestartIds_ = true;
    if (guess_.idsRestart) {
      remember(0, noNode);
      inOrder_ = 0;
      numbered_.clear();
      irregular_.clear();
    }
  }
  if (const NodeId known = nodeWithId(id); known != noNode) {
    if (tagOf(graph_, known) != tag) fail("the id {} names two different objects", id);
    deliver(Value::node(known));
    return true;
  }
  remember(id, graph_.size());
  return false;
}

inline NodeId Parser::nodeWithId(int32_t id) const {
  if (id >= 1 && id <= inOrder_) return id - 1;
  if (id >= 1 && id - inOrder_ <= std::ssize(numbered_)) return numbered_[id - inOrder_ - 1];
  if (irregular_.empty()) return noNode;
  const auto found = irregular_.find(id);
  return found == irregular_.end() ? noNode : found->second;
}

void Parser::remember(int32_t id, NodeId node) {
  const bool regular = id == inOrder_ + std::ssize(numbered_) + 1;
  if (!regular && fileIds_.empty()) {
    fileIds_.resize(graph_.size() + 1);
    for (int32_t known = 1; known <= inOrder_ + std::ssize(numbered_); ++known)
      fileIds_[nodeWithId(known)] = known;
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
  if (count < 0 || std::cmp_greater(count, in_.remaining())) failCount(count, what);
  return count;
}

void Parser::failCount(int64_t count, std::string_view what) const {
  if (count < 0) fail("{} has {} entries", what, count);
  in_.failShort(fmt::format("{} declares {}", what, plural(count, "entry", "entries")));
}

void Parser::beginTable() {
  const uint64_t count = checkedCount(in_.readInt(), "a table");
  const bool isReserved = count > 0 && count <= entryBudget_;
  if (isReserved) entryBudget_ -= count;
  begin(&graph_.append<Table>(arena_), 2 * count,
        isReserved ? arena_->allocate<Entry>(count) : nullptr);
}

void Parser::beginFunction(int32_t tag) {
  const Value bytecode = graph_.string(in_.readString());
  begin(&(graph_.append<Function>(arena_) = {.tag = tag, .bytecode = bytecode}), 1);
}

void Parser::beginObject() {
  std::string_view name = in_.readString();
  const int version = name == "V 1" ? 1 : parseVersion(name);
  if (version != unversioned) name = in_.readString();
  if (name.empty()) fail("an object has no class");
  const Word& word = words_.find(name);
  if (!word.tensor && !word.storage) return beginInstance(word, version);
  if (version > INT8_MAX) fail("Torch7 has no {} of version {}", name, version);
  if (word.tensor) return beginTensor(*word.tensor, static_cast<int8_t>(version));
  const int64_t count = in_.readLong();
  Bytes data = in_.readElements(word.storage->scalar, count);
  auto& storage = graph_.append<Storage>(arena_);
  storage.type = *word.storage;
  storage.version = static_cast<int8_t>(version);
  storage.count = count;
  storage.data = std::move(data);
  begin(&storage, 0);
}

void Parser::beginInstance(const Word& word, int version) {
  auto& object = graph_.append<Object>(arena_);
  object.className = word.value;
  object.version = version;
  if (!word.hasOwnBody) return begin(&object, 1);

  const std::string_view name = word.value.text();
  object.body = bodyOf(name, version);
  const bool inlineTable = object.body == Object::Body::Hash || object.body == Object::Body::Vec;
  uint64_t expected = object.body == Object::Body::Fields ? 1 : 2;
  if (inlineTable) {
    expected = checkedCount(in_.readLong(), name) * (object.body == Object::Body::Hash ? 2 : 1);
    object.fields = graph_.size();
  } else if (object.body == Object::Body::Counter) {
    object.extra = {Value::number(static_cast<double>(in_.readLong()))};
    if (!object.extra[0].toInteger()) fail("a counter is out of range");
    expected = 0;
  } else if (object.body == Object::Body::Generator) {
    object.extra = {graph_.string(name == timerClass ? "" : in_.readGenerator())};
    expected = 0;
  }
  begin(&object, expected);
  if (inlineTable) graph_.append<Table>(arena_);
}

inline void Parser::beginTensor(TensorType type, int8_t version) {
  const int32_t rank = in_.readInt();
  if (rank < 0 || rank > mostDimensions) fail("a tensor has {} dimensions", rank);
  std::array<int64_t, 2 * mostDimensions + 1> numbers;
  in_.readLongs(std::span(numbers).first(2 * rank + 1));
  const int64_t offset = numbers[2 * rank];
  if (offset < 1) fail("a tensor starts at element {} of its storage", offset);
  auto& tensor = graph_.append<Tensor>(arena_);
  tensor.type = type;
  tensor.version = version;
  tensor.offset = offset - 1;
  tensor.size = SharedShape(std::span<const int64_t>(numbers).first(rank));
  tensor.stride = SharedShape(std::span<const int64_t>(numbers).subspan(rank, rank));
  begin(&tensor, 1);
}

[[gnu::always_inline]] inline void Parser::begin(void* content, uint64_t expected, Entry* entries) {
  const NodeId id = graph_.size() - 1;
  deliver(Value::node(id));
  if (expected > 0) stack_.push_back({id, graph_.kindOf(id), content, entries, 0, expected});
}

[[gnu::always_inline]] inline void Parser::deliver(Value value) {
  ++valuesRead_;
  if (stack_.empty()) return deliverToRoots(value);
  Frame& top = stack_.back();
  if (top.entries) {
    deliverToEntry(top.entries[top.filled / 2], top.filled % 2 == 1, value);
  } else if (top.kind == NodeKind::Tensor) {
    deliverToTensor(*static_cast<Tensor*>(top.content), value);
  } else {
    deliverToOther(top, value);
  }
  ++top.filled;
}

void Parser::deliverToOther(Frame& frame, Value value) {
  if (frame.kind == NodeKind::Object) {
    deliverToObject(frame, value);
  } else if (frame.kind == NodeKind::Table) {
    deliverToTable(*static_cast<Table*>(frame.content), frame.filled % 2 == 1, value);
  } else {
    static_cast<Function*>(frame.content)->upvalues = value;
  }
}

void Parser::deliverToRoots(Value value) {
  if (value.isNil() && ++nilRoots_ > mostNilRoots) {
    in_.fail("the file holds only zeros here, as an unfinished download or copy does");
  }
  graph_.roots.push_back(value);
}

inline void Parser::deliverToEntry(Entry& entry, bool isValue, Value value) {
  if (!isValue) {
    if (value.isNil()) fail("a table has a nil key, so the file is damaged or partly zeroed");
    std::construct_at(&entry, Entry{value, {}});
    return;
  }
  if (entry.key.isNode() && value.isString() && !firstSwap_) noteSwap();
  entry.value = value;
}

void Parser::noteSwap() {
  firstSwap_ = placed(fmt::format("keys and values have changed places, so {}", damagedOrOwnLayout),
                      in_.offset());
}

void Parser::deliverToTable(Table& table, bool isValue, Value value) {
  if (!isValue) table.entries.push_back({});
  deliverToEntry(table.entries.back(), isValue, value);
}

inline void Parser::deliverToTensor(Tensor& tensor, Value value) {
  const Storage* storage = graph_.storage(value.id());
  if (!value.isNil() && (!storage || storage->type != tensor.type)) failStorage(tensor, value);
  tensor.storage = value.id();
}

void Parser::failStorage(const Tensor& tensor, Value storage) const {
  fail("a {} has {} for its storage", tensor.type.tensorClass(), describeValue(graph_, storage));
}

void Parser::deliverToObject(Frame& frame, Value value) {
  auto& object = *static_cast<Object*>(frame.content);
  if (object.body == Object::Body::Hash) {
    deliverToTable(graph_.edit<Table>(object.fields), frame.filled % 2 == 1, value);
  } else if (object.body == Object::Body::Vec) {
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

/// Most tensors have a layout that was met before, and whose span is known.
inline void Parser::checkView(const Tensor& tensor) {
  const Storage* storage = graph_.storage(tensor.storage);
  const int64_t available = storage ? storage->count : 0;
  Checked& recent = checked_[tensor.size.hash() % checked_.size()];
  if (recent.size == tensor.size && recent.stride == tensor.stride &&
      tensor.offset <= available - recent.span)
    return;
  checkNewView(tensor, available);
  recent = {tensor.size, tensor.stride, tensor.span()};
}

void Parser::checkNewView(const Tensor& tensor, int64_t available) const {
  const auto negative = [](int64_t number) { return number < 0; };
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

void Parser::showOpenEntries() {
  for (const Frame& frame : stack_) {
    if (frame.entries)
      static_cast<Table*>(frame.content)->entries.borrow({frame.entries, (frame.filled + 1) / 2});
  }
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
