#include "io/pytorch/unpickler.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "io/format/output.h"
#include "io/pytorch/opcodes.h"

namespace wick::pytorch {
namespace {

constexpr size_t mostNodes = 16'000'000;
constexpr size_t mostOnStack = 4'000'000;
constexpr size_t longestName = 1000;
/// Picklers number what they remember from 0 or 1, without gaps.
constexpr size_t mostMemoGap = 65536;

bool isKnownToWeightsOnly(Op op) {
  using enum Op;
  constexpr Op refused[]{Pop,     PopMark,    Dup,         Bytes4, Bytes1,
                         TextInt, OldString4, OldInstance, Long4};
  return (op < String1 || op == EmptySet) && std::ranges::count(refused, op) == 0;
}

class Unpickler {
public:
  Unpickler(Calls& calls, Input& input, const PersistentLoad& loadPersistent)
      : calls_(calls),
        reading_(calls.reading()),
        graph_(reading_.graph),
        in_(input),
        loadPersistent_(loadPersistent) {}

  Value run() {
    for (size_t count = 1;; ++count) {
      if (count % 65536 == 0) reading_.progress.report("Reading", in_.position(), in_.size());
      if (graph_.size() > mostNodes) in_.fail("it holds more than 16 million objects");
      if (stack_.size() + marks_.size() > mostOnStack)
        in_.fail("more than 4 million values wait for a place");
      const auto op = static_cast<Op>(in_.take(1)[0]);
      if (op == Op::Stop) return pop();
      if (!readScalar(op) && !readContainer(op) && !readCall(op) && !readControl(op)) {
        in_.fail(
            fmt::format("0x{:02x} is no instruction of pickle protocols 2 to 5 that PyTorch writes",
                        static_cast<int>(op)));
      }
      if (!isRefused_ && !isKnownToWeightsOnly(op)) noteRefusal(op);
    }
  }

private:
  void noteRefusal(Op op) {
    isRefused_ = true;
    reading_.noteSpelling(protocol_ > 2          ? fmt::format("pickle protocol {}", protocol_)
                          : op == Op::OldString4 ? "a long string of Python 2"
                          : op == Op::TextInt    ? "a large integer of Python 2"
                          : op == Op::Long4 ? "a very long integer"
                                            : "an instruction of pickle that it does not know");
  }

  bool readScalar(Op op) {
    using Kind = Value::Kind;
    switch (op) {
      case Op::None:
        return push(Value::none());
      case Op::True:
      case Op::False:
        return push(Value::boolean(op == Op::True));
      case Op::Int1:
        return push(Value::integer(in_.takeNumber(1)));
      case Op::Int2:
        return push(Value::integer(in_.takeNumber(2)));
      case Op::Int4:
        return push(Value::integer(static_cast<int32_t>(in_.takeNumber(4))));
      case Op::TextInt:
        return push(parseInteger(in_.takeLine()));
      case Op::Long1:
        return push(integerOf(takeCounted(1)));
      case Op::Long4:
        return push(integerOf(takeCounted(4)));
      case Op::Float:
        return push(Value::number(std::bit_cast<double>(__builtin_bswap64(in_.takeNumber(8)))));
      case Op::String1:
        return pushText(1, Kind::String);
      case Op::String4:
        return pushText(4, Kind::String);
      case Op::String8:
        return pushText(8, Kind::String);
      case Op::OldString1:
        return pushText(1, Kind::OldString);
      case Op::OldString4:
        return pushText(4, Kind::OldString);
      case Op::Bytes1:
        return pushText(1, Kind::Blob);
      case Op::Bytes4:
        return pushText(4, Kind::Blob);
      case Op::Bytes8:
        return pushText(8, Kind::Blob);
      default:
        return false;
    }
  }

