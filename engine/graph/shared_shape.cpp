#include "engine/graph/shared_shape.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "engine/base/error.h"

namespace wick {
namespace {

uint64_t hashOf(std::span<const int64_t> extents) {
  uint64_t hash = extents.size();
  for (const int64_t extent : extents) {
    hash = (hash ^ static_cast<uint64_t>(extent)) * 0x9e3779b97f4a7c15U;
    hash ^= hash >> 32U;
  }
  return hash;
}

}  // namespace

const Shape SharedShape::none;
std::array<Shape*, 1U << 16U> SharedShape::pages;

SharedShape::SharedShape(std::span<const int64_t> extents) {
  if (extents.empty()) return;
  thread_local std::array<SharedShape, 256> recent;
  SharedShape& guess = recent[hashOf(extents) % recent.size()];
  // With a predicate this is a short loop, and not a call of memcmp.
  if (!std::ranges::equal(guess.get(), extents, [](int64_t a, int64_t b) { return a == b; }))
    guess.number_ = numberOf(extents);
  number_ = guess.number_;
}

uint32_t SharedShape::numberOf(std::span<const int64_t> extents) {
  struct Numbers {
    std::mutex mutex;
    std::unordered_multimap<uint64_t, uint32_t> byHash;
  };
  // Never destroyed, like the pages: a worker may still be running when the program ends.
  static Numbers& numbers = *new Numbers;

  const std::scoped_lock lock(numbers.mutex);
  const uint64_t hash = hashOf(extents);
  for (auto [known, end] = numbers.byHash.equal_range(hash); known != end; ++known) {
    const uint32_t number = known->second;
    if (std::ranges::equal(pages[number / pageSize][number % pageSize], extents)) return number;
  }
  const size_t number = numbers.byHash.size() + 1;
  if (number / pageSize == pages.size()) throw LimitError("there are too many different shapes");
  Shape*& page = pages[number / pageSize];
  if (!page) page = new Shape[pageSize];
  page[number % pageSize].assign(extents.begin(), extents.end());
  numbers.byHash.emplace(hash, number);
  return number;
}

}  // namespace wick
