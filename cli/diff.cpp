#include <fmt/format.h>

#include <algorithm>

#include "cli/support/columns.h"
#include "cli/support/json.h"
#include "cli/support/open.h"
#include "cli/support/terminal.h"
#include "engine/base/text.h"
#include "engine/graph/path.h"
#include "engine/verify/compare/comparison.h"

namespace wick::cli {
namespace {

std::string pathOf(const Inventory& inventory, ModuleIndex module) {
  return inventory.pathOf(inventory.modules()[module].node);
}

/// The changed tensors and the modules with tensors of their own, in the order that was asked for.
struct Ranking {
  std::vector<const TensorChange*> tensors;
  std::vector<ModuleIndex> modules;
};

Ranking rank(const Inventory& inventory, const Diff& diff, const std::string& order) {
  Ranking ranking;
  for (const TensorChange& tensor : diff.tensors) {
    if (tensor.magnitude.changed > 0) ranking.tensors.push_back(&tensor);
  }
  for (ModuleIndex module = 0; module < diff.modules.size(); ++module) {
    if (diff.modules[module].count > 0 && !inventory.modules()[module].inClone)
      ranking.modules.push_back(module);
  }
  if (order == "path") return ranking;
  const auto weight = [&](const Magnitude& magnitude) {
    return order == "largest" ? magnitude.largest : magnitude.relative();
  };
  std::ranges::stable_sort(ranking.tensors, std::greater(),
                           [&](const TensorChange* tensor) { return weight(tensor->magnitude); });
  std::ranges::stable_sort(ranking.modules, std::greater(),
                           [&](ModuleIndex module) { return weight(diff.modules[module]); });
  return ranking;
}

Json changeJson(const std::string& path, std::string_view kind, const std::string& message) {
  return {{"path", path},       {"kind", kind},        {"explanation", nullptr},
          {"max_abs", nullptr}, {"relative", nullptr}, {"before", nullptr},
          {"after", nullptr},   {"message", message}};
}

void addMagnitude(Json& json, const Magnitude& magnitude) {
  json["max_abs"] = magnitude.largest;
  json["relative"] = magnitude.relative();
  json["values"] = magnitude.count;
  json["values_changed"] = magnitude.changed;
}

void printAsJson(const Inventory& inventory, const Diff& diff, const Ranking& ranking) {
  const auto change = [&](size_t at) {
    if (at < diff.differences.size()) {
      const Difference& difference = diff.differences[at];
      Json json = changeJson(difference.exactPath(), nameOf(difference.kind), difference.message);
      if (!difference.was.empty()) json["before"] = difference.was;
      if (!difference.is.empty()) json["after"] = difference.is;
      return json;
    }
    at -= diff.differences.size();
    if (at < ranking.tensors.size()) {
      const TensorChange& tensor = *ranking.tensors[at];
      const View& view = inventory.views()[tensor.before];
      Json json = changeJson(inventory.pathOf(view.slot), nameOf(kindOfChangeIn(view)),
                             describeMagnitude(tensor.magnitude));
      if (!tensor.differs()) json["explanation"] = rowOf(Rule::Cast).name;
      addMagnitude(json, tensor.magnitude);
      return json;
    }
    const Explanation& explanation = diff.explanations[at - ranking.tensors.size()];
    Json json =
        changeJson(explanation.path, "harmless", std::string(rowOf(explanation.rule).reason));
    json["explanation"] = rowOf(explanation.rule).name;
    json["count"] = explanation.count;
    return json;
  };
  const auto module = [&](size_t at) {
    const ModuleIndex index = ranking.modules[at];
    Json json{{"path", pathOf(inventory, index)}, {"class", inventory.classNameOf(index)}};
    addMagnitude(json, diff.modules[index]);
    return json;
  };
  const auto unjudged = [&](size_t at) {
    return Json{{"path", diff.unjudged[at].path}, {"reason", diff.unjudged[at].reason}};
  };
  printJson({{"differs", diff.differs()},
             {"summary", summarize(diff)},
             {"tensors", diff.tensors.size()},
             {"tensors_changed", diff.countChangedTensors()}},
            {{"changes",
              diff.differences.size() + ranking.tensors.size() + diff.explanations.size(), change},
             {"modules", ranking.modules.size(), module},
             {"not_judged", diff.unjudged.size(), unjudged}});
}

/// Prints nothing for no items.
template <typename Item, typename Row>
void printSection(const Cells& heading, std::string_view alignment, const std::vector<Item>& items,
                  size_t most, Row row) {
  if (items.empty()) return;
  std::vector<Cells> rows{heading};
  for (size_t i = 0; i < std::min(items.size(), most); ++i) rows.push_back(row(items[i]));
  printLine();
  printColumns(rows, alignment);
  if (items.size() > most)
    printLine(fmt::format("and {} more, which --all lists", formatCount(items.size() - most)));
}

Cells magnitudeCells(const std::string& name, const Magnitude& magnitude) {
  return {name, formatRelative(magnitude.relative()), fmt::format("{:.3g}", magnitude.largest),
          fmt::format("{} of {}", formatCount(magnitude.changed), formatCount(magnitude.count))};
}

void printAsText(const Inventory& inventory, const Diff& diff, Ranking ranking, size_t most) {
  const auto nameOfModule = [&](ModuleIndex module) {
    const std::string_view name = inventory.classNameOf(module);
    return displayPath(pathOf(inventory, module)) +
           (name.empty() ? "" : fmt::format(" ({})", name));
  };
  printLine(summarize(diff));
  std::vector<Difference> pairs;
  std::vector<Difference> others;
  for (const Difference& difference : diff.differences)
    (difference.was.empty() && difference.is.empty() ? others : pairs).push_back(difference);
  printSection({"Changed", "Before", "After"}, "lll", pairs, most,
               [](const Difference& difference) {
                 return Cells{displayPath(difference.exactPath()),
                              difference.was.empty() ? "(absent)" : difference.was,
                              difference.is.empty() ? "(absent)" : difference.is};
               });
  printSection({"Differs", ""}, "ll", others, most, [](const Difference& difference) {
    return Cells{displayPath(difference.path), difference.message};
  });
  std::erase_if(ranking.tensors, [](const TensorChange* tensor) { return !tensor->differs(); });
  std::erase_if(ranking.modules,
                [&](ModuleIndex module) { return !diff.modules[module].exceedsCast; });
  printSection({"Tensor", "Relative", "Largest", "Values changed"}, "lrrr", ranking.tensors, most,
               [&](const TensorChange* tensor) {
                 return magnitudeCells(
                     displayPath(inventory.pathOf(inventory.views()[tensor->before].slot)),
                     tensor->magnitude);
               });
  printSection({"Module", "Relative", "Largest", "Values changed"}, "lrrr", ranking.modules, most,
               [&](ModuleIndex module) {
                 return magnitudeCells(nameOfModule(module), diff.modules[module]);
               });
  printSection({"Unchanged", "Values"}, "lr", findUnchanged(inventory, diff), most,
               [&](ModuleIndex module) {
                 return Cells{nameOfModule(module), formatCount(diff.modules[module].count)};
               });
  printSection({"Harmless", "Places", "The first"}, "lrl", diff.explanations, most,
               [](const Explanation& explanation) {
                 return Cells{std::string(rowOf(explanation.rule).name),
                              formatCount(explanation.count), displayPath(explanation.path)};
               });
  printSection({"Not judged", ""}, "ll", diff.unjudged, most,
               [](const NotRun& part) { return Cells{displayPath(part.path), part.reason}; });
}

Status diff(const Arguments& arguments) {
  constexpr size_t usualRows = 20;
  const Checkpoint before = openCheckpoint(arguments.get("BEFORE"));
  const Checkpoint after = openCheckpoint(arguments.get("AFTER"));
  const Diff found = before.diffWith(after, terminalProgress());
  const Ranking ranking =
      rank(before.inventory(), found, arguments.find("--sort").value_or("relative"));
  if (arguments.has("--json")) {
    printAsJson(before.inventory(), found, ranking);
  } else {
    printAsText(before.inventory(), found, ranking, arguments.has("--all") ? SIZE_MAX : usualRows);
  }
  return found.differs() ? Status::Differs : Status::Success;
}

}  // namespace

Command diffCommand() {
  return {"diff",
          "Show what has changed between two files, and how far each tensor has moved",
          {{.names = "BEFORE", .help = "The earlier file"},
           {.names = "AFTER", .help = "The later one"},
           {"--sort",
            "ORDER",
            "Of tensors and modules: relative (the default), largest or path",
            {"relative", "largest", "path"}},
           {.names = "--all", .help = "List every row, and not the first 20 of each table"},
           jsonOption()},
          diff};
}

}  // namespace wick::cli
