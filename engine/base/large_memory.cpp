#include "engine/base/large_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace wick {
namespace {

constexpr size_t largePage = 2 << 20;

}  // namespace

void preferLargePages(void* begin, size_t bytes) {
  // A large page is resident as a whole, which would add much to the memory of a small file.
  if (bytes < 4 * largePage || !std::align(largePage, largePage, begin, bytes)) return;
  ::madvise(begin, bytes / largePage * largePage, MADV_HUGEPAGE);
}

std::jthread clearAhead(void* begin, size_t bytes) {
  constexpr size_t page = 64 << 10;
  if (bytes < largePage || !std::align(page, page, begin, bytes)) return {};
  return std::jthread([start = static_cast<std::byte*>(begin), size = bytes / page * page] {
    // In steps, since no other thread can map memory during one. A kernel before 5.14 refuses, and
    // then clears each page when it is first written.
    for (size_t done = 0; done < size; done += largePage)
      ::madvise(start + done, std::min(largePage, size - done), MADV_POPULATE_WRITE);
  });
}

void Arena::grow(size_t bytes) {
  constexpr size_t leastChunk = 128 << 10;
  constexpr size_t mostChunk = 128 << 20;
  if (std::cmp_greater(bytes, end_ - next_)) {
    const size_t size = std::max(bytes, std::clamp(total_, leastChunk, mostChunk));
    next_ = chunks_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(size)).get();
    end_ = next_ + size;
    total_ += size;
    preferLargePages(next_, size);
  }
  const size_t room = end_ - next_;
  left_ = std::min(room, std::max(bytes, largePage));
  clearing_ = clearAhead(next_ + left_, std::min(room - left_, largePage));
}

}  // namespace wick
