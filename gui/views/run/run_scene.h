#pragma once

#include <QImage>

#include "engine/views/rendering.h"
#include "engine/views/statistics.h"
#include "gui/core/snapshot.h"
#include "gui/panels/run_form.h"

namespace wick::gui {

/// What the Run view is asked for.
struct RunQuery {
  NodeId model = noNode;
  /// The module whose activations are wanted, or noNode.
  NodeId layer = noNode;
  RunChoice run;
  PictureOptions picture;
  layers::Mode mode = layers::Mode::AsSaved;
};

/// One value of a run, as it is shown.
struct RunPanel {
  QString title;
  /// Its shape, or why there is no value.
  QString detail;
  Look look = Look::Picture;
  QImage image;
  std::vector<RankedClass> ranks;
  std::optional<Statistics> statistics;
  /// Of a module's values, which also get a histogram in the colour of this role.
  std::optional<Role> role;
  /// The values themselves, where they are too few to make a picture.
  QString numbers;

  /// "−1 to 1, mean 0.1 ± 0.5".
  QString figures() const;
  /// All of it, as plain text.
  QString describe() const;
};

/// All that the Run view shows. It is made in a job.
struct RunScene {
  /// `original` may be `file`. Throws if the model of `file` cannot run.
  RunScene(SnapshotPtr file, const SnapshotPtr& original, const RunQuery& query,
           const Progress& progress);

  SnapshotPtr file;
  std::vector<RunPanel> panels;
  QString caption;
  NodeId firstNan = noNode;
  bool holdsMean = false;
};

}  // namespace wick::gui
