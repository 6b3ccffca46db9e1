#pragma once

#include "gui/views/common/ink.h"
#include "gui/views/run/run_scene.h"

namespace wick::gui {

/// Where each panel goes: in the grid that shows the first one's picture largest.
std::vector<QRectF> layOutPanels(const std::vector<RunPanel>& panels, QSizeF size, const Ink& ink);

void paintPanels(QPainter& painter, const std::vector<RunPanel>& panels, QSizeF size,
                 const Ink& ink);

}  // namespace wick::gui