  bool readContainer(Op op) {
    using Kind = Table::Kind;
    switch (op) {
      case Op::EmptyDict:
        return push(Value::node(graph_.add(Table{.kind = Kind::Dict})));
      case Op::EmptyList:
        return pushSequence(Kind::List, {});
      case Op::EmptySet:
        return pushSequence(Kind::Set, {});
      case Op::EmptyTuple:
        return push(calls_.emptyTuple());
      case Op::Tuple1:
        return pushSequence(Kind::Tuple, popLast(1));
      case Op::Tuple2:
        return pushSequence(Kind::Tuple, popLast(2));
      case Op::Tuple3:
        return pushSequence(Kind::Tuple, popLast(3));
      case Op::Tuple:
        return pushSequence(Kind::Tuple, popMarked());
      case Op::FrozenSet:
        return pushSequence(Kind::FrozenSet, popMarked());
      case Op::Append:
        return extend(Kind::List, popLast(1));
      case Op::Appends:
        return extend(Kind::List, popMarked());
      case Op::AddItems:
        return extend(Kind::Set, popMarked());
      case Op::SetItem:
        return setItems(popLast(2));
      case Op::SetItems:
        return setItems(popMarked());
      default:
        return false;
    }
  }

  bool readCall(Op op) {
    using Body = Object::Body;
    switch (op) {
      case Op::Global: {
        const std::string module = in_.takeLine();
        return pushGlobal(module, in_.takeLine());
      }
      case Op::StackGlobal: {
        const std::vector<Value> names = popLast(2);
        return pushGlobal(names[0].text(), names[1].text());
      }
      case Op::Reduce:
      case Op::New: {
        const std::vector<Value> parts = popLast(2);
        return push(calls_.make(in_, op == Op::New ? Body::New : Body::Call, parts[0], parts[1]));
      }
      case Op::NewWithKeywords: {
        const Value arguments = tupleOf(popLast(2));
        return push(calls_.make(in_, Body::NewWithKeywords, pop(), arguments));
      }
      case Op::OldInstance: {
        const std::vector<Value> parts = popMarked();
        if (parts.empty()) in_.fail("an instance has no class");
        return push(calls_.make(in_, Body::OldStyleInstance, parts[0],
                                tupleOf(std::span(parts).subspan(1))));
      }
      case Op::ByteArray8: {
        const Value bytes = graph_.string(takeCounted(8), Value::Kind::Blob);
        return push(calls_.make(in_, Body::Call, globalOf(graph_, "builtins", "bytearray"),
                                tupleOf({&bytes, 1})));
      }
      case Op::Build: {
        const Value state = pop();
        calls_.build(in_, top(), state);
        return true;
      }
      case Op::PersistentId:
        if (!loadPersistent_) in_.fail("it refers to a storage where there can be none");
        return push(loadPersistent_(pop()));
      default:
        return false;
    }
  }

  bool readControl(Op op) {
    switch (op) {
      case Op::Protocol:
        protocol_ = static_cast<int>(in_.takeNumber(1));
        if (protocol_ > 5)
          in_.fail(fmt::format("pickle protocol {} is newer than Wick", protocol_));
        reading_.file.protocol = std::max(reading_.file.protocol, protocol_);
        return true;
      case Op::Frame:
        in_.skip(8);
        return true;
      case Op::Mark:
        marks_.push_back(stack_.size());
        return true;
      case Op::Pop:
        stack_.size() > floor() ? popLast(1) : popMarked();
        return true;
      case Op::PopMark:
        popMarked();
        return true;
      case Op::Dup:
        return push(top());
      case Op::Put1:
        return remember(in_.takeNumber(1));
      case Op::Put4:
        return remember(in_.takeNumber(4));
      case Op::Memoize:
        return remember(remembered_);
      case Op::Get1:
        return recall(in_.takeNumber(1));
      case Op::Get4:
        return recall(in_.takeNumber(4));
      default:
        return false;
    }
  }

  std::string_view takeCounted(size_t countBytes) { return in_.take(in_.takeNumber(countBytes)); }

