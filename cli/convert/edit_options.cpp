#include "cli/convert/edit_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/base/error.h"
#include "engine/edits/deliberate/settings.h"
#include "engine/edits/table.h"

namespace wick::cli {
namespace {

std::string flagOf(const EditRow& row) {
  return fmt::format("--{}", row.name);
}

void refuseContradictions(const Arguments& arguments) {
  for (const auto& [one, other] : {std::pair("--strip-gradients", "--restore-gradients"),
                                   {"--evaluate", "--training"},
                                   {"--cpu", "--gpu"}}) {
    if (arguments.has(one) && arguments.has(other))
      throw RequestError(fmt::format("pass {} or {}, not both", one, other));
  }
  const bool toGpu = arguments.has("--gpu");
  if (!toGpu && !arguments.has("--cpu")) return;
  const std::string_view flag = toGpu ? "--gpu" : "--cpu";
  if (const auto backend = arguments.find("--backend"); backend == (toGpu ? "nn" : "cudnn"))
    throw RequestError(fmt::format("{} contradicts --backend {}", flag, *backend));
  if (const auto type = arguments.find("--type"); type && type->starts_with("cuda") != toGpu)
    throw RequestError(fmt::format("{} contradicts --type {}", flag, *type));
}

/// `--cpu --type double` casts once, so that doubles do not pass through float.
void foldTypeIntoDevice(std::vector<Edit>& edits) {
  const auto device = std::ranges::find_if(edits, [](const Edit& edit) {
    return edit.kind == EditKind::Cpu || edit.kind == EditKind::Gpu;
  });
  const auto type = std::ranges::find(edits, EditKind::Type, &Edit::kind);
  if (device == edits.end() || type == edits.end() || !rowOf(*type).run) return;
  device->type = type->type;
  edits.erase(type);
}

std::vector<Edit> limitTo(const std::vector<std::string>& subtrees,
                          const std::vector<Edit>& edits) {
  if (subtrees.empty()) return edits;
  if (std::ranges::all_of(edits, [](const Edit& edit) { return edit.path.has_value(); })) {
    throw RequestError("--within needs an edit to limit, other than one that names its own path");
  }
  std::vector<Edit> limited;
  for (const Edit& edit : edits) {
    if (edit.path) {
      limited.push_back(edit);
      continue;
    }
    for (const std::string& subtree : subtrees) limited.emplace_back(edit).path = subtree;
  }
  return limited;
}

}  // namespace

std::string flagsFor(const Edit& edit) {
  const EditRow& row = rowOf(edit);
  if (edit.path) {
    // Quoted for a shell, since the path is text from a file.
    std::string quoted;
    for (const char c : *edit.path) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return fmt::format("{} '{}'", flagOf(row), quoted);
  }
  return row.choice.empty() ? flagOf(row) : fmt::format("{} {}", flagOf(row), row.choice);
}

std::vector<Option> editOptions() {
  std::vector<Option> options;
  for (const EditRow& row : allEdits()) {
    if (options.empty() || options.back().names != flagOf(row)) {
      options.push_back({.names = flagOf(row),
                         .value = std::string(row.value),
                         .help = std::string(row.summary),
                         .repeats = row.repeats});
    }
    if (!row.choice.empty()) options.back().choices.emplace_back(row.choice);
  }
  options.push_back({.names = "--within",
                     .value = "PATH",
                     .help = "Edit only this subtree; may be repeated",
                     .repeats = true});
  for (Option& option : options) {
    option.group = "Edits";
    if (!option.choices.empty())
      option.help += fmt::format(": {}", fmt::join(option.choices, ", "));
  }
  return options;
}

std::vector<Edit> readEdits(const Arguments& arguments, const std::vector<EditKind>& implied,
                            Dialect dialect) {
  refuseContradictions(arguments);
  std::vector<Edit> edits;
  for (const EditRow& row : allEdits()) {
    if (row.group == EditGroup::OnPath) {
      for (const std::string& text : arguments.all(flagOf(row))) {
        edits.push_back(row.edit.kind == EditKind::Set ? parseAssignment(text)
                                                       : Edit{row.edit.kind, text});
      }
    } else if (row.choice.empty()
                   ? arguments.has(flagOf(row)) ||
                         (row.stepFor(dialect) && std::ranges::count(implied, row.edit.kind) > 0)
                   : arguments.find(flagOf(row)) == row.choice) {
      edits.push_back(row.edit);
    }
  }
  if (dialect == Dialect::Lua) foldTypeIntoDevice(edits);
  return inCanonicalOrder(limitTo(arguments.all("--within"), edits));
}

}  // namespace wick::cli
