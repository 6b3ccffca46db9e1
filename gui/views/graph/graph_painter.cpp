#include "gui/views/graph/graph_painter.h"

#include <QPainter>
#include <QPainterPath>

#include "gui/core/text.h"
#include "gui/core/theme.h"

namespace wick::gui {
namespace {

constexpr double radius = 5;
constexpr double leastReadableZoom = 0.3;

QPainterPath pathOf(const Route& route) {
  QPainterPath path(route.curve.first());
  for (qsizetype i = 1; i + 2 < route.curve.size(); i += 3) {
    path.cubicTo(route.curve[i], route.curve[i + 1], route.curve[i + 2]);
  }
  return path;
}

class GraphPainter {
public:
  GraphPainter(QPainter& painter, const GraphScene& scene, const QRectF& exposed, const Ink& ink,
               GraphMarks marks)
      : painter_(painter),
        scene_(scene),
        exposed_(exposed.adjusted(-80, -20, 80, 20)),
        ink_(ink),
        selected_(marks.selected),
        firstNan_(marks.firstNan),
        detailed_(painter.transform().m11() >= leastReadableZoom) {}

  void paint() {
    forVisibleBoxes(true, &GraphPainter::paintFrame);
    for (size_t i = 0; i < scene_.diagram.edges.size(); ++i) paintEdge(i);
    for (size_t i = 0; i < scene_.diagram.ties.size(); ++i) paintTie(i);
    if (detailed_) forVisibleBoxes(true, &GraphPainter::paintFrameTitle);
    forVisibleBoxes(false, &GraphPainter::paintBox);
    if (firstNan_ != noBox) paintRing(firstNan_, toneColor(Tone::Bad));
    if (selected_ != noBox) paintRing(selected_, ink_.accent);
    if (firstNan_ != noBox && detailed_) paintNanTag();
  }

private:
  void paintRing(BoxIndex box, const QColor& color) {
    painter_.setBrush(Qt::NoBrush);
    painter_.setPen(QPen(color, std::max(2.0, 1.5 / painter_.transform().m11())));
    const double gap = isFrame(box) ? 0 : 3;
    painter_.drawRoundedRect(scene_.layout.boxes[box].adjusted(-gap, -gap, gap, gap), radius + 2,
                             radius + 2);
  }

  /// Above the right corner, clear of the title and of the edge that comes in.
  void paintNanTag() {
    const QString text = QObject::tr("first NaN");
    const QPointF corner = scene_.layout.boxes[firstNan_].topRight();
    paintTag(painter_, {corner + QPointF(-20, -16), QSizeF(tagWidth(text, ink_), 16)}, text,
             toneColor(Tone::Bad), ink_);
  }

  bool isFrame(BoxIndex box) const {
    return scene_.diagram.boxes[box].kind == DiagramBox::Kind::Frame;
  }

  bool isVisible(const Route& route) const {
    return exposed_.intersects(route.curve.boundingRect().adjusted(-1, -1, 1, 1));
  }

  void forVisibleBoxes(bool frames, void (GraphPainter::*paintOne)(BoxIndex)) {
    for (BoxIndex box = 0; box < scene_.diagram.boxes.size(); ++box) {
      if (isFrame(box) == frames && exposed_.intersects(scene_.layout.boxes[box])) {
        (this->*paintOne)(box);
      }
    }
  }

  QColor frameColor(BoxIndex box) const {
    bool odd = false;
    for (; box != noBox; box = scene_.diagram.boxes[box].frame) odd = !odd;
    return ink_.shade(odd ? 0.012 : 0.045);
  }

  void paintFrame(BoxIndex box) {
    // Filling all of a frame that is many screens tall is slow.
    const QRectF rect = scene_.layout.boxes[box].adjusted(0.5, 0.5, -0.5, -0.5) & exposed_;
    painter_.setPen(ink_.line);
    painter_.setBrush(frameColor(box));
    painter_.drawRoundedRect(rect, radius + 2, radius + 2);
  }

  void paintFrameTitle(BoxIndex box) {
    QRectF rect = scene_.titleRect(box).adjusted(boxPadding + foldSignWidth - 1, 0, -2, 0);
    const QString& title = scene_.texts[box].title;
    rect.setWidth(std::min(rect.width(), textWidth(ink_.small, title) + 2));
    QColor veil = frameColor(box);
    veil.setAlphaF(0.85F);
    painter_.fillRect(rect.adjusted(-1, 4, 0, -3), veil);
    paintText(painter_, rect, title, {ink_.small, ink_.muted});
    paintFoldSign(box, ink_.muted);
  }

