#include "engine/verify/compare/comparison.h"

#include <fmt/format.h>

#include <cmath>

#include "engine/base/text.h"
#include "engine/graph/path.h"

namespace wick {

void Comparison::differ(Difference::Kind kind, ModuleIndex module, const std::string& message,
                        double error) {
  const NodeId node = module == noModule ? noNode : before.modules()[module].node;
  result.differences.push_back(
      {kind, node, node == noNode ? "" : before.pathOf(node), printable(message), error});
}

void Comparison::differ(Difference::Kind kind, const View& view, const std::string& message,
                        double error) {
  differ(kind, view.module, message, error);
  result.differences.back().path = before.pathOf(view.slot);
}

void Comparison::skip(ModuleIndex module, const std::string& reason) {
  const NodeId node = before.modules()[module].node;
  result.notRun.push_back({node, before.pathOf(node), printable(reason)});
}

std::string Comparison::describe(std::string_view field, const ChangedSetting& change) const {
  return fmt::format("{} was {} and is {}", field, describeValue(before.graph(), change.was),
                     describeValue(after.graph(), change.is));
}

bool isSameScalar(Value a, Value b) {
  if (a.kind() != b.kind()) return false;
  if (a.isString()) return a.text() == b.text();
  return a == b || (a.isNumber() && std::isnan(*a.toNumber()) && std::isnan(*b.toNumber()));
}

}  // namespace wick
