// write_manual FRAME PAGE: copies a manual page, with every command and option in place of the
// line "COMMANDS".

#include <fstream>
#include <iostream>

#include "cli/command.h"

namespace {

using wick::cli::Command;
using wick::cli::Option;

std::string escaped(std::string_view text) {
  std::string result = "\\&";
  for (const char letter : text) {
    if (letter == '-' || letter == '\\') result += '\\';
    result += letter;
  }
  return result;
}

void writeOption(std::ostream& page, const Option& option) {
  page << ".TP\n\\fB" << escaped(option.names) << "\\fR";
  if (!option.value.empty()) page << " \\fI" << escaped(option.value) << "\\fR";
  page << '\n' << escaped(option.help) << ".\n";
}

void writeCommand(std::ostream& page, const Command& command) {
  std::string usage = "wick " + command.name;
  for (const Option& option : command.options) {
    if (!option.names.starts_with('-')) {
      usage += " " + option.names + (option.repeats ? "..." : "");
    } else if (option.required) {
      usage += " " + option.names.substr(0, option.names.find(',')) + " " + option.value;
    }
  }
  page << ".SS " << escaped(usage) << '\n' << escaped(command.summary) << ".\n";
  for (const Option& option : command.options) writeOption(page, option);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: write_manual FRAME PAGE\n";
    return 2;
  }
  std::ifstream frame(argv[1]);
  std::ofstream page(argv[2]);
  for (std::string line; std::getline(frame, line);) {
    if (line != "COMMANDS") {
      page << line << '\n';
      continue;
    }
    for (const Command& command : wick::cli::allCommands()) writeCommand(page, command);
  }
  page.close();
  return frame.eof() && page ? 0 : 1;
}
