// The format before PyTorch 0.1.10: a tar archive of the storages, the tensors and the pickle.

#include <fmt/format.h>

#include <charconv>

#include "engine/base/text.h"
#include "io/pytorch/pytorch.h"
#include "io/pytorch/storage_ids.h"
#include "io/pytorch/unpickler.h"

namespace wick::pytorch {
namespace {

std::map<std::string, Piece> listMembers(const Piece& content) {
  constexpr uint64_t blockBytes = 512;
  std::map<std::string, Piece> members;
  Input input(content);
  while (input.remaining() >= blockBytes) {
    const std::string header(input.take(blockBytes));
    if (header[0] == '\0') break;
    uint64_t size = 0;
    std::from_chars(&header[124], &header[136], size, 8);
    const std::string name = header.substr(0, std::min<size_t>(header.find('\0'), 100));
    if (size > input.remaining()) {
      throw FormatError(fmt::format("it is cut off: its member {} alone is missing {}",
                                    printable(name), plural(size - input.remaining(), "byte")),
                        content.size);
    }
    members[name] = input.skip(size);
    input.skip(std::min(-size % blockBytes, input.remaining()));
  }
  return members;
}

class TarReader {
public:
  explicit TarReader(Reading& reading)
      : reading_(reading), graph_(reading.graph), calls_(reading) {}

  void readStorages(Input input) {
    for (int64_t left = unpickle(calls_, input).toInteger().value_or(0); left > 0; --left) {
      const std::vector<Value> record = takeRecord(input, unpickle(calls_, input), 3);
      const NodeId id =
          calls_.addStorage(input, record[2], record[1], static_cast<int64_t>(input.takeNumber(8)));
      graph_.edit<Storage>(id).data = input.skip(graph_.storage(id)->bytes()).bytes;
      objects_[record[0]] = id;
    }
    for (const Value view : itemsOf(graph_, unpickle(calls_, input))) {
      const std::vector<Value> record = takeRecord(input, view, 4);
      objects_[record[0]] =
          calls_.addSlice(input, storageAt(input, record[1]), record[2].toInteger().value_or(-1),
                          record[3].toInteger().value_or(-1));
    }
    calls_.fillSlices();
  }

  void readTensors(Input input) {
    constexpr uint64_t mostDimensions = 64;
    for (int64_t left = unpickle(calls_, input).toInteger().value_or(0); left > 0; --left) {
      const std::vector<Value> record = takeRecord(input, unpickle(calls_, input), 3);
      const uint64_t rank = input.takeNumber(8) & UINT32_MAX;
      if (rank > mostDimensions) input.fail("a tensor has more than 64 dimensions");
      Shape size(rank);
      Shape stride(rank);
      for (int64_t& number : size) number = static_cast<int64_t>(input.takeNumber(8));
      for (int64_t& number : stride) number = static_cast<int64_t>(input.takeNumber(8));
      // No sizes meant no elements then.
      if (rank == 0) std::tie(size, stride) = std::pair(Shape{0}, Shape{1});
      const auto offset = static_cast<int64_t>(input.takeNumber(8));
      std::optional<Tensor> view = calls_.viewOf(storageAt(input, record[1]), offset, size, stride);
      if (!view) input.fail("a tensor does not fit its storage");
      objects_[record[0]] = graph_.add(*view);
    }
  }

  Value readPickle(Input input) {
    return unpickle(calls_, input, [&](Value id) {
      if (id.isNode()) return takeClassSource(reading_, input, takeRecord(input, id, 3));
      int64_t key = id.toInteger().value_or(0);
      std::from_chars(id.text().data(), id.text().data() + id.text().size(), key);
      const auto found = objects_.find(Value::integer(key));
      if (found == objects_.end()) input.fail("it refers to a tensor that the archive lacks");
      return Value::node(found->second);
    });
  }

private:
  std::vector<Value> takeRecord(const Input& input, Value tuple, size_t size) const {
    std::vector<Value> record = itemsOf(graph_, tuple);
    if (record.size() != size) input.fail("a record is not as PyTorch wrote them");
    return record;
  }

  NodeId storageAt(const Input& input, Value key) const {
    const auto found = objects_.find(key);
    if (found == objects_.end() || !graph_.storage(found->second))
      input.fail("it refers to a storage that the archive lacks");
    return found->second;
  }

  Reading& reading_;
  Graph& graph_;
  Calls calls_;
  std::unordered_map<Value, NodeId> objects_;
};

}  // namespace

Value readTar(Reading& reading, const Piece& content) {
  std::map<std::string, Piece> members = listMembers(content);
  for (const char* name : {"storages", "tensors", "pickle"}) {
    if (!members.contains(name))
      throw FormatError(
          "it is a tar archive, but not one that early PyTorch wrote: unpack it first", 0);
  }
  reading.noteSpelling("the tar format");
  TarReader reader(reading);
  reader.readStorages(Input(members["storages"]));
  reader.readTensors(Input(members["tensors"]));
  return reader.readPickle(Input(members["pickle"]));
}

}  // namespace wick::pytorch
