#include "gui/tree/tree_content.h"

#include "gui/core/job.h"

namespace wick::gui {
namespace {

/// The size of the largest row that the first expansion leaves closed.
uint64_t largestFolded(const Listing& listing) {
  std::vector<LineIndex> open = listing.firstExpansion();
  std::sort(open.begin(), open.end());
  uint64_t largest = 0;
  for (LineIndex line = 0; line < listing.lines().size();) {
    const bool isOpen = std::binary_search(open.begin(), open.end(), line);
    if (!isOpen) largest = std::max(largest, listing.total({line}).total());
    line = isOpen ? line + 1 : listing.lines()[line].end;
  }
  return largest;
}

}  // namespace

SnapshotOutline::SnapshotOutline(SnapshotPtr snapshot, const Outline* original,
                                 OutlineOptions options, const Progress& progress)
    : snapshot(std::move(snapshot)),
      options(std::move(options)),
      outline(this->snapshot->inventory, this->snapshot->accounting, original, this->options,
              progress) {}

TreeContent::TreeContent(OutlinePtr current, OutlinePtr original, const ListingQuery& query,
                         const Progress& progress)
    : current(std::move(current)),
      original(std::move(original)),
      listing(outline(), query, progress),
      fullBar(this->current->snapshot->accounting.file().total()) {
  showsSharing = std::ranges::any_of(outline().bonds(), [&](const Bond& bond) {
    return bond.sharing > BondKind::Alias || query.showsAliases;
  });
  constexpr uint64_t sliver = 8;
  const uint64_t largest = largestFolded(listing);
  if (largest > 0 && largest < fullBar / sliver) fullBar = largest;
}

std::vector<Item> TreeContent::itemsAt(const std::vector<LineIndex>& lines) const {
  std::vector<Item> items;
  const auto add = [&](LineIndex line) {
    if (const Item item = Item::ofSlot(inventory(), listing.rowAt(line).slot))
      items.push_back(item);
  };
  if (current->options.grouping != Grouping::Module) {
    std::vector<bool> isTaken(listing.lines().size());
    for (const LineIndex top : lines) {
      for (LineIndex line = top; line < listing.lines()[top].end; ++line) {
        if (listing.rowAt(line).kind == Row::Kind::View && !isTaken[line]) add(line);
        isTaken[line] = true;
      }
    }
    return items;
  }
  for (LineIndex line : lines) {
    while (line != noLine && listing.rowAt(line).kind == Row::Kind::Page)
      line = listing.lines()[line].parent;
    if (line != noLine) add(line);
  }
  return items;
}

LineIndex TreeContent::lineOf(const Item& item) const {
  if (const auto view = viewOf(inventory(), item)) {
    const RowIndex row = outline().rowOfView(*view);
    const bool isHiddenAlias = row != noRow && listing.lineOf(row) == noLine &&
                               outline().rows()[row].sharing == BondKind::Alias;
    return listing.lineOf(isHiddenAlias ? outline().rowOfModule(outline().ownerOf(row)) : row);
  }
  if (item.kind == Item::Kind::Module) {
    return listing.lineOf(outline().find({Row::Kind::Module, item.node}));
  }
  if (item.kind != Item::Kind::Field || !slotOf(inventory(), item)) return noLine;
  if (const RowIndex table = outline().find({Row::Kind::Table, item.node}); table != noRow) {
    return listing.lineOf(table);
  }
  if (item.slot.holder == noNode) return noLine;
  const NodeId owner = inventory().placeOf(item.slot.holder).holder;
  const RowIndex clones = outline().find({Row::Kind::Clones, owner});
  return clones != noRow && outline().rows()[clones].slot == item.slot ? listing.lineOf(clones)
                                                                       : noLine;
}

TreeContentPtr makeTreeContent(const SnapshotPtr& current, const SnapshotPtr& original,
                               const OutlineOptions& options, const ListingQuery& query,
                               const TreeContentPtr& previous, const Progress& progress) {
  const bool sameFile = previous && previous->original->snapshot == original &&
                        previous->original->options == options;
  const auto before = sameFile ? previous->original
                               : makeLarge<SnapshotOutline>(original, nullptr, options, progress);
  auto after = before;
  if (current != original) {
    after = sameFile && previous->current->snapshot == current
                ? previous->current
                : makeLarge<SnapshotOutline>(current, &before->outline, options, progress);
  }
  return makeLarge<TreeContent>(after, before, query, progress);
}

}  // namespace wick::gui
