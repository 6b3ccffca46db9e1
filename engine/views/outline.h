#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/views/categories.h"

// The modules and tensors of a file as the rows of a tree.

namespace wick {

using RowIndex = uint32_t;
using BondIndex = uint32_t;
inline constexpr RowIndex noRow = UINT32_MAX;
inline constexpr BondIndex noBond = UINT32_MAX;

/// How a row shares with others, from the least to the most telling.
enum class BondKind : uint8_t {
  None,
  Alias,    ///< see isAlias
  Storage,  ///< another view has the same storage
  Clones,   ///< time-step clones have the same elements, or the same module
  Flat,     ///< it is a slice of flattened parameters or gradients
  Module,   ///< the module is reachable more than once
  Tied,     ///< it overlaps another parameter, gradient or state, outside clones
};

/// "alias", "shared", "clones", "flattened", "linked", "tied", and empty for None.
std::string_view nameOf(BondKind sharing);

struct Row {
  enum class Kind : uint8_t {
    Module,    ///< `subject` is the module
    Link,      ///< `subject` is a module that has its row elsewhere
    View,      ///< `subject` is the view
    Table,     ///< the many tensors or modules under one field
    Clones,    ///< the time-step clones of the module above
    Page,      ///< a run of the rows of a parent that has thousands
    Category,  ///< the tensors of a class or a field
  };

  Kind kind = Kind::Module;
  /// Its own, or the most telling of the rows beneath.
  BondKind sharing = BondKind::None;
  /// A clone whose rows are left out. See OutlineOptions.
  bool isFolded = false;
  RowIndex parent = noRow;
  /// Rows are in depth-first order: the descendants are those after this one and before `end`.
  RowIndex end = 0;
  uint32_t subject = 0;
  BondIndex bond = noBond;
  /// What holds the module, view or table. For a page, that of its parent.
  Slot slot;
  /// The sizes of the views beneath, with no regard to sharing.
  uint64_t viewed = 0;
  /// The whole size of the distinct storages that they view.
  uint64_t keptAlive = 0;

  bool isGroup() const { return kind >= Kind::Table; }
};

/// Rows that have something in common: a tie, a storage or a module.
struct Bond {
  BondKind sharing = BondKind::Storage;
  /// The first that applies to its views.
  Role role = Role::Other;
  /// Ascending. A folded clone stands for the views in it.
  std::vector<RowIndex> rows;
};

/// Names a row that can have children, in every snapshot of a file.
struct RowKey {
  Row::Kind kind = Row::Kind::Module;
  NodeId node = noNode;
  /// Where a page starts. For a category, this and `node` are a hash of its names.
  uint32_t first = 0;

  auto operator<=>(const RowKey&) const = default;
};

struct OutlineOptions {
  /// By class or field, there are no rows for modules.
  Grouping grouping = Grouping::Module;
  /// Where clones hold more than `mostInClones` modules and views, they are folded, but for these.
  std::set<NodeId> unfolded;
  size_t mostInClones = 100'000;

  bool operator==(const OutlineOptions&) const = default;
};

/// Built in near-linear time, without reading tensor data. The inventory and the accounting must
/// outlive it.
class Outline {
public:
  /// A parent with more rows than this has them in pages.
  static constexpr size_t mostChildren = 1500;
  static constexpr size_t pageSize = 500;

  /// `original` is the outline of the file as it was opened, with the same options, if it has been
  /// edited since.
  Outline(const Inventory& inventory, const Accounting& accounting,
          const Outline* original = nullptr, const OutlineOptions& options = {},
          const Progress& progress = {});

  /// Folds every clone, and leaves out the bonds and what clones view and keep alive.
  struct Brief {};
  Outline(const Inventory& inventory, const Accounting& accounting, Brief brief,
          const Progress& progress = {});

  const Inventory& inventory() const { return inventory_; }
  const Accounting& accounting() const { return accounting_; }
  const std::vector<Row>& rows() const { return rows_; }
  const std::vector<Bond>& bonds() const { return bonds_; }

  /// Each gives the folded clone around what has no row, or else noRow.
  RowIndex rowOfModule(ModuleIndex module) const { return moduleRows_[module]; }
  RowIndex rowOfView(ViewIndex view) const { return viewRows_[view]; }
  /// The module whose fields lead to a row.
  ModuleIndex ownerOf(RowIndex row) const;
  /// Not for a link or a view.
  RowKey keyOf(RowIndex row) const;
  /// noRow if this snapshot has no such row.
  RowIndex find(const RowKey& key) const;

  /// How many modules and links a group lists, with those in its own groups.
  uint32_t modulesIn(RowIndex group) const { return groups_[rows_[group].subject].modules; }

  /// What a row owns. The rows under one parent add up to it.
  RoleBytes bytes(RowIndex row) const;
  /// What it owned when the file was opened.
  uint64_t bytesBefore(RowIndex row) const;
  /// A tensor that holds no data, and held none when the file was opened.
  bool isVacant(RowIndex row) const { return vacant_[row]; }

  /// "3 Linear", "weight", "40 clones". Printable, like the detail.
  std::string label(RowIndex row) const;
  /// Settings as Torch prints them, a shape and type, a count, or where a link leads.
  std::string detail(RowIndex row) const;

private:
  friend class OutlineBuilder;

  struct Group {
    RowKey key;
    uint32_t modules = 0;
    uint32_t tensors = 0;
    /// The rows directly beneath.
    uint32_t children = 0;
    RoleBytes bytes;
    const Category* category = nullptr;
  };

  const Inventory& inventory_;
  const Accounting& accounting_;
  std::vector<Row> rows_;
  std::unique_ptr<const Category> categories_;
  std::vector<Group> groups_;
  std::vector<Bond> bonds_;
  std::vector<RowIndex> moduleRows_;
  std::vector<RowIndex> viewRows_;
  std::map<RowKey, RowIndex> groupRows_;
  /// What nngraph annotations call modules, by node.
  std::map<NodeId, std::string> names_;
  /// Empty without an original.
  std::vector<uint64_t> before_;
  std::vector<bool> vacant_;
};

/// The view in the same field of another snapshot, though an edit has put a new tensor there.
std::optional<ViewIndex> counterpartOf(const Inventory& from, ViewIndex view, const Inventory& in);

}  // namespace wick
