#include "io/checkpoint/formats.h"

#include <algorithm>

#include "io/checkpoint/python_formats.h"
#include "io/checkpoint/shards.h"
#include "io/file/file_source.h"
#include "io/t7/t7_format.h"

namespace wick {
namespace {

/// What none of Python's formats recognises goes to the default one, whose error says what the file
/// is instead. Those come first, since the length that starts safetensors may look like anything.
const Format& formatFor(std::string_view head) {
  const auto found = std::ranges::find_if(
      pythonFormats(), [&](const FormatPtr& format) { return format->recognises(head); });
  return found == pythonFormats().end() ? *allFormats().front() : **found;
}

}  // namespace

const std::vector<FormatPtr>& allFormats() {
  static const std::vector<FormatPtr> formats = [] {
    std::vector<FormatPtr> all{t7Format({T7Format::Binary}), t7Format({T7Format::Binary32}),
                               t7Format({T7Format::Ascii})};
    std::ranges::copy_if(pythonFormats(), std::back_inserter(all), [](const FormatPtr& format) {
      return format->savedAs() == format->name();
    });
    return all;
  }();
  return formats;
}

FormatPtr findFormat(std::string_view name) {
  const auto found = std::ranges::find(allFormats(), name, &Format::name);
  return found == allFormats().end() ? nullptr : *found;
}

StoredFile readStoredFile(const std::filesystem::path& path, const Progress& progress) {
  auto source = std::make_shared<const FileSource>(fileOfFolder(path));
  std::string head(std::min<uint64_t>(source->size(), Format::headBytes), '\0');
  source->readExactly(0, std::as_writable_bytes(std::span(head)));
  if (std::optional<StoredFile> sharded = readSharded(source, head, progress))
    return std::move(*sharded);
  return formatFor(head).read(source->path(), source, progress);
}

StoredFile readStoredContent(std::string_view content) {
  return formatFor(content.substr(0, Format::headBytes)).readFromMemory(content);
}

}  // namespace wick
