#pragma once

#include <QRectF>
#include <QString>
#include <vector>

#include "engine/views/breakdown.h"
#include "gui/core/snapshot.h"

namespace wick::gui {

/// Divides `rect` into rectangles near to squares, with areas in proportion to `weights`, which
/// are positive and best descending.
std::vector<QRectF> squarify(const std::vector<double>& weights, QRectF rect);

struct Tile {
  Part part;
  QRectF rect;
  /// The tile around this one, or -1.
  int parent = -1;
  int depth = 0;
  /// Its parts have tiles of their own, which follow it.
  bool isOpen = false;
  /// Of the band that names an open tile, or 0.
  double headerHeight = 0;
  /// Empty where there is no room for one.
  QString label;
  QString briefLabel;
};

struct Treemap {
  SnapshotPtr snapshot;
  /// Where it is set, it gives the tiles their colours.
  DiffPtr diff;
  QSizeF size;
  Grouping grouping = Grouping::Module;
  /// What the parts point to, unless they are by module.
  std::shared_ptr<const Category> categories;
  /// From the file down to the part that fills the map.
  std::vector<Part> trail;
  /// Each before the tiles inside it.
  std::vector<Tile> tiles;

  /// The innermost tile at a position, or -1.
  int tileAt(QPointF position) const;
  /// The tile of a view or module, or else the innermost that stands for it, or -1.
  int tileOf(ModuleIndex module, std::optional<ViewIndex> view) const;
};

struct TreemapQuery {
  /// What fills the map: a module, or its clones, or the file.
  ModuleIndex module = noModule;
  bool clones = false;
  QSizeF size;
  double headerHeight = 0;
  Grouping grouping = Grouping::Module;
  /// By class or field, the names that lead to what fills the map.
  std::vector<std::string> names;
  /// Those of this snapshot and grouping, if an earlier map has them.
  std::shared_ptr<const Category> categories;
};

/// Parts too small to see are merged, so the number of tiles depends on the area alone. A part
/// that has nothing but one other in it is passed through.
Treemap layOutTreemap(SnapshotPtr snapshot, const TreemapQuery& query,
                      const Progress& progress = {});

}  // namespace wick::gui