  Value integerOf(std::string_view bytes) const {
    if (bytes.size() > sizeof(int64_t)) return graph_.string(bytes, Value::Kind::BigInteger);
    std::string wide(bytes);
    wide.resize(sizeof(int64_t),
                !bytes.empty() && static_cast<signed char>(bytes.back()) < 0 ? '\xff' : '\0');
    return Value::integer(static_cast<int64_t>(fromLittleEndian(wide)));
  }

  Value parseInteger(const std::string& text) const {
    if (text == "00" || text == "01") return Value::boolean(text == "01");
    int64_t number = 0;
    const auto [stop, status] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (status != std::errc() || stop != text.data() + text.size())
      in_.fail("an integer is misspelt");
    return Value::integer(number);
  }

  // These return true, for "the instruction was read".

  bool push(Value value) {
    stack_.push_back(value);
    return true;
  }

  bool pushText(size_t countBytes, Value::Kind kind) {
    return push(graph_.string(takeCounted(countBytes), kind));
  }

  bool pushSequence(Table::Kind kind, const std::vector<Value>& values) {
    return push(Value::node(addSequence(graph_, kind, values)));
  }

  bool pushGlobal(std::string_view module, std::string_view name) {
    for (const std::string_view part : {module, name}) {
      if (part.empty() || part.size() > longestName || part.find('\n') != part.npos)
        in_.fail("a class or a function has no proper name");
    }
    return push(*reading_.globals.insert(globalOf(graph_, module, name)).first);
  }

  bool extend(Table::Kind kind, const std::vector<Value>& values) {
    auto& entries = calls_.tableToFill(in_, top(), kind).entries;
    for (const Value value : values)
      entries.push_back({Value::integer(std::ssize(entries)), value});
    return true;
  }

  bool setItems(const std::vector<Value>& values) {
    if (values.size() % 2 != 0) in_.fail("a key has no value");
    auto& entries = calls_.tableToFill(in_, top(), Table::Kind::Dict).entries;
    for (size_t i = 0; i < values.size(); i += 2) entries.push_back({values[i], values[i + 1]});
    return true;
  }

  bool remember(uint64_t index) {
    if (index > remembered_ + mostMemoGap)
      in_.fail(fmt::format("it numbers an object {}, far past all others", index));
    if (index >= memo_.size()) memo_.resize(index + 1);
    if (memo_[index].isNil()) ++remembered_;
    memo_[index] = top();
    return true;
  }

  bool recall(uint64_t index) {
    if (index >= memo_.size() || memo_[index].isNil())
      in_.fail("it refers to an object that it never made");
    return push(memo_[index]);
  }

  Value tupleOf(std::span<const Value> values) {
    return Value::node(addSequence(graph_, Table::Kind::Tuple, values));
  }

  size_t floor() const { return marks_.empty() ? 0 : marks_.back(); }

  void require(size_t count) const {
    if (stack_.size() - floor() < count) in_.fail("an instruction lacks its values");
  }

  Value top() const {
    require(1);
    return stack_.back();
  }

  Value pop() {
    const Value value = top();
    stack_.pop_back();
    return value;
  }

  std::vector<Value> popLast(size_t count) {
    require(count);
    std::vector<Value> values(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return values;
  }

  std::vector<Value> popMarked() {
    if (marks_.empty()) in_.fail("an instruction lacks its mark");
    std::vector<Value> values = popLast(stack_.size() - floor());
    marks_.pop_back();
    return values;
  }

  Calls& calls_;
  Reading& reading_;
  Graph& graph_;
  Input& in_;
  const PersistentLoad& loadPersistent_;
  std::vector<Value> stack_;
  std::vector<size_t> marks_;
  std::vector<Value> memo_;
  size_t remembered_ = 0;
  int protocol_ = 0;
  bool isRefused_ = false;
};

}  // namespace

Value unpickle(Calls& calls, Input& input, const PersistentLoad& loadPersistent) {
  return Unpickler(calls, input, loadPersistent).run();
}

}  // namespace wick::pytorch