  void paintFoldSign(BoxIndex box, const QColor& color) {
    const QPointF centre = scene_.foldRect(box).center() + QPointF(1, 0);
    const QPolygonF sign = isFrame(box) ? QPolygonF({{-3.5, -1.5}, {0, 2}, {3.5, -1.5}})
                                        : QPolygonF({{-1.5, -3.5}, {2, 0}, {-1.5, 3.5}});
    painter_.setPen(QPen(color, 1.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter_.drawPolyline(sign.translated(centre));
  }

  void paintEdge(size_t index) {
    const DiagramEdge& edge = scene_.diagram.edges[index];
    const Route& route = scene_.layout.edges[index];
    if (!isVisible(route)) return;
    const bool marked = edge.from == selected_ || edge.to == selected_;
    const QColor color = marked ? ink_.accent : ink_.shade(0.52);
    QPen pen(color, marked ? 1.8 : 1.1);
    if (detailed_ && edge.kind == DiagramEdge::Kind::Assumed) pen.setDashPattern({1, 2.5});
    if (detailed_ && edge.kind == DiagramEdge::Kind::Feedback) pen.setDashPattern({7, 4});
    painter_.strokePath(pathOf(route), pen);
    if (!detailed_) return;

    const QPointF end = route.curve.last();
    const QPointF along = route.tip - end;
    const QPointF across = QPointF(-along.y(), along.x()) * 0.5;
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(color);
    painter_.drawPolygon(QPolygonF({route.tip, end + across, end - across}));
    if (edge.item > 0) {
      // On the side that the edge does not come from.
      const bool right = along.x() >= 0;
      paintText(painter_, {route.tip + QPointF(right ? 5 : -65, -16), QSizeF(60, 14)},
                QString::number(edge.item),
                {ink_.small, ink_.muted, right ? Qt::AlignLeft : Qt::AlignRight});
    }
  }

  void paintTie(size_t index) {
    const DiagramTie& tie = scene_.diagram.ties[index];
    const Route& route = scene_.layout.ties[index];
    if (!isVisible(route)) return;
    const QColor color = roleColor(Role::Parameter);
    QPen pen(color, tie.first == selected_ || tie.second == selected_ ? 2.6 : 1.6);
    if (detailed_) pen.setDashPattern({3, 2});
    painter_.strokePath(pathOf(route), pen);
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(color);
    painter_.drawEllipse(route.curve.first(), 4, 4);
    painter_.drawEllipse(route.curve.last(), 4, 4);
  }

  void paintBox(BoxIndex index) {
    const DiagramBox& box = scene_.diagram.boxes[index];
    const QRectF rect = scene_.layout.boxes[index];
    const bool isModule =
        box.kind == DiagramBox::Kind::Layer || box.kind == DiagramBox::Kind::Folded;
    const QColor band = box.hasParameters ? roleColor(Role::Parameter)
                        : isModule        ? ink_.shade(detailed_ ? 0.13 : 0.3)
                                          : ink_.base;
    if (!detailed_) return painter_.fillRect(rect, isModule ? band : ink_.shade(0.3));

    const QPen outline(box.hasParameters ? band : ink_.shade(isModule ? 0.3 : 0.5), 1);
    const QRectF edge = rect.adjusted(0.5, 0.5, -0.5, -0.5);
    const double corner = isModule ? radius : scene_.titleHeight / 2;
    painter_.setPen(outline);
    painter_.setBrush(ink_.base);
    if (box.kind == DiagramBox::Kind::Folded) {
      painter_.drawRoundedRect(edge.translated(3, 3), corner, corner);
    }
    painter_.setBrush(band);
    painter_.drawRoundedRect(edge, corner, corner);
    if (isModule && rect.height() > scene_.titleHeight) {
      const QRectF body = rect.adjusted(1, scene_.titleHeight, -1, -1);
      painter_.setPen(Qt::NoPen);
      painter_.setBrush(ink_.base);
      painter_.drawRoundedRect(body, corner - 1, corner - 1);
      painter_.drawRect(QRectF(body.topLeft(), QSizeF(body.width(), corner)));
    }
    paintBoxText(index, box.hasParameters ? textOn(band) : ink_.text);
  }

  void paintBoxText(BoxIndex box, const QColor& titleColor) {
    const BoxText& text = scene_.texts[box];
    QRectF line = scene_.titleRect(box).adjusted(boxPadding, 0, -boxPadding, 0);
    const bool folded = scene_.diagram.boxes[box].kind == DiagramBox::Kind::Folded;
    if (folded) paintFoldSign(box, titleColor);
    paintText(painter_, line.adjusted(folded ? foldSignWidth : 0, 0, 0, 0), text.title,
              {ink_.font, titleColor, folded ? Qt::AlignLeft : Qt::AlignHCenter});

    line = {line.left(), line.bottom() + 2, line.width(), ink_.smallHeight};
    for (const auto& [content, color] :
         {std::pair(text.detail, ink_.muted), {text.shape, ink_.text}}) {
      if (content.isEmpty()) continue;
      paintText(painter_, line, content, {ink_.small, color, Qt::AlignHCenter});
      line.translate(0, ink_.smallHeight);
    }
    double tags = -4;
    for (const PlanTag& tag : text.tags) tags += tagWidth(tag.text, ink_) + 4;
    line.adjust((line.width() - tags) / 2, 3, 0, 3);
    for (const PlanTag& tag : text.tags) {
      const QColor color = toneColor(tag.shareable ? Tone::Good : Tone::Warning);
      line.setLeft(line.left() + paintTag(painter_, line, tag.text, color, ink_) + 4);
    }
  }

  QPainter& painter_;
  const GraphScene& scene_;
  QRectF exposed_;
  const Ink& ink_;
  BoxIndex selected_;
  BoxIndex firstNan_;
  bool detailed_;
};

}  // namespace

void paintGraph(QPainter& painter, const GraphScene& scene, const QRectF& exposed, const Ink& ink,
                GraphMarks marks) {
  GraphPainter(painter, scene, exposed, ink, marks).paint();
}

}  // namespace wick::gui
