#include "io/export/python/helpers.h"

#include "io/export/python/syntax.h"

namespace wick::python {
namespace {

/// The files of helpers/, end to end. The build makes this one string literal.
constexpr char library[] =
#include "python_helpers.inc"
    ;

using Definitions = std::map<std::string, std::string_view>;

const Definitions& definitions() {
  static const Definitions all = [] {
    Definitions found;
    const std::string_view text(library, sizeof library - 1);
    // Each runs from a line that is not indented to two empty lines.
    for (size_t at = 0; at < text.size(); at = text.find('\n', at) + 1) {
      const std::string_view rest = text.substr(at);
      const bool isAlias = rest.starts_with("Table = ");
      if (!rest.starts_with("def ") && !rest.starts_with("class ") && !isAlias) continue;
      const size_t name = isAlias ? 0 : rest.find(' ') + 1;
      found.emplace(rest.substr(name, rest.find_first_of("(: ", name) - name),
                    rest.substr(0, rest.find("\n\n\n") + 1));
    }
    return found;
  }();
  return all;
}

void addNeeded(std::string_view code, std::set<std::string>& seen,
               std::vector<std::string_view>& needed) {
  for (const std::string& name : namesIn(code)) {
    const auto found = definitions().find(name);
    if (found == definitions().end() || !seen.insert(name).second) continue;
    addNeeded(found->second, seen, needed);
    needed.push_back(found->second);
  }
}

}  // namespace

std::vector<std::string_view> helpersFor(std::string_view code) {
  std::set<std::string> seen;
  std::vector<std::string_view> needed;
  addNeeded(code, seen, needed);
  return needed;
}

const std::set<std::string>& takenNames() {
  static const std::set<std::string> names = [] {
    std::set<std::string> all = reservedWords();
    for (const auto& [name, text] : definitions()) all.insert(name);
    return all;
  }();
  return names;
}

}  // namespace wick::python
