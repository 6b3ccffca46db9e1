#include "gui/tree/link_gutter.h"

#include <QApplication>
#include <QHeaderView>
#include <QMouseEvent>
#include <QPainter>
#include <QPainterPath>
#include <QToolTip>

#include "gui/core/text.h"
#include "gui/core/theme.h"
#include "gui/tree/module_tree.h"
#include "gui/tree/tree_tips.h"

namespace wick::gui {
namespace {

// In pixels.
constexpr double laneWidth = 5;
constexpr double firstLane = 13;
constexpr double dotInset = 5;
constexpr double dotRadius = 2.75;
constexpr double bend = 4;

}  // namespace

LinkGutter::LinkGutter(ModuleTree* tree, QWidget* parent) : QWidget(parent), tree_(tree) {
  setAccessibleName(tr("Links between rows that share"));
  setAccessibleDescription(tr("In the tree, Alt+Down and Alt+Up follow the link of a row."));
  setFixedWidth(qRound(firstLane + Link::lanes * laneWidth));
  setMouseTracking(true);
  connect(tree, &ModuleTree::screenChanged, this, [this] { update(); });
}

double LinkGutter::laneX(int lane) const {
  return width() - firstLane - lane * laneWidth + 0.5;
}

LinkGutter::Scene LinkGutter::scene() const {
  Scene scene{tree_->rowsOnScreen()};
  if (scene.rows.empty()) return scene;
  scene.links = layOutLinks(tree_->content()->listing, scene.rows, tree_->currentLine());
  const QRect first = tree_->rectOf(scene.rows[0].line);
  scene.top = tree_->viewport()->y() + first.top();
  scene.rowHeight = first.height();
  return scene;
}

void LinkGutter::paintLink(QPainter& painter, const Scene& scene, const Link& link) const {
  const Bond& bond = tree_->content()->outline().bonds()[link.bond];
  const QColor base = palette().color(QPalette::Base);
  const bool stands = link.isCurrent || link.bond == hovered_;
  QColor color = bond.sharing == BondKind::Module ? toneColor(Tone::Accent) : roleColor(bond.role);
  if (!stands && bond.sharing < BondKind::Module) color = blend(base, color, 0.6);

  const double x = laneX(link.lane);
  const double dot = width() - dotInset;
  const auto yOf = [&](const Link::End& end) { return std::floor(scene.middleOf(end.row)) + 0.5; };
  QPainterPath path;
  path.moveTo(x, link.goesUp ? scene.top : yOf(link.ends.front()) + bend);
  path.lineTo(x, link.goesDown ? height() : yOf(link.ends.back()) - bend);
  for (const Link::End& end : link.ends) {
    const double y = yOf(end);
    const bool isFirst = !link.goesUp && &end == &link.ends.front();
    path.moveTo(x, isFirst ? y + bend : y - bend);
    path.quadTo(x, y, x + bend, y);
    path.lineTo(dot, y);
  }
  painter.strokePath(path, QPen(color, stands || bond.sharing >= BondKind::Module ? 2 : 1.2));
  painter.setPen(QPen(color, 1.2));
  for (const Link::End& end : link.ends) {
    painter.setBrush(end.isFolded ? base : color);
    painter.drawEllipse(QPointF(dot, yOf(end)), dotRadius, dotRadius);
  }
}

void LinkGutter::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  QStyleOptionHeader corner;
  corner.initFrom(tree_->header());
  corner.rect = {0, 0, width() + 2, tree_->viewport()->y()};
  corner.state |= QStyle::State_Horizontal;
  style()->drawControl(QStyle::CE_HeaderSection, &corner, &painter, tree_->header());

  painter.setClipRect(rect().adjusted(0, corner.rect.height(), 0, 0));
  painter.setRenderHint(QPainter::Antialiasing);
  Scene shown = scene();
  std::ranges::stable_sort(shown.links, {}, [this](const Link& link) {
    return std::tuple(link.bond == hovered_, link.isCurrent,
                      tree_->content()->outline().bonds()[link.bond].sharing);
  });
  for (const Link& link : shown.links) paintLink(painter, shown, link);
}

std::optional<LinkGutter::Hit> LinkGutter::hitAt(QPointF position) const {
  const Scene shown = scene();
  const int row = static_cast<int>(std::floor((position.y() - shown.top) / shown.rowHeight));
  if (row < 0 || row >= std::ssize(shown.rows)) return {};
  std::optional<Hit> hit;
  double least = laneWidth;
  for (const Link& link : shown.links) {
    if ((row < link.ends.front().row && !link.goesUp) ||
        (row > link.ends.back().row && !link.goesDown)) {
      continue;
    }
    double distance = std::abs(position.x() - laneX(link.lane));
    // Between its lane and its dot, a link yields only to the lanes that it crosses.
    if (position.x() > laneX(link.lane) &&
        std::ranges::count(link.ends, row, &Link::End::row) > 0) {
      distance = std::min(distance, laneWidth / 2 - 1);
    }
    if (distance >= least) continue;
    least = distance;
    hit = {link.bond, shown.rows[row]};
  }
  return hit;
}

void LinkGutter::hover(BondIndex bond) {
  if (std::exchange(hovered_, bond) == bond) return;
  bond == noBond ? unsetCursor() : setCursor(Qt::PointingHandCursor);
  update();
}

void LinkGutter::mouseMoveEvent(QMouseEvent* event) {
  hover(hitAt(event->position()).value_or(Hit()).bond);
}

void LinkGutter::leaveEvent(QEvent* /*event*/) {
  hover(noBond);
}

void LinkGutter::mousePressEvent(QMouseEvent* event) {
  const auto hit = hitAt(event->position());
  if (!hit || event->button() != Qt::LeftButton) return;
  tree_->setFocus(Qt::MouseFocusReason);
  tree_->goTo(nextLineOf(tree_->content()->listing, hit->bond, hit->row,
                         event->modifiers().testFlag(Qt::ShiftModifier)));
}

void LinkGutter::wheelEvent(QWheelEvent* event) {
  QApplication::sendEvent(tree_->viewport(), event);
}

bool LinkGutter::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QString tip;
  if (const auto hit = hitAt(help->pos())) {
    const Listing& listing = tree_->content()->listing;
    const auto lines = listing.linesOf(hit->bond);
    const auto near = std::ranges::lower_bound(lines, hit->row.line);
    const RowIndex from = listing.lines()[near == lines.end() ? lines.back() : *near].row;
    tip = describeCell(listing.outline(), from, TreeModel::Name).section('\n', 0, 0) + '\n' +
          describeBond(listing.outline(), hit->bond, from) + '\n' +
          tr("A click goes to the next of them (Alt+Down).");
  }
  QToolTip::showText(help->globalPos(), plainTip(tip), this);
  return true;
}

}  // namespace wick::gui
