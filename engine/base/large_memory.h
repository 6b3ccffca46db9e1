#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>
#include <thread>
#include <vector>

// Memory for files of millions of objects, where the kernel's page faults take much of the time.

namespace wick {

/// Asks for large pages where a range that is about to be filled has room for some.
void preferLargePages(void* begin, size_t bytes);

/// Has the kernel clear the pages of a large range on another core, ahead of the thread that fills
/// them. The range must outlive the result.
[[nodiscard]] std::jthread clearAhead(void* begin, size_t bytes);

template <typename Item>
void reserveLarge(std::vector<Item>& items, size_t count) {
  items.reserve(count);
  preferLargePages(items.data(), count * sizeof(Item));
}

/// An array that starts as zero bytes, and takes memory only where it is written. What is left of a
/// file after an edit may be a few of its millions of nodes.
template <typename Item>
class SparseArray {
public:
  SparseArray() = default;
  explicit SparseArray(size_t size)
      : items_(static_cast<Item*>(std::calloc(size + 1, sizeof(Item)))), size_(size) {
    if (!items_) throw std::bad_alloc();
  }

  size_t size() const { return size_; }
  Item& operator[](size_t at) { return items_.get()[at]; }
  const Item& operator[](size_t at) const { return items_.get()[at]; }

  /// Makes it at least this long.
  void grow(size_t size) {
    if (size <= size_) return;
    SparseArray larger(std::max(size, 2 * size_));
    std::copy_n(items_.get(), size_, larger.items_.get());
    *this = std::move(larger);
  }

  /// Says that most of it will be written after all. See clearAhead.
  [[nodiscard]] std::jthread expectDense() {
    preferLargePages(items_.get(), size_ * sizeof(Item));
    return clearAhead(items_.get(), size_ * sizeof(Item));
  }

private:
  struct Free {
    void operator()(Item* items) const { std::free(items); }
  };

  std::unique_ptr<Item, Free> items_;
  size_t size_ = 0;
};

/// Hands out memory that is freed all at once, with the arena. For one thread.
class Arena {
public:
  /// Uninitialised room for `count` items.
  template <typename Item>
  Item* allocate(size_t count) {
    static_assert(alignof(Item) <= alignment && sizeof(Item) % alignment == 0);
    const size_t bytes = count * sizeof(Item);
    if (bytes > left_) grow(bytes);
    left_ -= bytes;
    next_ += bytes;
    return reinterpret_cast<Item*>(next_ - bytes);
  }

private:
  static constexpr size_t alignment = 8;

  void grow(size_t bytes);

  std::vector<std::unique_ptr<std::byte[]>> chunks_;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  /// What may be handed out before `grow` has work to do. The chunk may hold more.
  size_t left_ = 0;
  size_t total_ = 0;
  std::jthread clearing_;
};

}  // namespace wick
