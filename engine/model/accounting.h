#pragma once

#include <array>
#include <vector>

#include "engine/model/coverage.h"
#include "engine/model/inventory.h"

namespace wick {

class FootprintFinder;

struct RoleBytes {
  std::array<uint64_t, allRoles.size()> bytes{};

  uint64_t& operator[](Role role) { return bytes[static_cast<size_t>(role)]; }
  uint64_t operator[](Role role) const { return bytes[static_cast<size_t>(role)]; }
  RoleBytes& operator+=(const RoleBytes& other);
  uint64_t total() const;
  bool operator==(const RoleBytes&) const = default;
};

/// Gives every storage byte one role and one owner, so that all figures add up.
///
/// A byte belongs to the first view that covers it, taking roles in their order, modules before
/// their clones, and then the order of the tree. A storage's unreferenced bytes belong to its
/// first view in that order.
class Accounting {
public:
  explicit Accounting(const Inventory& inventory, const Progress& progress = {});

  /// All storages of the file.
  const RoleBytes& file() const { return file_; }
  /// The bytes that a view owns: in its own role, and unreferenced ones.
  RoleBytes ofView(ViewIndex view) const;
  /// The bytes that a module and its descendants own.
  const RoleBytes& ofModule(ModuleIndex module) const { return modules_[module]; }
  /// The sizes of the views of a module and its descendants, summed with no regard to sharing.
  uint64_t viewedBy(ModuleIndex module) const { return viewed_[module]; }

private:
  struct Owned {
    uint64_t covered = 0;
    uint64_t unreferenced = 0;
  };

  void divideStorage(const Inventory& inventory, NodeId storage, FootprintFinder& finder);

  RoleBytes file_;
  std::vector<Owned> views_;
  std::vector<Role> roles_;
  std::vector<RoleBytes> modules_;
  std::vector<uint64_t> viewed_;
};

/// The size of a tensor or a bare storage, with no regard to sharing.
uint64_t viewedBytes(const Graph& graph, const View& view);

/// For sums of viewed bytes: expanded views can claim exabytes each.
uint64_t saturatingAdd(uint64_t a, uint64_t b);

/// The whole size of the distinct storages that a module and its descendants keep alive, not
/// counting linked modules. For every module, in near-linear time.
std::vector<uint64_t> keptAliveByModule(const Inventory& inventory);

}  // namespace wick
