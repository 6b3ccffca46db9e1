#include <fmt/format.h>

#include <algorithm>

#include "io/file/file_source.h"
#include "io/t7/identify.h"
#include "io/t7/parser.h"
#include "io/t7/t7.h"

namespace wick {
namespace {

using t7::Content;
using t7::Parser;
using t7::Spelling;

std::string readText(const Content& content, uint64_t size) {
  std::string text(size, '\0');
  content.read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

Content contentOf(std::string_view text) {
  const Bytes owned = ownedBytes(text);
  return {owned, text.size(),
          [owned](uint64_t offset, std::span<std::byte> target) { owned.read(offset, target); }};
}

/// Undoes what an editor or a text-mode copy does: a byte order mark, and CR LF or CR line ends.
Content withUnixLineEnds(const Content& content, Spelling spelling) {
  std::string text(t7::withoutByteOrderMark(readText(content, content.size)));
  if (spelling == Spelling::Ascii) return contentOf(text);
  const bool onlyReturns = text.find('\n') == std::string::npos;
  size_t kept = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = onlyReturns && text[i] == '\r' ? '\n' : text[i];
  }
  return contentOf(std::string_view(text).substr(0, kept));
}

/// Whether every line feed near the start follows a carriage return, as after a copy in text mode.
/// In a sound binary file many do not: a length of 10 is one.
bool hasOnlyWindowsLineEnds(const Content& content) {
  constexpr uint64_t sampleBytes = 1 << 16;
  const std::string sample = readText(content, std::min(content.size, sampleBytes));
  size_t count = 0;
  for (size_t at = sample.find('\n'); at != std::string::npos; at = sample.find('\n', at + 1)) {
    if (at == 0 || sample[at - 1] != '\r') return false;
    ++count;
  }
  return count > 1;
}

/// What a failure may owe to line ends.
std::string_view lineEndNote(const Content& content, Spelling spelling) {
  if (spelling == Spelling::AsciiWithWindowsLineEnds) {
    return ". The file has Windows line ends, which can damage strings and byte storages; the "
           "offset does not count them";
  }
  if (spelling == Spelling::Binary && hasOnlyWindowsLineEnds(content)) {
    return ". It seems to have been copied as text, as by Git's autocrlf or FTP's ASCII mode: get "
           "it again in binary mode";
  }
  return "";
}

/// Takes the first guess under which the whole file is well formed. When none is, the one that got
/// furthest is most likely right about where the damage is. A wrong guess may stumble on for a few
/// values, so a later one must be clearly ahead, or alone have come to the end of the file.
T7File parseAs(const Content& content, const std::vector<T7Format>& formats,
               const Progress& progress) {
  constexpr uint64_t clearLead = 4;
  uint64_t mostValues = 0;
  bool wasCutOff = false;
  std::optional<FormatError> furthest;
  std::optional<T7File> salvaged;
  for (const T7Format format : formats) {
    for (const bool idsRestart : {false, true}) {
      Parser parser(content, {format, idsRestart}, progress);
      try {
        return parser.parse();
      } catch (const FormatError& error) {
        std::optional<T7File> whole = parser.salvage();
        const uint64_t lead = parser.isCutOff() && !wasCutOff ? 0 : whole ? 1 : clearLead;
        if (!furthest || parser.valuesRead() >= mostValues + lead) {
          wasCutOff = parser.isCutOff();
          mostValues = parser.valuesRead();
          furthest = error;
          salvaged = std::move(whole);
        }
      }
      if (!parser.mayRestartIds()) break;
    }
  }
  if (salvaged) return std::move(*salvaged);
  throw FormatError(furthest->what(), furthest->offset());
}

T7File parse(const Content& content, const std::string& name, const Progress& progress) {
  const std::string head = readText(content, std::min<uint64_t>(content.size, t7::headBytes));
  const Spelling spelling = t7::spellingOf(head);
  if (spelling == Spelling::Foreign) {
    throw FormatError(
        fmt::format("{} is not a Torch7 file. It is {}", name, t7::describeForeign(head)), 0);
  }
  try {
    if (spelling == Spelling::Binary) {
      return parseAs(content, {T7Format::Binary, T7Format::Binary32}, progress);
    }
    const bool asWritten = spelling == Spelling::Ascii && t7::withoutByteOrderMark(head) == head;
    return parseAs(asWritten ? content : withUnixLineEnds(content, spelling), {T7Format::Ascii},
                   progress);
  } catch (const FormatError& error) {
    const std::string_view note = lineEndNote(content, spelling);
    throw FormatError(fmt::format("cannot read {} {}{}", name, error.what(), note), error.offset());
  }
}

}  // namespace

T7File readT7(const std::filesystem::path& path, const Progress& progress) {
  return readT7(path, std::make_shared<const FileSource>(path), progress);
}

T7File readT7(const std::filesystem::path& path, const std::shared_ptr<const FileSource>& source,
              const Progress& progress) {
  const Content content{
      {source}, source->size(), [&](uint64_t offset, std::span<std::byte> target) {
        source->readExactly(offset, target);
      }};
  T7File file = parse(content, path.string(), progress);
  if (!file.warning.empty()) file.warning = fmt::format("{}: {}", path.string(), file.warning);
  file.path = path;
  file.bytes = source->size();
  file.source = source;
  return file;
}

T7File readT7FromMemory(std::string_view content) {
  T7File file = parse(contentOf(content), "the data", {});
  file.bytes = content.size();
  return file;
}

}  // namespace wick
