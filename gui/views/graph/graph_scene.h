#pragma once

#include <QStringList>

#include "engine/views/diagram_plan.h"
#include "gui/core/snapshot.h"
#include "gui/views/common/ink.h"
#include "gui/views/graph/layered_layout.h"

namespace wick::gui {

/// A verdict of the plan, as a box wears it.
struct PlanTag {
  QString text;
  bool shareable = false;
};

/// The text of a box, ready to draw.
struct BoxText {
  QString title;
  QString detail;
  QString shape;
  std::vector<PlanTag> tags;
};

/// All that the graph view draws. The lists are by box.
struct GraphScene {
  SnapshotPtr snapshot;
  ModuleIndex model = noModule;
  Diagram diagram;
  std::vector<BoxText> texts;
  /// Empty without the overlay.
  std::vector<BoxPlan> plans;
  LayeredLayout layout;
  double titleHeight = 0;

  /// The innermost box at a position, or noBox.
  BoxIndex boxAt(QPointF position) const;
  /// The band that names a box.
  QRectF titleRect(BoxIndex box) const;
  /// The sign that folds or unfolds a container. Null for other boxes.
  QRectF foldRect(BoxIndex box) const;
  /// Plain text.
  QString describe(BoxIndex box) const;
  /// A line for each verdict on a box.
  QStringList verdicts(BoxIndex box) const;
};

/// Room around the text of a box, and for the sign that folds it.
inline constexpr double boxPadding = 8;
inline constexpr double foldSignWidth = 14;

struct GraphQuery {
  ModuleIndex model = noModule;
  DiagramOptions options;
  /// Either may be null.
  const CallShapes* shapes = nullptr;
  const SharingPlan* plan = nullptr;
};

GraphScene makeGraphScene(SnapshotPtr snapshot, const GraphQuery& query, const Ink& ink,
                          const Progress& progress = {});

}  // namespace wick::gui
