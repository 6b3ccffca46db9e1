#include "io/t7/t7_format.h"

#include <fmt/format.h>

#include <array>

#include "engine/base/text.h"
#include "io/file/file_source.h"
#include "io/t7/identify.h"
#include "io/t7/narrow_longs.h"
#include "io/t7/read_back.h"

namespace wick {
namespace {

static_assert(t7::headBytes <= Format::headBytes);

StoredFile stored(T7File file) {
  return {std::move(file.path),    file.bytes,
          t7Format(file.encoding), std::move(file.graph),
          std::move(file.source),  std::move(file.warning)};
}

class Torch7Format : public Format {
public:
  explicit Torch7Format(T7Encoding encoding) : encoding_(std::move(encoding)) {}

  std::string_view name() const override { return nameOf(encoding_.format); }

  std::string_view title() const override {
    constexpr std::array<std::string_view, 3> titles{
        "Binary", "Binary with 4-byte longs, for Windows and 32-bit ARM", "ASCII, for any machine"};
    return titles[static_cast<size_t>(encoding_.format)];
  }

  std::string_view extension() const override { return "t7"; }
  Dialect dialect() const override { return Dialect::Lua; }
  bool isText() const override { return encoding_.format == T7Format::Ascii; }

  std::string_view loadingProblem() const override {
    if (encoding_.format != T7Format::Binary32) return "";
    return "The file has 4-byte longs, as Torch7 writes them on Windows and 32-bit ARM. On 64-bit "
           "Linux and macOS, torch.load fails on it or reads empty tensors.";
  }

  bool recognises(std::string_view head) const override {
    return t7::spellingOf(head) != t7::Spelling::Foreign;
  }

  StoredFile read(const std::filesystem::path& path, std::shared_ptr<const FileSource> source,
                  const Progress& progress) const override {
    // This format is tried last, so a file that is foreign to it is so to all.
    const std::string head = Piece{{source}, std::min<uint64_t>(source->size(), headBytes)}.text();
    if (!recognises(head)) {
      throw FormatError(fmt::format("{} is not a Torch7 file or a PyTorch checkpoint. It is {}",
                                    path.string(), t7::describeForeign(head)),
                        0);
    }
    return stored(readT7(path, source, progress));
  }

  StoredFile readFromMemory(std::string_view content) const override {
    return stored(readT7FromMemory(content));
  }

  std::vector<std::string> fit(Graph& graph, const Progress& progress) const override {
    const uint64_t zeroed =
        encoding_.format == T7Format::Binary32 ? narrowLongs(graph, progress) : 0;
    if (zeroed == 0) return {};
    return {fmt::format("Wrote 0 for {} too large for binary32", plural(zeroed, "unused long"))};
  }

  void write(const Graph& graph, const ByteSink& sink, const Progress& progress) const override {
    writeT7(graph, encoding_, sink, progress);
  }

  uint64_t predictBytes(const Graph& graph, const Progress& progress) const override {
    return predictT7Bytes(graph, encoding_, progress);
  }

  std::vector<NodeId> matchCopy(const Graph& written, const StoredFile& copy,
                                const Progress& progress) const override {
    const T7Format spelling = parseT7Format(copy.format->name()).value_or(encoding_.format);
    return matchReadBack(
        written, {.bytes = copy.bytes, .encoding = {spelling}, .graph = copy.graph}, progress);
  }

private:
  T7Encoding encoding_;
};

}  // namespace

FormatPtr t7Format(const T7Encoding& encoding) {
  return std::make_shared<const Torch7Format>(encoding);
}

}  // namespace wick
