#include "engine/views/view_paths.h"

#include <set>

#include "engine/graph/path.h"
#include "engine/model/accounting.h"

namespace wick {

ViewPaths::ViewPaths(const Inventory& inventory) : inventory_(inventory) {
  // A small file can link a large module any number of times. The links themselves are all listed.
  size_t room = 1'000'000;
  if (!inventory.graph().isPython()) return;
  // From noModule, which wraps to 0.
  for (ModuleIndex holder = noModule; holder != inventory.modules().size(); ++holder) {
    for (const Mention& mention : inventory.mentionsIn(holder)) {
      const std::span<const View> views = inventory.viewsUnder(mention.module);
      const bool leadsUp =
          holder >= mention.module && holder < inventory.modules()[mention.module].end;
      if (!mention.isLink || leadsUp || views.size() > room) continue;
      room -= views.size();
      for (const View& view : views) links_[inventory.indexOf(view)].push_back(&mention);
    }
  }
}

std::vector<std::string> ViewPaths::of(ViewIndex view) const {
  std::vector<std::string> paths{inventory_.pathOf(inventory_.views()[view].slot)};
  const auto links = links_.find(view);
  if (links == links_.end()) return paths;
  for (const Mention* link : links->second) {
    const std::string home = inventory_.pathOf(inventory_.modules()[link->module].node);
    if (paths[0].starts_with(home))
      paths.push_back(joinPath(inventory_.pathOf(link->slot), paths[0].substr(home.size())));
  }
  return paths;
}

std::vector<Tie> ViewPaths::withRepeats(std::vector<Tie> ties) const {
  std::set<ViewIndex> tied;
  for (const Tie& tie : ties) tied.insert(tie.views.begin(), tie.views.end());
  for (const auto& [index, links] : links_) {
    const View& view = inventory_.views()[index];
    const uint64_t bytes = viewedBytes(inventory_.graph(), view);
    if (!tied.contains(index) && bytes > 0) ties.push_back({view.storage, {index}, bytes});
  }
  return ties;
}

}  // namespace wick
