#pragma once

#include <memory>
#include <string>

#include "engine/graph/source.h"

namespace wick::pytorch {

/// Inflates the records of one archive as they are read, and never holds one whole. It remembers
/// where the last few reads ended, so reading a record from front to back takes linear time.
class Inflater {
public:
  Inflater();

  /// A read throws FormatError if the stream is damaged or has fewer than `size` bytes.
  Piece inflated(std::string name, Piece stored, uint64_t size);

private:
  class Record;
  struct Cursors;

  std::shared_ptr<Cursors> cursors_;
  uint64_t count_ = 0;
};

}  // namespace wick::pytorch
