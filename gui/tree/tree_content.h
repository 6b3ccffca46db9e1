#pragma once

#include "engine/views/listing.h"
#include "gui/core/selection.h"
#include "gui/core/snapshot.h"

namespace wick::gui {

/// An outline, with the snapshot that it rests on.
struct SnapshotOutline {
  SnapshotOutline(SnapshotPtr snapshot, const Outline* original, OutlineOptions options,
                  const Progress& progress);

  SnapshotPtr snapshot;
  OutlineOptions options;
  Outline outline;
};

/// All that the tree shows. It is made in a job, so that the model only looks things up.
struct TreeContent {
  using OutlinePtr = std::shared_ptr<const SnapshotOutline>;

  TreeContent(OutlinePtr current, OutlinePtr original, const ListingQuery& query,
              const Progress& progress);

  const Inventory& inventory() const { return current->snapshot->inventory; }
  const Outline& outline() const { return current->outline; }
  bool isEdited() const { return current != original; }

  /// What selecting these lines selects. A class or a field stands for the tensors beneath it.
  std::vector<Item> itemsAt(const std::vector<LineIndex>& lines) const;
  /// That of its container for an alias that is not listed, and noLine if the item has none.
  LineIndex lineOf(const Item& item) const;

  OutlinePtr current;
  OutlinePtr original;
  Listing listing;
  /// The bytes that fill a bar: those of the file, unless that would leave only slivers.
  uint64_t fullBar = 0;
  /// Some row has something to say of its sharing.
  bool showsSharing = false;
};

using TreeContentPtr = std::shared_ptr<const TreeContent>;

/// Takes time in proportion to the file's structure. Outlines are linked from `previous`, which
/// may be null.
TreeContentPtr makeTreeContent(const SnapshotPtr& current, const SnapshotPtr& original,
                               const OutlineOptions& options, const ListingQuery& query,
                               const TreeContentPtr& previous = {}, const Progress& progress = {});

}  // namespace wick::gui
