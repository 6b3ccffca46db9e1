#include "io/checkpoint/formats.h"

#include <algorithm>

#include "io/file/file_source.h"
#include "io/t7/t7_format.h"

namespace wick {
namespace {

/// What no format recognises goes to the default one, whose error says what the file is instead.
const Format& formatFor(std::string_view head) {
  const auto found = std::ranges::find_if(
      allFormats(), [&](const FormatPtr& format) { return format->recognises(head); });
  return found == allFormats().end() ? *allFormats().front() : **found;
}

}  // namespace

const std::vector<FormatPtr>& allFormats() {
  static const std::vector<FormatPtr> formats{
      t7Format({T7Format::Binary}), t7Format({T7Format::Binary32}), t7Format({T7Format::Ascii})};
  return formats;
}

FormatPtr findFormat(std::string_view name) {
  const auto found = std::ranges::find(allFormats(), name, &Format::name);
  return found == allFormats().end() ? nullptr : *found;
}

StoredFile readStoredFile(const std::filesystem::path& path, const Progress& progress) {
  auto source = std::make_shared<const FileSource>(path);
  std::string head(std::min<uint64_t>(source->size(), Format::headBytes), '\0');
  source->readExactly(0, std::as_writable_bytes(std::span(head)));
  return formatFor(head).read(path, std::move(source), progress);
}

StoredFile readStoredContent(std::string_view content) {
  return formatFor(content.substr(0, Format::headBytes)).readFromMemory(content);
}

}  // namespace wick
