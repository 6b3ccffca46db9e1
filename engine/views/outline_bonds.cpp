#include "engine/views/outline_bonds.h"

#include <algorithm>

#include "engine/model/ties.h"

namespace wick {
namespace {

class Binder {
public:
  Binder(const Outline& outline, std::vector<Row>& rows)
      : outline_(outline), inventory_(outline.inventory()), rows_(rows) {}

  /// The storages that a row views, and that have another view.
  std::vector<NodeId> sharedStorages() const {
    std::vector<NodeId> storages;
    std::vector<bool> isListed(inventory_.graph().size());
    for (const Row& row : rows_) {
      if (row.kind != Row::Kind::View) continue;
      const NodeId storage = inventory_.views()[row.subject].storage;
      if (inventory_.viewsOf(storage).size() < 2 || isListed[storage]) continue;
      isListed[storage] = true;
      if (inventory_.graph().storage(storage)->count > 0) storages.push_back(storage);
    }
    return storages;
  }

  void bindStorage(NodeId storage) {
    const std::span<const ViewIndex> views = inventory_.viewsOf(storage);
    const auto aliases = std::ranges::count_if(
        views, [&](ViewIndex view) { return isAlias(inventory_, outline_.accounting(), view); });
    const bool isAlone = std::ssize(views) - aliases < 2;
    const bool flat = isFlattened(views);
    bindViews(views, isAlone ? BondKind::Alias : flat ? BondKind::Flat : BondKind::Storage);
    for (const ViewIndex view : views) {
      Row* row = rowOf(view);
      if (!row || isAlone || row->sharing == BondKind::Alias) continue;
      row->sharing = flat && isTrained(view) ? BondKind::Flat : BondKind::Storage;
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
      Row* row = rowOf(view);
      if (!row) continue;
      row->sharing = inClone(view)
                         ? BondKind::Clones
                         : std::max(row->sharing, tied ? BondKind::Tied : BondKind::Clones);
    }
  }

  void bindLinks() {
    for (RowIndex index = 0; index < rows_.size(); ++index) {
      if (rows_[index].kind != Row::Kind::Link) continue;
      const RowIndex home = outline_.rowOfModule(rows_[index].subject);
      if (rows_[home].subject != rows_[index].subject) continue;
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
  /// Null for a view that has no row of its own.
  Row* rowOf(ViewIndex view) const {
    const RowIndex row = outline_.rowOfView(view);
    return row != noRow && rows_[row].kind == Row::Kind::View ? &rows_[row] : nullptr;
  }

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
    for (const ViewIndex view : views) {
      bond.role = std::min(bond.role, inventory_.views()[view].role);
      const RowIndex row = outline_.rowOfView(view);
      if (row != noRow && (bond.rows.empty() || bond.rows.back() != row)) bond.rows.push_back(row);
      if (Row* own = rowOf(view)) own->bond = bonds_.size();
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
  const std::vector<NodeId> storages = binder.sharedStorages();
  for (const NodeId storage : storages) binder.bindStorage(storage);
  for (const Role role : {Role::Parameter, Role::State, Role::Gradient}) {
    progress.throwIfCancelled();
    for (const Tie& tie :
         findTiesIn(outline.inventory(), storages, {.role = role, .includeClones = true})) {
      binder.bindTie(tie);
    }
  }
  binder.bindLinks();
  return binder.take();
}

}  // namespace wick
