#include "io/checkpoint/python_formats.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/model/python/loading.h"
#include "io/file/file_source.h"
#include "io/pytorch/pytorch.h"
#include "io/safetensors/safetensors.h"

namespace wick {
namespace {

struct Row {
  std::string_view name;
  std::string_view title;
  std::string_view extension;
  std::string_view savedAs;
  bool (*recognises)(std::string_view head) = nullptr;
  Value (*read)(Reading&, const Piece&) = nullptr;
  void (*write)(const Graph&, Output&, const Progress&) = nullptr;
};

bool isZip(std::string_view head) {
  return head.starts_with("PK\3\4");
}

bool isPickle(std::string_view head) {
  return head.size() > 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
}

bool isLegacy(std::string_view head) {
  return isPickle(head) && pytorch::startsAsLegacy(head);
}

bool isTar(std::string_view head) {
  constexpr size_t magicOffset = 257;
  // The first member is one of PyTorch's, or the extended header of one.
  return head.size() > magicOffset && head.substr(magicOffset).starts_with("ustar") &&
         (head.starts_with("././@PaxHeader") || head.starts_with("sys_info") ||
          head.starts_with("pickle") || head.starts_with("storages") ||
          head.starts_with("tensors"));
}

// clang-format off
constexpr Row rows[]{
    {"safetensors", "safetensors", "safetensors", "safetensors",
     safetensors::recognises, safetensors::read, safetensors::write},
    {"zip", "Zip, as torch.save writes it", "pt", "zip", isZip, pytorch::readZip, pytorch::writeZip},
    {"legacy", "Legacy, for PyTorch before 1.6", "pth", "legacy",
     isLegacy, pytorch::readLegacy, pytorch::writeLegacy},
    {"pickle", "A plain pickle", "pt", "zip", isPickle, pytorch::readPlainPickle},
    {"tar", "The oldest tar", "pt", "zip", isTar, pytorch::readTar},
    {"torchscript", "TorchScript", "pt", "torchscript"},
    {"sharded-safetensors", "Shards of safetensors", "safetensors", "safetensors"},
    {"sharded-zip", "Shards of zip", "bin", "zip"},
    {"sharded-legacy", "Shards in the legacy format", "bin", "legacy"},
};
// clang-format on

const Row& rowNamed(std::string_view name) {
  const Row* row = std::ranges::find(rows, name, &Row::name);
  if (row == std::end(rows)) throw FormatError(fmt::format("there is no format {}", name), 0);
  return *row;
}

Value readNamed(const Row& row, Reading& reading, const Piece& content, const std::string& name) {
  try {
    return row.read(reading, content);
  } catch (const FormatError& error) {
    throw FormatError(fmt::format("cannot read {}: {}", name, error.what()), error.offset());
  } catch (const LimitError& error) {
    throw FormatError(fmt::format("cannot read {}: {}", name, error.what()), 0);
  }
}

class PythonFormat : public Format {
public:
  /// `original` is the file that was read, which stands for its graph until an edit.
  explicit PythonFormat(const Row& row, std::optional<Piece> original = {})
      : row_(row), original_(std::move(original)) {}

  std::string_view name() const override { return row_.name; }
  std::string_view title() const override { return row_.title; }
  std::string_view extension() const override { return row_.extension; }
  Dialect dialect() const override { return Dialect::Python; }
  std::string_view savedAs() const override { return row_.savedAs; }
  bool isText() const override { return false; }
  std::string_view loadingProblem() const override { return ""; }
  bool recognises(std::string_view head) const override {
    return row_.recognises && row_.recognises(head);
  }

  StoredFile read(const std::filesystem::path& path, std::shared_ptr<const FileSource> source,
                  const Progress& progress) const override {
    StoredFile file = parse({{source}, source->size()}, path.string(), progress);
    file.path = path;
    file.source = std::move(source);
    return file;
  }

  StoredFile readFromMemory(std::string_view content) const override {
    return parse({ownedBytes(content), content.size()}, "the data", {});
  }

  std::vector<std::string> fit(Graph& graph, const Progress&) const override {
    refuseIncomplete(graph);
    std::vector<std::string> notes;
    if (isCopy(graph)) return notes;
    const PythonFile& file = *graph.python;
    if (!file.attachments.empty() && row_.name != "zip") {
      throw RequestError(fmt::format("{} cannot hold {}, which the file has beside its values",
                                     row_.name, printable(file.attachments.begin()->first)));
    }
    if (!file.classSources.empty() && row_.name != "legacy")
      notes.emplace_back(
          "The source text that PyTorch once saved with each class is not in the new file");
    return notes;
  }

  void write(const Graph& graph, const ByteSink& sink, const Progress& progress) const override {
    uint64_t total = 0;
    for (const NodeId id : reachable(graph))
      total += graph.storage(id) ? graph.storage(id)->bytes() : 0;
    Output output(&sink, progress, total);
    put(graph, output, progress);
    output.flush();
  }

  uint64_t predictBytes(const Graph& graph, const Progress& progress) const override {
    Output output(nullptr, progress);
    put(graph, output, progress);
    return output.position();
  }

  std::vector<NodeId> matchCopy(const Graph&, const StoredFile& copy,
                                const Progress&) const override {
    if (copy.format->name() != name()) throw FormatError("it reads as another format", 0);
    return {};
  }

private:
  bool isCopy(const Graph& graph) const { return original_ && graph.python->isAsRead; }

  void put(const Graph& graph, Output& output, const Progress& progress) const {
    if (isCopy(graph)) return output.put(*original_);
    if (!row_.write || graph.python->kind == PythonFile::Kind::TorchScript)
      throw RequestError("Wick does not write TorchScript: export its weights instead");
    row_.write(graph, output, progress);
  }

  StoredFile parse(const Piece& content, const std::string& shown, const Progress& progress) const {
    Reading reading(progress);
    const Value root = readNamed(row_, reading, content, shown);
    const bool isScript = reading.file.kind == PythonFile::Kind::TorchScript;
    return {.bytes = content.size,
            .format = std::make_shared<const PythonFormat>(
                isScript ? rowNamed("torchscript") : row_, content),
            .graph = reading.finish(root)};
  }

  const Row& row_;
  std::optional<Piece> original_;
};

}  // namespace

const std::vector<FormatPtr>& pythonFormats() {
  static const std::vector<FormatPtr> formats = [] {
    std::vector<FormatPtr> readable;
    for (const Row& row : rows) {
      if (row.read) readable.push_back(std::make_shared<const PythonFormat>(row));
    }
    return readable;
  }();
  return formats;
}

FormatPtr shardedFormat(std::string_view shards) {
  return std::make_shared<const PythonFormat>(rowNamed(fmt::format("sharded-{}", shards)));
}

Shard readShard(Reading& reading, const std::shared_ptr<const FileSource>& source) {
  const std::string head =
      Piece{{source}, std::min<uint64_t>(source->size(), Format::headBytes)}.text();
  for (const Row& row : rows) {
    if (row.write && row.recognises(head))
      return {readNamed(row, reading, {{source}, source->size()}, source->path().string()),
              row.name};
  }
  throw FormatError(fmt::format("the shard {} is no checkpoint{}", source->path().string(),
                                head.starts_with("version https://git-lfs")
                                    ? " but a Git LFS pointer: fetch it with `git lfs pull`"
                                    : ""),
                    0);
}

}  // namespace wick
