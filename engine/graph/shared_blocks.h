#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "engine/base/large_memory.h"

namespace wick {

/// A list whose copies share blocks of items until one side changes them. Items never move.
template <typename Item>
class SharedBlocks {
public:
  size_t size() const { return size_; }
  const Item& operator[](size_t at) const { return (*blocks_[at / blockSize])[at % blockSize]; }

  Item& edit(size_t at) {
    std::shared_ptr<Block>& block = blocks_[at / blockSize];
    if (block.use_count() > 1) block = std::make_shared<Block>(*block);
    return (*block)[at % blockSize];
  }

  /// Adds a default item. A block that is taken from `arena` keeps it alive.
  Item& append(const std::shared_ptr<Arena>& arena) {
    if (size_ % blockSize == 0) addBlock(arena);
    return edit(size_++);
  }

  /// Neither has been changed since one was copied from the other.
  bool operator==(const SharedBlocks&) const = default;

private:
  static constexpr size_t blockSize = 512;
  using Block = std::array<Item, blockSize>;

  [[gnu::noinline]] void addBlock(const std::shared_ptr<Arena>& arena) {
    if (!arena) {
      blocks_.push_back(std::make_shared<Block>());
      return;
    }
    blocks_.push_back({std::construct_at(arena->allocate<Block>(1)),
                       [arena](Block* block) { std::destroy_at(block); }});
  }

  std::vector<std::shared_ptr<Block>> blocks_;
  size_t size_ = 0;
};

}  // namespace wick
