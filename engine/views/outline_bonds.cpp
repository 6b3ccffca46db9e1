#include "engine/views/outline_bonds.h"

#include <algorithm>

#include "engine/model/ties.h"

namespace wick {
namespace {

class Binder {
public:
  Binder(const Outline& outline, std::vector<Row>& rows)
      : outline_(outline), inventory_(outline.inventory()), rows_(rows) {}

  void bindStorage(NodeId storage) {
    const std::span<const ViewIndex> views = inventory_.viewsOf(storage);
    if (views.size() < 2 || inventory_.graph().storage(storage)->count == 0) return;
    const bool flat = isFlattened(views);
    bindViews(views, flat ? BondKind::Flat : BondKind::Storage);
    for (const ViewIndex view : views) {
      rows_[outline_.rowOfView(view)].sharing =
          flat && isTrained(view) ? BondKind::Flat : BondKind::Storage;
    }
  }

  void bindTie(const Tie& tie) {
    const auto inClone = [&](ViewIndex view) {
      const ModuleIndex module = inventory_.views()[view].module;
      return module != noModule && inventory_.modules()[module].inClone;
    };
    const bool tied = std::ssize(tie.views) - std::ranges::count_if(tie.views, inClone) > 1;
    bindViews(tie.views, tied ? BondKind::Tied : BondKind::Clones);
    for (const ViewIndex view : tie.views) {
      BondKind& sharing = rows_[outline_.rowOfView(view)].sharing;
      sharing = inClone(view) ? BondKind::Clones
                              : std::max(sharing, tied ? BondKind::Tied : BondKind::Clones);
    }
  }

  void bindLinks() {
    for (RowIndex index = 0; index < rows_.size(); ++index) {
      if (rows_[index].kind != Row::Kind::Link) continue;
      const RowIndex home = outline_.rowOfModule(rows_[index].subject);
      if (rows_[home].bond == noBond) {
        rows_[home].bond = bonds_.size();
        bonds_.push_back({BondKind::Clones, Role::Other, {home}});
      }
      // Every clone of a container holds the recurrent modules of its original.
      const BondKind kind = isInClone(index) ? BondKind::Clones : BondKind::Module;
      Bond& bond = bonds_[rows_[home].bond];
      rows_[index].bond = rows_[home].bond;
      rows_[index].sharing = kind;
      rows_[home].sharing = bond.sharing = std::max(bond.sharing, kind);
      bond.rows.push_back(index);
    }
  }

  std::vector<Bond> take() {
    for (Bond& bond : bonds_) std::sort(bond.rows.begin(), bond.rows.end());
    return std::move(bonds_);
  }

private:
  bool isInClone(RowIndex link) const {
    const ModuleIndex owner = outline_.ownerOf(link);
    return owner != noModule && inventory_.modules()[owner].inClone;
  }

  bool isTrained(ViewIndex view) const {
    const Role role = inventory_.views()[view].role;
    return role == Role::Parameter || role == Role::Gradient;
  }

  /// One parameter or gradient ends before another begins.
  bool isFlattened(std::span<const ViewIndex> views) const {
    int64_t firstEnd = INT64_MAX;
    int64_t lastBegin = 0;
    for (const ViewIndex view : views) {
      const Tensor* tensor = inventory_.graph().tensor(inventory_.views()[view].node);
      if (!isTrained(view) || !tensor || tensor->isEmpty()) continue;
      firstEnd = std::min(firstEnd, tensor->offset + tensor->span());
      lastBegin = std::max(lastBegin, tensor->offset);
    }
    return firstEnd <= lastBegin;
  }

  void bindViews(std::span<const ViewIndex> views, BondKind sharing) {
    Bond bond{sharing};
    bond.rows.reserve(views.size());
    for (const ViewIndex view : views) {
      bond.role = std::min(bond.role, inventory_.views()[view].role);
      bond.rows.push_back(outline_.rowOfView(view));
      rows_[bond.rows.back()].bond = bonds_.size();
    }
    bonds_.push_back(std::move(bond));
  }

  const Outline& outline_;
  const Inventory& inventory_;
  std::vector<Row>& rows_;
  std::vector<Bond> bonds_;
};

}  // namespace

std::vector<Bond> bindRows(const Outline& outline, std::vector<Row>& rows,
                           const Progress& progress) {
  Binder binder(outline, rows);
  for (const NodeId storage : outline.inventory().storages()) binder.bindStorage(storage);
  for (const Role role : {Role::Parameter, Role::State, Role::Gradient}) {
    progress.throwIfCancelled();
    for (const Tie& tie : findTies(outline.inventory(), {.role = role, .includeClones = true})) {
      binder.bindTie(tie);
    }
  }
  binder.bindLinks();
  return binder.take();
}

}  // namespace wick
