#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/base/text.h"
#include "engine/edits/gradients.h"
#include "engine/edits/steps.h"
#include "engine/graph/elements.h"
#include "engine/model/duplicates.h"
#include "engine/model/ties.h"

namespace wick {
namespace {

using Member = Duplicates::Member;

/// Points copies at the elements of the one that is kept.
class DuplicateTier {
public:
  explicit DuplicateTier(Editor& editor) : editor_(editor), inventory_(editor.inventory()) {
    for (const Tie& tie : findTies(inventory_, {Role::Parameter, true})) {
      for (const ViewIndex view : tie.views) ties_[view] = {tie.views.front(), tie.views.size()};
    }
  }

  void tie(const std::vector<Member>& members) {
    // How many views of each existing tie are among the members.
    std::map<ViewIndex, size_t> present;
    for (const Member& member : members) ++present[tieOf(member).first];
    const auto isFree = [&](const Member& member) {
      return present[tieOf(member).first] == tieOf(member).size;
    };
    // The one that it would be hardest to move stays.
    const Member& kept = *std::ranges::min_element(members, {}, [&](const Member& member) {
      return std::tuple(isFree(member), !tensorOf(member).isContiguous(), takesAnyStrides(member));
    });
    std::set<ViewIndex> stuck;
    for (const Member& member : members) {
      if (tieOf(member).first == tieOf(kept).first) continue;
      const std::string_view reason =
          !isFree(member) ? "it overlaps another parameter, and that tie would be lost"
          : !takesAnyStrides(member) && !viewLike(kept, member).isContiguous()
              ? "it would become a transposed view, and its class needs contiguous parameters"
              : "";
      if (!reason.empty() && stuck.insert(tieOf(member).first).second) {
        editor_.leave(moduleOf(member), std::string(reason));
      }
    }
    for (const Member& member : members) {
      const ViewIndex tie = tieOf(member).first;
      if (tie == tieOf(kept).first || stuck.contains(tie)) continue;
      Tensor& tied = editor_.change().edit<Tensor>(inventory_.views()[member.view].node);
      tied = viewLike(kept, member);
      tied.marks = tensorOf(member).marks;
      storages.insert(tensorOf(kept).storage);
      ++count;
    }
  }

  /// Those that have gained views, and how many in all.
  std::set<NodeId> storages;
  size_t count = 0;

private:
  struct TieSummary {
    ViewIndex first = 0;
    size_t size = 1;
  };

  TieSummary tieOf(const Member& member) const {
    const auto found = ties_.find(member.view);
    return found == ties_.end() ? TieSummary{member.view} : found->second;
  }

  const Module& moduleOf(const Member& member) const {
    return inventory_.modules()[inventory_.views()[member.view].module];
  }

  const Tensor& tensorOf(const Member& member) const {
    return *inventory_.graph().tensor(inventory_.views()[member.view].node);
  }

  bool takesAnyStrides(const Member& member) const {
    return moduleOf(member).info->is(Trait::AnyStrides);
  }

  /// The elements of `kept`, the way round that `member` has them.
  Tensor viewLike(const Member& kept, const Member& member) const {
    return kept.transposed == member.transposed ? tensorOf(kept) : transposeOf(tensorOf(kept));
  }

  Editor& editor_;
  const Inventory& inventory_;
  std::unordered_map<ViewIndex, TieSummary> ties_;
};

}  // namespace

void tieDuplicates(Editor& editor, const Edit& edit) {
  const std::set<NodeId> chosen(edit.tensors.begin(), edit.tensors.end());
  DuplicateTier tier(editor);
  for (Duplicates& duplicates : findDuplicates(editor.inventory(), editor.progress())) {
    std::erase_if(duplicates.members, [&](const Member& member) {
      const View& view = editor.inventory().views()[member.view];
      return !editor.scope().holds(view) || (!chosen.empty() && !chosen.contains(view.node));
    });
    if (duplicates.members.size() > 1) tier.tie(duplicates.members);
  }
  if (tier.count == 0) return;

  editor.note(fmt::format("Tied {} to equal ones. From now on, training changes them together.",
                          plural(tier.count, "parameter")));
  if (editor.graph().isPython()) return;

  editor.refresh();
  std::vector<ParameterUse> uses = parameterUses(editor.inventory());
  std::erase_if(
      uses, [](const ParameterUse& use) { return use.state != ParameterUse::Gradient::Present; });
  mirrorParameters(editor, uses, tier.storages);
  editor.note(
      "getParameters() now gives a shorter vector, so an optimiser's saved state no longer fits "
      "it.");
}

}  // namespace wick
