#include "engine/verify/compare/comparison.h"

#include <algorithm>
#include <cmath>

#include "engine/base/text.h"

namespace wick {

bool Comparison::wasAskedFor(EditKind kind) const {
  return isEdit && std::ranges::count(options.edits, kind, &Edit::kind) > 0;
}

void Comparison::explain(Rule rule, Slot slot) {
  std::vector<Explanation>& all = result.explanations;
  auto place = std::ranges::lower_bound(all, rule, {}, &Explanation::rule);
  if (place == all.end() || place->rule != rule)
    place = all.insert(place, {rule, 0, before.pathOf(slot)});
  ++place->count;
}

void Comparison::explain(Rule rule, ModuleIndex module) {
  explain(rule, before.placeOf(before.modules()[module].node));
}

void Comparison::differ(Difference::Kind kind, ModuleIndex module, std::string path,
                        const std::string& message) {
  result.differences.push_back({kind, module == noModule ? noNode : before.modules()[module].node,
                                std::move(path), printable(message)});
}

void Comparison::differ(Difference::Kind kind, ModuleIndex module, const std::string& message,
                        double error) {
  differ(kind, module, module == noModule ? "" : before.pathOf(before.modules()[module].node),
         message);
  result.differences.back().error = error;
}

void Comparison::differ(Difference::Kind kind, const View& view, const std::string& message,
                        double error) {
  differ(kind, view.module, before.pathOf(view.slot), message);
  result.differences.back().error = error;
}

void Comparison::contrast(std::string_view was, std::string_view is, std::string field) {
  Difference& last = result.differences.back();
  last.was = printable(was);
  last.is = printable(is);
  last.field = std::move(field);
}

void Comparison::skip(ModuleIndex module, const std::string& reason) {
  const NodeId node = module == noModule ? noNode : before.modules()[module].node;
  result.notRun.push_back({node, node == noNode ? "" : before.pathOf(node), printable(reason)});
}

bool isSameScalar(Value a, Value b) {
  if (a.kind() != b.kind()) return false;
  if (a.isString()) return a.text() == b.text();
  return a == b || (a.isNumber() && std::isnan(*a.toNumber()) && std::isnan(*b.toNumber()));
}

}  // namespace wick
