#pragma once

#include <QObject>
#include <optional>
#include <vector>

#include "engine/model/inventory.h"

namespace wick::gui {

/// A thing that can be selected, named by ids that survive edits.
struct Item {
  enum class Kind : uint8_t {
    None,     ///< nothing, which stands for the whole file
    Module,   ///< `node` is the module
    View,     ///< `node` is the tensor or bare storage, and `slot` holds it
    Storage,  ///< `node` is the storage
    Field,    ///< any other value: `slot` holds it, and `node` is its id if it has one
  };

  Kind kind = Kind::None;
  NodeId node = noNode;
  Slot slot;

  static Item ofModule(const Inventory& inventory, ModuleIndex module);
  static Item ofView(const Inventory& inventory, ViewIndex view);
  static Item ofStorage(NodeId storage) { return {Kind::Storage, storage, {}}; }
  /// A module, a view or a field, according to what the slot holds.
  static Item ofSlot(const Inventory& inventory, Slot slot);

  explicit operator bool() const { return kind != Kind::None; }
  bool operator==(const Item&) const = default;
};

/// The item's view, or for a storage its first. Nothing if an edit has removed it.
std::optional<ViewIndex> viewOf(const Inventory& inventory, const Item& item);
/// The module that the item is, or that holds it. Otherwise noModule.
ModuleIndex moduleOf(const Inventory& inventory, const Item& item);
/// Where the item is in this snapshot. Nothing for the whole file and for a removed item.
std::optional<Slot> slotOf(const Inventory& inventory, const Item& item);

/// The tensor that a report's path names, or else its module, or else whatever is there.
Item itemAtPath(const Inventory& inventory, const std::string& path, NodeId module);

/// The one selection of an open file. Every view both follows it and sets it.
class Selection : public QObject {
  Q_OBJECT

public:
  using QObject::QObject;

  /// The item that detail views show.
  Item current() const { return items_.empty() ? Item() : items_.front(); }
  /// The current item first. Only the tree selects more than one.
  const std::vector<Item>& items() const { return items_; }

  void select(const Item& item);
  void select(std::vector<Item> items);

Q_SIGNALS:
  void changed();
  /// A view asks for the window's context menu on the current item.
  void menuRequested(const QPoint& globalPosition);

private:
  std::vector<Item> items_;
};

}  // namespace wick::gui
