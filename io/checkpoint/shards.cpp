#include "io/checkpoint/shards.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/base/text.h"
#include "io/checkpoint/python_formats.h"
#include "io/file/file_source.h"

namespace wick {
namespace {

namespace fs = std::filesystem;

/// Sorted. A folder that cannot be listed has none.
std::vector<std::string> namesIn(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

/// "model-#-of-#.safetensors" for every shard of any way to cut the model up.
std::string patternOf(std::string_view name) {
  std::string pattern;
  for (const char c : name) {
    const bool isDigit = c >= '0' && c <= '9';
    if (!isDigit || !pattern.ends_with('#')) pattern += isDigit ? '#' : c;
  }
  return pattern;
}

class Merger {
public:
  Merger(const FileSource& index, const Progress& progress)
      : index_(index), reading_(progress), bytes_(index.size()) {}

  void add(const std::string& name, std::set<std::string, std::less<>> listed) {
    if (name != fs::path(name).filename() || name.find('\0') != std::string::npos)
      fail(fmt::format("it lists {}, which is not a file beside it", printable(name)));
    const fs::path path = index_.path().parent_path() / name;
    if (std::error_code absent; !fs::exists(path, absent)) {
      return flaw(true, fmt::format("The shard {} is missing, with {} such as {}.", name,
                                    plural(listed.size(), "tensor"), *listed.begin()));
    }
    const auto source = std::make_shared<const FileSource>(path);
    const Shard shard = readShard(reading_, source);
    const Table* dict = dictOf(reading_.graph, shard.root.id());
    if (!dict || (!format_.empty() && shard.format != format_) ||
        reading_.file.kind == PythonFile::Kind::TorchScript)
      fail(fmt::format("its shard {} is not a state_dict like the others", printable(name)));
    format_ = shard.format;
    bytes_ += source->size();
    if (const Object* object = reading_.graph.object(shard.root.id()); object && state_.isNil())
      state_ = object->extra[stateSlot];
    std::vector<std::string> unlisted;
    for (const Entry& entry : dict->entries) {
      if (listed.erase(std::string(entry.key.text())) == 0) {
        unlisted.emplace_back(entry.key.text());
        strays_.push_back(entry);
      } else {
        entries_.push_back(entry);
      }
    }
    if (!unlisted.empty())
      flaw(false, fmt::format("{} holds {} that the index does not put there, such as {}.", name,
                              plural(unlisted.size(), "tensor"), unlisted[0]));
    if (!listed.empty())
      flaw(true, fmt::format("{} lacks {} that the index puts there, such as {}.", name,
                             plural(listed.size(), "tensor"), *listed.begin()));
  }

  void flaw(bool isMissing, const std::string& message) {
    reading_.file.shardFlaws.push_back({isMissing, printable(message)});
  }

  StoredFile finish() {
    if (format_.empty()) fail("none of the shards that it lists is beside it");
    std::unordered_set<Value> keys;
    for (const Entry& entry : entries_) keys.insert(entry.key);
    std::ranges::copy_if(strays_, std::back_inserter(entries_),
                         [&](const Entry& entry) { return keys.insert(entry.key).second; });
    const NodeId root = addOrderedDict(reading_.graph, entries_);
    reading_.graph.edit<Object>(root).extra[stateSlot] = state_;
    const auto missing =
        std::ranges::find(reading_.file.shardFlaws, true, &PythonFile::ShardFlaw::isMissing);
    const std::string warning = missing == reading_.file.shardFlaws.end() ? "" : missing->message;
    return {.path = index_.path(),
            .bytes = bytes_,
            .format = shardedFormat(format_),
            .graph = reading_.finish(Value::node(root)),
            .warning = warning};
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw FormatError(fmt::format("cannot read {}: {}", index_.path().string(), problem), 0);
  }

private:
  const FileSource& index_;
  Reading reading_;
  uint64_t bytes_;
  std::string_view format_;
  Value state_;
  std::vector<Entry> entries_;
  /// In another shard than the index says. They count only where nothing else has their key.
  std::vector<Entry> strays_;
};

}  // namespace

fs::path fileOfFolder(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return path;
  const std::vector<std::string> names = namesIn(path);
  for (const char* ending :
       {".safetensors.index.json", ".index.json", "model.safetensors", "pytorch_model.bin"}) {
    const auto found = std::ranges::find_if(
        names, [&](const std::string& name) { return name.ends_with(ending); });
    if (found != names.end()) return path / *found;
  }
  return path;
}

std::optional<StoredFile> readSharded(const std::shared_ptr<const FileSource>& index,
                                      std::string_view head, const Progress& progress) {
  constexpr uint64_t longestIndex = 50'000'000;
  const size_t start = head.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (start == std::string_view::npos || head[start] != '{' || index->size() > longestIndex)
    return std::nullopt;
  const std::string text = Piece{{index}, index->size()}.text();
  if (text.find("\"weight_map\"") == std::string::npos) return std::nullopt;

  Merger merger(*index, progress);
  const auto json = nlohmann::json::parse(text, nullptr, false);
  const auto map = json.find("weight_map");
  if (map == json.end() || !map->is_object() ||
      !std::ranges::all_of(*map, &nlohmann::json::is_string))
    merger.fail("it is not valid JSON with a weight_map from keys to files");
  std::map<std::string, std::set<std::string, std::less<>>> keysByShard;
  for (const auto& item : map->items())
    keysByShard[item.value().get<std::string>()].insert(item.key());
  std::set<std::string> patterns;
  for (const auto& [name, keys] : keysByShard) {
    merger.add(name, keys);
    if (name.find("-of-") != std::string::npos) patterns.insert(patternOf(name));
  }
  for (const std::string& name : namesIn(index->path().parent_path())) {
    if (patterns.contains(patternOf(name)) && !keysByShard.contains(name))
      merger.flaw(
          false,
          fmt::format("The index does not list {}, which is probably left from an earlier save.",
                      name));
  }
  StoredFile file = merger.finish();
  file.source = index;
  return file;
}

}  // namespace wick
