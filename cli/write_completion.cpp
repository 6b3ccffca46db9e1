// write_completion SCRIPT: writes bash's completion for every command, option and choice.

#include <fstream>
#include <iostream>

#include "cli/command.h"

namespace {

using wick::cli::Command;
using wick::cli::Option;

void writeCases(std::ostream& script, const Command& command) {
  std::string flags = "--help";
  for (const Option& option : command.options) {
    if (!option.names.starts_with('-')) continue;
    const std::string flag = option.lastName();
    flags += ' ' + flag;
    if (option.choices.empty()) continue;
    script << "    '" << command.name << ' ' << flag << " '*) words='";
    for (const std::string& choice : option.choices) script << choice << ' ';
    script << "' ;;\n";
  }
  script << "    '" << command.name << " '*' -'*) words='" << flags << "' ;;\n";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: write_completion SCRIPT\n";
    return 2;
  }
  std::ofstream script(argv[1]);
  script << "_wick() {\n  local words=\n  case \"${COMP_WORDS[1]} $3 $2\" in\n";
  std::string commands = "--help --version";
  for (const Command& command : wick::cli::allCommands()) {
    writeCases(script, command);
    commands += ' ' + command.name;
  }
  script << "  esac\n  ((COMP_CWORD > 1)) || words='" << commands << "'\n"
         << "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n"
         << "complete -o default -F _wick wick\n";
  script.close();
  return script ? 0 : 1;
}
