#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/command.h"
#include "cli/support/terminal.h"

namespace wick::cli {
namespace {

constexpr const char* footer =
    "Exit status: 0 success; 1 the models differ, or check found an error; 2 wrong usage,\n"
    "unreadable input or a request that cannot be met; 3 verify could run only a part.";

void declare(CLI::App& parser, const Option& option) {
  const bool positional = !option.names.starts_with('-');
  if (!positional && option.value.empty()) {
    parser.add_flag(option.names, option.help)->group(option.group)->disable_flag_override();
    return;
  }
  CLI::Option* declared = parser.add_option(option.names, option.help);
  declared->type_name(positional ? "" : option.value)->required(positional || option.required);
  if (!positional) declared->group(option.group);
  if (option.repeats) declared->take_all();
  if (option.repeats && positional) declared->expected(1, -1)->allow_extra_args();
  if (!option.choices.empty()) declared->check(CLI::IsMember(option.choices).description(""));
}

Arguments collect(const CLI::App& parser, const Command& command) {
  Arguments arguments;
  for (const Option& option : command.options) {
    const CLI::Option* given = parser.get_option(option.lastName());
    if (given->count() > 0) arguments.add(option.lastName(), given->results());
  }
  if (arguments.find("--output") == "-") {
    throw RequestError(
        "cannot write to standard output: a file is checked before it gets its name. Pass -o ./- "
        "for a file called -");
  }
  return arguments;
}

Status parseAndRun(int argc, char** argv) {
  CLI::App app("Inspect, trim, convert and verify Torch7 models and PyTorch checkpoints.", "wick");
  app.set_version_flag("--version", "wick " WICK_VERSION)->description("Print the version");
  app.require_subcommand(0, 1)->footer(footer);
  const std::vector<Command> commands = allCommands();
  for (const Command& command : commands) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    for (const Option& option : command.options) declare(*parser, option);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Status::Success;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    printError(std::string(error.what()) + ". See wick " +
               (chosen.empty() ? "" : chosen[0]->get_name() + " ") + "--help");
    return Status::Failure;
  }
  for (const Command& command : commands) {
    const CLI::App* parser = app.get_subcommand(command.name);
    if (parser->parsed()) return command.run(collect(*parser, command));
  }
  std::cerr << app.help();
  return Status::Failure;
}

}  // namespace
}  // namespace wick::cli

int main(int argc, char** argv) {
  using namespace wick::cli;
  handleSignals();
  Status status = Status::Failure;
  try {
    status = parseAndRun(argc, argv);
    flushOutput();
  } catch (const wick::Cancelled&) {
    printError("stopped; no unfinished file was left");
    status = Status::Stopped;
  } catch (const std::bad_alloc&) {
    printError("out of memory");
    status = Status::Failure;
  } catch (const std::exception& error) {
    printError(error.what());
    status = Status::Failure;
  }
  return static_cast<int>(status);
}
