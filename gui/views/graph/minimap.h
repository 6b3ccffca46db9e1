#pragma once

#include <QWidget>
#include <memory>

namespace wick::gui {

class Canvas;
struct GraphScene;

/// The whole graph in a corner of its canvas, while only a part is in sight. A click or a drag
/// goes there.
class Minimap : public QWidget {
  Q_OBJECT

public:
  explicit Minimap(Canvas* canvas);

  void setScene(std::shared_ptr<const GraphScene> scene);
  /// Call it whenever the canvas is painted.
  void followCanvas();

protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;

private:
  QTransform fromScene() const;

  Canvas* canvas_;
  std::shared_ptr<const GraphScene> scene_;
  QRectF shown_;
};

}  // namespace wick::gui
