// Five pickles, and then each storage after its number of elements.

#include <fmt/format.h>

#include "engine/base/text.h"
#include "io/pytorch/pickler.h"
#include "io/pytorch/pytorch.h"
#include "io/pytorch/storage_ids.h"
#include "io/pytorch/unpickler.h"

namespace wick::pytorch {
namespace {

constexpr std::string_view magicNumber = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
constexpr int64_t version = 1001;

[[noreturn]] void failCut(Reading& reading, Value root, const Input& input,
                          const std::map<std::string, NodeId, std::less<>>& unread, bool isExact) {
  uint64_t needed = 0;
  std::unordered_set<NodeId> lost;
  for (const auto& [key, storage] : unread) {
    needed += sizeof(int64_t) + reading.graph.storage(storage)->bytes();
    lost.insert(storage);
  }
  reading.failCut(
      root,
      isExact ? plural(needed - input.remaining(), "byte") : "more than " + plural(needed, "byte"),
      [&](const Tensor& tensor) { return !lost.contains(tensor.storage); });
}

}  // namespace

Value readLegacy(Reading& reading, const Piece& content) {
  Graph& graph = reading.graph;
  Calls calls(reading);
  Input input(content);
  if (unpickle(calls, input).bytes() != magicNumber ||
      unpickle(calls, input) != Value::integer(version))
    input.fail("it lacks the numbers that torch.save starts with");
  unpickle(calls, input);  // about the machine, whose byte order the data does not follow
  StorageIds ids(calls, input);
  const Value root = unpickle(calls, input, std::ref(ids));
  std::vector<Value> keys;
  try {
    keys = itemsOf(graph, unpickle(calls, input));
  } catch (const CutOff&) {
    failCut(reading, root, input, ids.storages, false);
  }
  for (const Value key : keys) {
    const auto found = ids.storages.find(key.text());
    if (found == ids.storages.end())
      input.fail("it lists a storage that nothing uses, or one twice");
    Storage& storage = graph.edit<Storage>(found->second);
    if (input.remaining() < sizeof(int64_t) + storage.bytes())
      failCut(reading, root, input, ids.storages, true);
    const uint64_t count = fromLittleEndian(input.skip(sizeof(int64_t)).text());
    if (count != (storage.isUntyped ? storage.bytes() : static_cast<uint64_t>(storage.count))) {
      throw FormatError(
          fmt::format("the storage at byte {} has {} elements, and its tensors expect {}",
                      input.position(), count, storage.count),
          input.position());
    }
    storage.data = input.skip(storage.bytes()).bytes;
    ids.storages.erase(found);
  }
  if (!ids.storages.empty()) input.fail("it has no data for a storage");
  calls.fillSlices();
  return root;
}

bool startsAsLegacy(std::string_view head) {
  // A frame may come between the protocol and the number.
  return head.substr(0, 24).find(magicNumber) != std::string_view::npos;
}

Value readPlainPickle(Reading& reading, const Piece& content) {
  reading.noteSpelling("a pickle that torch.save did not write");
  Calls calls(reading);
  calls.readEmbedded = [&](const Piece& embedded) { return readLegacy(reading, embedded); };
  Input input(content);
  const Value root = unpickle(calls, input);
  if (input.remaining() > 0)
    input.fail("more follows the first value, as torch.save would not write it");
  return root;
}

void writeLegacy(const Graph& graph, Output& output, const Progress& progress) {
  const Pickle main = pickle(graph, true, progress);
  Graph side;
  editPythonFile(side).protocol = graph.python->protocol;
  const auto putPickle = [&](Value value) {
    side.roots = {value};
    output.put(pickle(side, true).bytes);
  };
  const auto dict = [&](const std::vector<Entry>& entries) {
    return Value::node(side.add(Table{entries, Table::Kind::Dict}));
  };
  putPickle(side.string(magicNumber, Value::Kind::BigInteger));
  putPickle(Value::integer(version));
  putPickle(dict({{side.string("protocol_version"), Value::integer(version)},
                  {side.string("little_endian"), Value::boolean(true)},
                  {side.string("type_sizes"), dict({{side.string("short"), Value::integer(2)},
                                                    {side.string("int"), Value::integer(4)},
                                                    {side.string("long"), Value::integer(4)}})}}));
  output.put(main.bytes);
  std::vector<Value> keys;
  while (keys.size() < main.storages.size())
    keys.push_back(side.string(std::to_string(keys.size())));
  putPickle(Value::node(addSequence(side, Table::Kind::List, keys)));
  for (const NodeId id : main.storages) {
    const Storage& storage = *graph.storage(id);
    output.put(littleEndian(storage.count, sizeof(int64_t)));
    output.put({storage.data, storage.bytes()});
  }
}

}  // namespace wick::pytorch
