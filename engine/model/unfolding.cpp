#include "engine/model/unfolding.h"

#include <fmt/format.h>

#include <unordered_map>

#include "engine/base/text.h"
#include "engine/graph/path.h"

namespace wick {

void checkUnfolding(const Inventory& inventory, ModuleIndex module, uint64_t most, Cycles cycles) {
  struct Frame {
    ModuleIndex module;
    std::span<const Mention> rest;
    uint64_t count = 1;
  };
  const auto fail = [&](ModuleIndex at, const std::string& cause) {
    throw LimitError(displayPath(inventory.pathOf(inventory.modules()[at].node)) + cause);
  };
  // 0 while a module is on the stack.
  std::unordered_map<ModuleIndex, uint64_t> counts{{module, 0}};
  std::vector<Frame> stack{{module, inventory.mentionsIn(module)}};
  while (!stack.empty()) {
    Frame& top = stack.back();
    if (top.count > most) {
      fail(module, fmt::format(" holds too many modules: more than {}, counting each use of one",
                               formatCount(most)));
    }
    if (top.rest.empty()) {
      counts[top.module] = top.count;
      stack.pop_back();
      continue;
    }
    const Mention& next = top.rest.front();
    if (next.kind == Mention::Kind::Child) {
      const auto [known, isNew] = counts.try_emplace(next.module);
      if (isNew) {
        stack.push_back({next.module, inventory.mentionsIn(next.module)});
        continue;
      }
      if (known->second == 0 && cycles == Cycles::Refuse) fail(next.module, " contains itself");
      top.count += known->second;
    }
    top.rest = top.rest.subspan(1);
  }
}

}  // namespace wick
