#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

namespace wick {

/// A vector of plain items that takes 13 bytes, and can keep its items in an Arena. A file with
/// time-step clones has millions of small tables.
template <typename Item>
class SlimVector {
public:
  using value_type = Item;

  SlimVector() = default;
  SlimVector(std::initializer_list<Item> items) { append(items); }
  SlimVector(const std::vector<Item>& items) { append(items); }
  SlimVector(const SlimVector& other) { append(other); }
  SlimVector(SlimVector&& other) noexcept { *this = std::move(other); }
  ~SlimVector() { release(); }

  SlimVector& operator=(const SlimVector& other) {
    if (this != &other) *this = SlimVector(other);
    return *this;
  }
  SlimVector& operator=(SlimVector&& other) noexcept {
    if (this == &other) return *this;
    release();
    // Borrowed items are copied, since this vector may outlive their arena.
    if (other.order_ == borrowed) {
      append(other);
      return *this;
    }
    items_ = std::exchange(other.items_, nullptr);
    size_ = std::exchange(other.size_, 0);
    order_ = std::exchange(other.order_, borrowed);
    return *this;
  }

  /// Makes these its items. Their memory must outlive it.
  void borrow(std::span<Item> items) {
    release();
    items_ = items.data();
    size_ = items.size();
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Item* data() { return items_; }
  const Item* data() const { return items_; }
  Item* begin() { return items_; }
  Item* end() { return items_ + size_; }
  const Item* begin() const { return items_; }
  const Item* end() const { return items_ + size_; }
  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() const { return std::reverse_iterator(begin()); }
  Item& operator[](size_t at) { return items_[at]; }
  const Item& operator[](size_t at) const { return items_[at]; }
  const Item& at(size_t at) const {
    if (at >= size_) throw std::out_of_range("a value is missing");
    return items_[at];
  }
  const Item& front() const { return items_[0]; }
  Item& back() { return items_[size_ - 1]; }
  const Item& back() const { return items_[size_ - 1]; }
  std::vector<Item> toVector() const { return {begin(), end()}; }

  void push_back(Item item) { append({&item, 1}); }
  /// `more` must not be part of this vector.
  void append(std::span<const Item> more) {
    if (more.empty()) return;
    reserve(size_ + more.size());
    std::uninitialized_copy(more.begin(), more.end(), end());
    size_ += more.size();
  }
  void reserve(size_t size) {
    if (size <= (order_ == borrowed ? size_ : size_t{1} << order_)) return;
    if (size > INT32_MAX) throw std::length_error("a table has too many entries");
    Item* larger = std::allocator<Item>().allocate(std::bit_ceil(size));
    const uint32_t kept = std::uninitialized_copy(begin(), end(), larger) - larger;
    release();
    items_ = larger;
    size_ = kept;
    order_ = std::bit_width(size - 1);
  }

  void erase(Item* first, Item* last) { size_ = std::copy(last, end(), first) - items_; }
  void erase(Item* item) { erase(item, item + 1); }
  template <typename Test>
  void eraseIf(Test test) {
    erase(std::remove_if(begin(), end(), test), end());
  }

  bool operator==(const SlimVector& other) const { return std::ranges::equal(*this, other); }

private:
  static constexpr uint8_t borrowed = UINT8_MAX;

  void release() {
    if (order_ != borrowed) std::allocator<Item>().deallocate(items_, size_t{1} << order_);
    items_ = nullptr;
    size_ = 0;
    order_ = borrowed;
  }

  Item* items_ = nullptr;
  uint32_t size_ = 0;
  /// It owns room for 2 to this power of items.
  uint8_t order_ = borrowed;
};

}  // namespace wick
