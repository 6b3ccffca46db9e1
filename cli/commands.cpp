#include "cli/command.h"

namespace wick::cli {

Command inspectCommand();
Command checkCommand();
Command scanCommand();
Command convertCommand();
Command cleanCommand();
Command verifyCommand();
Command diffCommand();
Command runCommand();
Command profileCommand();
Command planCommand();
Command exportCommand();
Command classesCommand();
Command devicesCommand();

std::vector<Command> allCommands() {
  return {
      inspectCommand(), checkCommand(),   scanCommand(),    convertCommand(), cleanCommand(),
      verifyCommand(),  diffCommand(),    runCommand(),     profileCommand(), planCommand(),
      exportCommand(),  classesCommand(), devicesCommand(),
  };
}

}  // namespace wick::cli
