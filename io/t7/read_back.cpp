#include "io/t7/read_back.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/graph/path.h"
#include "io/t7/layout.h"

namespace wick {
namespace {

class Matcher {
public:
  Matcher(const Graph& written, const T7File& copy, const Progress& progress)
      : written_(written),
        copy_(copy.graph),
        format_(copy.encoding.format),
        total_(copy.bytes),
        progress_(progress),
        origins_(copy.graph.size(), noNode),
        matched_(written.size()) {}

  std::vector<NodeId> match() {
    matchSlots(noNode, noNode);
    while (!pending_.empty()) {
      const NodeId id = pending_.back();
      pending_.pop_back();
      if (id % 4096 == 0) progress_.throwIfCancelled();
      const bool same = written_.visit(origins_[id], [&]<typename Kind>(const Kind& node) {
        const Kind* copy = copy_.find<Kind>(id);
        return copy && isSame(node, *copy);
      });
      if (!same) fail(Value::node(origins_[id]));
      if (!isGenerator(origins_[id])) matchSlots(origins_[id], id);
    }
    return std::move(origins_);
  }

private:
  bool isGenerator(NodeId original) const {
    const Object* object = written_.object(original);
    return object && object->body == Object::Body::Generator;
  }

  void matchSlots(NodeId original, NodeId id) {
    const uint32_t count = slotCount(written_, original);
    if (count != slotCount(copy_, id)) fail(Value::node(original));
    for (uint32_t index = count; index-- > 0;) {
      const Value value = valueAt(written_, {original, index});
      if (!matchValue(value, valueAt(copy_, {id, index}))) fail(value);
    }
  }

  bool matchValue(Value a, Value b) {
    if (a.kind() != b.kind()) return false;
    if (a.isString()) return a.text() == b.text();
    if (a.isNumber() && format_ == T7Format::Ascii && std::isnan(*a.toNumber())) {
      return std::isnan(*b.toNumber());
    }
    if (!a.isNode()) return a == b;
    if (origins_[b.id()] != noNode) return origins_[b.id()] == a.id();
    // A function without an id is written anew wherever it stands.
    if (matched_[a.id()] && t7::tagOf(written_, a.id()) != t7::plainFunctionTag) return false;
    matched_[a.id()] = true;
    origins_[b.id()] = a.id();
    pending_.push_back(b.id());
    return true;
  }

  static bool isSame(const Table&, const Table&) { return true; }

  static bool isSame(const Function& a, const Function& b) {
    return a.tag == b.tag && a.bytecode.text() == b.bytecode.text();
  }

  static bool isSame(const Tensor& a, const Tensor& b) {
    return a.type == b.type && a.version == b.version && a.offset == b.offset && a.size == b.size &&
           a.stride == b.stride;
  }

  bool isSame(const Object& a, const Object& b) const {
    if (a.className.text() != b.className.text() || a.version != b.version || a.body != b.body)
      return false;
    return a.body != Object::Body::Generator ||
           t7::generatorFor(format_, a.extra[0].text()) == b.extra[0].text();
  }

  bool isSame(const Storage& a, const Storage& b) {
    constexpr uint64_t blockBytes = 256 << 10;
    if (a.type != b.type || a.version != b.version || a.count != b.count) return false;
    for (uint64_t at = 0; at < a.bytes(); at += blockBytes) {
      const size_t size = std::min(blockBytes, a.bytes() - at);
      if (left_.size() < size) {
        left_.resize(size);
        right_.resize(size);
      }
      a.data.read(at, std::span(left_).first(size));
      b.data.read(at, std::span(right_).first(size));
      if (std::memcmp(left_.data(), right_.data(), size) != 0 &&
          !differOnlyInNans(a.type.scalar, size)) {
        return false;
      }
      progress_.report("Reading back", done_ += size, total_);
    }
    return true;
  }

  bool differOnlyInNans(Scalar scalar, size_t size) const {
    if (format_ != T7Format::Ascii) return false;
    const size_t width = widthOf(scalar);
    for (size_t at = 0; at < size; at += width) {
      if (std::memcmp(&left_[at], &right_[at], width) == 0) continue;
      double a = 0;
      double b = 0;
      convertElements(scalar, &left_[at], Scalar::Double, &a, 1);
      convertElements(scalar, &right_[at], Scalar::Double, &b, 1);
      if (!std::isnan(a) || !std::isnan(b)) return false;
    }
    return true;
  }

  [[noreturn]] void fail(Value value) const {
    throw FormatError("the copy differs at a value that was " + describeValue(written_, value), 0);
  }

  const Graph& written_;
  const Graph& copy_;
  T7Format format_;
  uint64_t total_;
  const Progress& progress_;
  std::vector<NodeId> origins_;
  std::vector<bool> matched_;
  std::vector<NodeId> pending_;
  std::vector<std::byte> left_;
  std::vector<std::byte> right_;
  uint64_t done_ = 0;
};

}  // namespace

std::vector<NodeId> matchReadBack(const Graph& written, const T7File& copy,
                                  const Progress& progress) {
  return Matcher(written, copy, progress).match();
}

}  // namespace wick
