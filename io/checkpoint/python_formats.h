#pragma once

#include "io/format/format.h"
#include "io/format/reading.h"

namespace wick {

/// The formats of PyTorch's files, in the order in which to try them on a file's first bytes.
const std::vector<FormatPtr>& pythonFormats();

/// The format of a sharded model whose shards have the format called `shards`.
FormatPtr shardedFormat(std::string_view shards);

struct Shard {
  Value root;
  std::string_view format;
};

/// Reads one more file into a graph, in whichever of these formats it has. Throws FormatError.
Shard readShard(Reading& reading, const std::shared_ptr<const FileSource>& source);

}  // namespace wick
