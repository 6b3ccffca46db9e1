#include "gui/views/sharing/lane_painter.h"

#include <QPainter>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/views/names.h"
#include "engine/views/values.h"
#include "gui/core/text.h"
#include "gui/core/theme.h"
#include "gui/views/common/descriptions.h"

namespace wick::gui {
namespace {

struct Tag {
  QString text;
  Tone tone;
};

std::vector<Tag> tagsOf(const Lane& lane) {
  std::vector<Tag> tags;
  if (lane.tied) tags.push_back({QObject::tr("tied"), Tone::Accent});
  if (lane.flattened) tags.push_back({QObject::tr("flattened"), Tone::Good});
  if (lane.unreferencedBytes > 0) {
    tags.push_back(
        {QObject::tr("%1 unreferenced").arg(bytesText(lane.unreferencedBytes)), Tone::Warning});
  }
  if (lane.views > 1) tags.push_back({toQt(plural(lane.views, "view")), Tone::Muted});
  return tags;
}

void paintTitle(QPainter& painter, const LaneLayout& layout, size_t index, QRectF rect,
                const Ink& ink) {
  const Lane& lane = layout.lanes.lanes[index];
  const QString size = bytesText(layout.snapshot->graph().storage(lane.storage)->bytes());
  rect.setRight(rect.right() - 10 -
                paintText(painter, rect, size, {ink.bold, ink.text, Qt::AlignRight}));
  const std::vector<Tag> tags = tagsOf(lane);
  double tagsWidth = 4;
  for (const Tag& tag : tags) tagsWidth += tagWidth(tag.text, ink) + 4;
  QRectF name = rect;
  name.setWidth(std::max(rect.width() - tagsWidth - 1, rect.width() * 0.4));
  rect.setLeft(rect.left() + 8 +
               paintText(painter, name, pathText(layout.snapshot->inventory, lane.first),
                         {ink.font, ink.text, Qt::AlignLeft, Qt::ElideLeft}));
  for (const Tag& tag : tags) {
    rect.setLeft(rect.left() + paintTag(painter, rect, tag.text, toneColor(tag.tone), ink) + 4);
  }
}

void paintBarLabel(QPainter& painter, const Inventory& inventory, const LaneBar& bar, bool isAlone,
                   QRectF rect, const TextStyle& style) {
  const View& view = inventory.views()[bar.view];
  rect.adjust(5, 0, -5, 0);
  if (bar.count > 1 && rect.width() > 100) {
    const QString more = QObject::tr("and %1 alike").arg(countText(bar.count - 1));
    rect.setRight(rect.right() - 10 -
                  paintText(painter, rect, more, {style.font, style.color, Qt::AlignRight}));
  }
  // The longest name that fits.
  QString label = toQt(viewLabel(inventory, view));
  const QString path = pathText(inventory, bar.view);
  QString about = typeset(describeShape(wick::viewOf(inventory.graph(), view.node)));
  if (view.module != noModule && !inventory.classNameOf(view.module).empty())
    about += QObject::tr(" in %1").arg(toQt(shortClassName(inventory, view.module)));
  // The title of the lane has the path of a bar that is alone.
  const QStringList longer{isAlone ? about : path + "  ·  " + about, path};
  const auto fitting = std::find_if(longer.begin(), longer.end(), [&](const QString& text) {
    return textWidth(style.font, text) <= rect.width();
  });
  paintText(painter, rect, fitting != longer.end() ? *fitting : label, style);
}

void paintBar(QPainter& painter, const LaneLayout& layout, size_t lane, const LaneBar& bar,
              double width, const Ink& ink) {
  const Inventory& inventory = layout.snapshot->inventory;
  QRectF rect = layout.barRect(lane, bar, width);
  if (rect.width() > 2) rect.adjust(0, 0, -1, 0);
  const QColor solid = roleColor(inventory.views()[bar.view].role);
  const QColor fill = bar.hasGaps ? blend(ink.base, solid, 0.3) : solid;
  painter.fillRect(rect, fill);
  // The runs of a strided view stand along its foot, clear of the label.
  for (const Range run : bar.runs) {
    const QRectF span = layout.rangeRect(lane, run, width);
    painter.fillRect(QRectF(span.left(), rect.bottom() - 4, span.width(), 4), solid);
  }
  if (rect.width() > 34)
    paintBarLabel(painter, inventory, bar, layout.lanes.lanes[lane].bars.size() == 1, rect,
                  {ink.small, textOn(fill)});
}

}  // namespace

void paintLanes(QPainter& painter, const LaneLayout& layout, const QRectF& exposed, const Ink& ink,
                std::optional<LaneLayout::Place> selected) {
  const double width = exposed.width();
  const std::vector<Lane>& lanes = layout.lanes.lanes;
  for (size_t i = layout.laneAt(exposed.top());
       i < lanes.size() && layout.tops[i] < exposed.bottom(); ++i) {
    const Lane& lane = lanes[i];
    const bool isSelected = selected && selected->lane == i;
    if (isSelected) painter.fillRect(layout.laneRect(i, width), blend(ink.base, ink.accent, 0.09));
    paintTitle(painter, layout, i, layout.titleRect(i, width), ink);
    const Range whole{0, layout.snapshot->graph().storage(lane.storage)->count};
    painter.fillRect(layout.rangeRect(i, whole, width), ink.shade(0.06));
    for (const Range gap : lane.unreferenced) {
      paintRole(painter, layout.rangeRect(i, gap, width), Role::Unreferenced, ink);
    }
    for (const LaneBar& bar : lane.bars) paintBar(painter, layout, i, bar, width, ink);
    if (isSelected && selected->bar) {
      paintSelection(painter, layout.barRect(i, lane.bars[*selected->bar], width), ink);
    }
  }
}

QString describePlace(const LaneLayout& layout, LaneLayout::Place place) {
  const Inventory& inventory = layout.snapshot->inventory;
  const Lane& lane = layout.lanes.lanes[place.lane];
  const Storage& storage = *inventory.graph().storage(lane.storage);
  QStringList lines;
  if (place.bar) {
    const LaneBar& bar = lane.bars[*place.bar];
    const Tensor tensor = wick::viewOf(inventory.graph(), inventory.views()[bar.view].node);
    lines << describeView(inventory, bar.view)
          << QObject::tr("Elements %1 to %2 of %3, with strides %4")
                 .arg(countText(bar.extent.begin + firstIndexOf(inventory.graph())),
                      countText(bar.extent.end - 1 + firstIndexOf(inventory.graph())),
                      countText(storage.count),
                      toQt(formatShape(tensor.stride)).replace('x', ", "));
    if (bar.count > 1) {
      lines
          << QObject::tr("The same elements as %1").arg(toQt(plural(bar.count - 1, "other view")));
    }
    return lines.join('\n');
  }
  lines << QObject::tr("The storage of %1").arg(pathText(inventory, lane.first))
        << toQt(storageClassOf(storage) + " of " + plural(storage.count, "element") + ", " +
                plural(storage.bytes(), "byte"))
        << QObject::tr("%1, %2 in clones")
               .arg(toQt(plural(lane.views, "view")), countText(lane.viewsInClones));
  if (lane.hiddenViews > 0) lines << QObject::tr("Not drawn: %1").arg(countText(lane.hiddenViews));
  if (lane.tied) lines << QObject::tr("Tied: views overlap, so training one changes another.");
  if (lane.flattened) lines << QObject::tr("Flattened: views are slices, side by side.");
  if (lane.unreferencedBytes > 0) {
    lines << QObject::tr("No view covers %1.").arg(exactBytesText(lane.unreferencedBytes));
  }
  return lines.join('\n');
}

}  // namespace wick::gui
