#include "io/t7/identify.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "engine/base/text.h"

namespace wick::t7 {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view magic;
  std::string_view description;
  size_t offset = 0;
};

constexpr std::string_view pickle =
    "a Python pickle, as PyTorch's torch.save writes: open it with PyTorch";
constexpr std::string_view utf16 =
    "UTF-16 text: if it is an ASCII model that an editor saved, get the original";
constexpr std::string_view bigEndian = "from a big-endian machine, which Wick does not read";

constexpr std::array signatures{
    Signature{"\x80\x02", pickle},
    Signature{"\x80\x03", pickle},
    Signature{"\x80\x04", pickle},
    Signature{"\x80\x05", pickle},
    Signature{"PK\x03\x04",
              "a zip archive, as PyTorch's torch.save writes: open it with PyTorch, or unpack it"},
    Signature{"version https://git-lfs", "a Git LFS pointer: fetch the model with `git lfs pull`"},
    Signature{"/annex/objects/", "a git-annex pointer: fetch the model with `git annex get`"},
    Signature{"\x1f\x8b", "compressed with gzip: unpack it first"},
    Signature{"BZh", "compressed with bzip2: unpack it first"},
    Signature{"\xfd\x37zXZ", "compressed with xz: unpack it first"},
    Signature{"\x28\xb5\x2f\xfd", "compressed with zstd: unpack it first"},
    Signature{"7z\xbc\xaf", "a 7-Zip archive: unpack it first"},
    Signature{"Rar!", "a RAR archive: unpack it first"},
    Signature{"ustar", "a tar archive: unpack it first", 257},
    Signature{"\x89HDF", "an HDF5 file"},
    Signature{"\x93NUMPY", "a NumPy array"},
    Signature{"\0\0\0{\""sv, "a safetensors file", 5},
    Signature{"MATLAB", "a MATLAB file"},
    Signature{"\x89PNG", "a PNG image"},
    Signature{"\xff\xd8\xff", "a JPEG image"},
    Signature{"%PDF", "a PDF document"},
    Signature{"\x1bL", "compiled Lua code"},
    Signature{"\xff\xfe", utf16},
    Signature{"\xfe\xff", utf16},
    Signature{"\0\0\0\x03"sv, bigEndian},
    Signature{"\0\0\0\x04"sv, bigEndian},
};

bool isText(std::string_view head) {
  return std::none_of(head.begin(), head.end(), [](unsigned char c) {
    return c < ' ' && c != '\n' && c != '\r' && c != '\t';
  });
}

bool isHtml(std::string_view head) {
  std::string lower(head);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  constexpr std::array tags{"<!doctype html", "<html", "<head", "<body", "<?xml"};
  return std::any_of(tags.begin(), tags.end(),
                     [&](const char* tag) { return lower.find(tag) != std::string::npos; });
}

}  // namespace

std::string_view withoutByteOrderMark(std::string_view head) {
  return head.starts_with("\xef\xbb\xbf") ? head.substr(3) : head;
}

Spelling spellingOf(std::string_view head) {
  if (head.size() >= 4 && static_cast<unsigned char>(head[0]) <= 8 &&
      head.substr(1, 3) == "\0\0\0"sv) {
    return Spelling::Binary;
  }
  head = withoutByteOrderMark(head);
  head.remove_prefix(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
  if (head.empty() || head[0] < '0' || head[0] > '8') return Spelling::Foreign;
  head.remove_prefix(std::min(head.find_first_not_of(" \t", 1), head.size()));
  if (head.starts_with('\n')) return Spelling::Ascii;
  return head.starts_with('\r') ? Spelling::AsciiWithWindowsLineEnds : Spelling::Foreign;
}

std::string describeForeign(std::string_view head) {
  if (head.empty()) return "empty: a download or a save may have failed";
  for (const Signature& signature : signatures) {
    if (head.substr(std::min(signature.offset, head.size())).starts_with(signature.magic)) {
      return std::string(signature.description);
    }
  }
  if (isText(head)) {
    if (isHtml(head)) return "an HTML or XML page, probably a failed download: download it again";
    constexpr size_t shown = 60;
    return fmt::format("text that starts \"{}\"",
                       printable(head.substr(0, std::min(shown, head.find_first_of("\r\n")))));
  }
  if (head.size() > 2 && head[0] == '\x08' && head[2] == '\x12') return "probably an ONNX model";
  std::string bytes;
  for (unsigned char c : head.substr(0, 8)) bytes += fmt::format(" {:02x}", c);
  return fmt::format("of an unknown kind that starts with the bytes{}", bytes);
}

}  // namespace wick::t7
