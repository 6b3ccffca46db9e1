#include "engine/graph/value.h"

#include <mutex>
#include <unordered_set>

namespace wick {

Value Value::boxed(uint64_t tag, uint64_t bits) {
  struct Boxes {
    std::mutex mutex;
    std::unordered_set<uint64_t> all;
  };
  // Never destroyed: a worker may still be running when the program ends.
  static Boxes& boxes = *new Boxes;
  const std::scoped_lock lock(boxes.mutex);
  return {tag, std::bit_cast<uint64_t>(&*boxes.all.insert(bits).first)};
}

}  // namespace wick
