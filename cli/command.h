#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wick::cli {

enum class Status : uint8_t {
  Success = 0,
  Differs = 1,    ///< the models differ, or `check` found an error
  Failure = 2,    ///< wrong usage, unreadable input, or a request that cannot be met
  Partial = 3,    ///< `verify` could run only a part
  Stopped = 130,  ///< by Ctrl-C
};

struct Option {
  /// "FILE" for a positional argument, which is required; else "--json" or "-o,--output".
  std::string names;
  /// What the value is called in the help, such as "PATH". Empty for a flag.
  std::string value;
  std::string help;
  /// The values that are allowed, if not all are.
  std::vector<std::string> choices;
  bool required = false;
  bool repeats = false;
  /// A heading in the help.
  std::string group = "Options";

  /// "--output" for "-o,--output".
  std::string lastName() const { return names.substr(names.rfind(',') + 1); }
};

/// What was given, by an option's last name: "FILE", "--output".
class Arguments {
public:
  void add(const std::string& name, std::vector<std::string> values);

  bool has(const std::string& name) const { return values_.contains(name); }
  std::optional<std::string> find(const std::string& name) const;
  /// For a required option.
  const std::string& get(const std::string& name) const { return values_.at(name).back(); }
  std::vector<std::string> all(const std::string& name) const;
  /// Throws RequestError unless the value is a whole number of at least 0.
  std::optional<uint64_t> number(const std::string& name) const;

private:
  std::map<std::string, std::vector<std::string>> values_;
};

/// One subcommand. `run` prints its result and lets errors escape: main reports them.
struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::function<Status(const Arguments&)> run;
};

/// In the order of the help.
std::vector<Command> allCommands();

}  // namespace wick::cli
