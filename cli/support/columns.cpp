#include "cli/support/columns.h"

#include <algorithm>

#include "cli/support/terminal.h"

namespace wick::cli {
namespace {

/// Characters, not bytes.
size_t widthOf(std::string_view text) {
  return std::count_if(text.begin(), text.end(),
                       [](unsigned char c) { return (c & 0xC0U) != 0x80; });
}

}  // namespace

void printColumns(const std::vector<Cells>& rows, std::string_view alignment,
                  std::string_view indent) {
  constexpr size_t widest = 80;
  std::vector<size_t> widths(alignment.size());
  for (const Cells& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(widthOf(row[i]), widest));
    }
  }
  for (const Cells& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], widthOf(row[i])), ' ');
      line += alignment[i] == 'r' ? padding + row[i] : row[i] + padding;
      line += "  ";
    }
    printLine(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

}  // namespace wick::cli
