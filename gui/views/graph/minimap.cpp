#include "gui/views/graph/minimap.h"

#include <QMouseEvent>
#include <QPainter>

#include "gui/views/common/canvas.h"
#include "gui/views/common/ink.h"
#include "gui/views/graph/graph_scene.h"

namespace wick::gui {

Minimap::Minimap(Canvas* canvas) : QWidget(canvas), canvas_(canvas) {
  setAccessibleName(tr("Minimap"));
  setCursor(Qt::PointingHandCursor);
  hide();
}

void Minimap::setScene(std::shared_ptr<const GraphScene> scene) {
  scene_ = std::move(scene);
  shown_ = {};
}

void Minimap::followCanvas() {
  if (!scene_ || std::exchange(shown_, canvas_->visibleRect()) == canvas_->visibleRect()) return;
  constexpr int margin = 6;
  const QSizeF whole = scene_->layout.size;
  const QRect room = canvas_->viewport()->geometry();
  // A long chain is drawn wider than to scale, so that its boxes show.
  const QSize size = whole.scaled(room.width() / 5.0, room.height() / 2.0, Qt::KeepAspectRatio)
                         .toSize()
                         .expandedTo({36, 36});
  setGeometry({QPoint(room.right() - size.width() - margin, room.top() + margin), size});
  setVisible(shown_.width() + 1 < whole.width() || shown_.height() + 1 < whole.height());
  update();
}

QTransform Minimap::fromScene() const {
  return QTransform::fromScale(width() / scene_->layout.size.width(),
                               height() / scene_->layout.size.height());
}

void Minimap::paintEvent(QPaintEvent* /*event*/) {
  const Ink ink(*canvas_);
  QPainter painter(this);
  painter.fillRect(rect(), ink.shade(0.04));
  painter.setRenderHint(QPainter::Antialiasing);
  for (BoxIndex box = 0; box < scene_->diagram.boxes.size(); ++box) {
    if (scene_->diagram.boxes[box].kind != DiagramBox::Kind::Frame)
      painter.fillRect(fromScene().mapRect(scene_->layout.boxes[box]), ink.shade(0.4));
  }
  const QRectF frame = QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5);
  painter.setPen(ink.line);
  painter.drawRect(frame);
  painter.setPen(ink.accent);
  painter.drawRect(fromScene().mapRect(shown_).intersected(frame));
}

void Minimap::mousePressEvent(QMouseEvent* event) {
  mouseMoveEvent(event);
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
  canvas_->scrollTo(fromScene().inverted().map(event->position()),
                    QRectF(canvas_->viewport()->rect()).center());
}

}  // namespace wick::gui
