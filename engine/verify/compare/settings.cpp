#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "engine/graph/path.h"
#include "engine/verify/compare/comparison.h"

namespace wick {
namespace {

using Fields = std::map<std::string_view, ChangedSetting>;

/// A function in one of these fields replaces a pass of that one module.
constexpr std::array<std::string_view, 5> passes{"updateOutput", "updateGradInput",
                                                 "accGradParameters", "forward", "backward"};

Fields fieldsOf(const Graph& ours, NodeId before, const Graph& theirs, NodeId after) {
  Fields fields;
  for (const Entry& entry : ours.table(ours.fieldsOf(before))->entries) {
    fields[entry.key.text()].was = entry.value;
  }
  for (const Entry& entry : theirs.table(theirs.fieldsOf(after))->entries) {
    fields[entry.key.text()].is = entry.value;
  }
  return fields;
}

/// Wick never runs such a function, so a run cannot show what losing or changing it does.
void compareFunctions(Comparison& c, ModuleIndex before, const Fields& fields) {
  // nn.Copy gives itself functions that only skip a needless copy.
  if (c.before.modules()[before].info->is(Trait::TypedCopy)) return;
  for (const auto& [name, values] : fields) {
    if (std::ranges::find(passes, name) == passes.end()) continue;
    const Function* ours = c.before.graph().function(values.was.id());
    const Function* theirs = c.after.graph().function(values.is.id());
    const bool both = ours != nullptr && theirs != nullptr;
    if (ours == theirs || (both && ours->bytecode.text() == theirs->bytecode.text())) continue;
    c.skip(before,
           fmt::format("its {} is a saved Lua function, which Wick never runs, and {}", name,
                       both ? "the files hold different ones" : "only one file holds it"));
  }
}

void noteMode(Comparison& c, NodeId module) {
  if (std::exchange(c.modeNoted, true)) return;
  c.result.notes.push_back(
      fmt::format("The files were saved in different modes: see the train flag of {}",
                  displayPath(c.before.pathOf(module))));
}

}  // namespace

void compareSettings(Comparison& comparison, ModuleIndex before, ModuleIndex after) {
  const Graph& ours = comparison.before.graph();
  const Graph& theirs = comparison.after.graph();
  const Module& a = comparison.before.modules()[before];
  const Module& b = comparison.after.modules()[after];
  const bool known = a.info->known && b.info->known;
  const Fields fields = fieldsOf(ours, a.node, theirs, b.node);
  compareFunctions(comparison, before, fields);
  if (ours.className(a.node) != theirs.className(b.node)) {
    comparison.builtDifferently = true;
    if (known) return;
    comparison.differ(
        Difference::Kind::Structure, before,
        fmt::format("{} became {}", ours.className(a.node), theirs.className(b.node)));
    return;
  }
  for (const auto& [name, values] : fields) {
    if (values.was.isNode() || values.is.isNode() || name.empty() || name[0] == '_' ||
        name == "shared" || isSameScalar(values.was, values.is)) {
      continue;
    }
    if (name == "train") {
      noteMode(comparison, a.node);
    } else if (known) {
      comparison.changedSettings[{a.node, name}] = values;
    } else if (!values.was.isNil() && !values.is.isNil()) {
      // Nothing can judge the settings of an unknown class, so they must be equal.
      comparison.differ(Difference::Kind::Setting, before, comparison.describe(name, values));
    }
  }
}

}  // namespace wick
