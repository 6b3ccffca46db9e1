#include "gui/views/treemap/treemap_view.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>

#include "gui/core/text.h"
#include "gui/core/theme.h"
#include "gui/views/common/breadcrumbs.h"
#include "gui/views/common/canvas.h"
#include "gui/views/common/descriptions.h"
#include "gui/views/common/heat.h"
#include "gui/views/treemap/treemap_painter.h"
#include "gui/widgets/grouping_box.h"

namespace wick::gui {
namespace {

bool contains(const Inventory& inventory, ModuleIndex outer, ModuleIndex inner) {
  return outer == noModule || (outer <= inner && inner < inventory.modules()[outer].end);
}

void addViews(const Inventory& inventory, const Category& category, std::vector<Item>& items) {
  for (const Category& part : category.parts) addViews(inventory, part, items);
  for (const ViewIndex view : category.views) items.push_back(Item::ofView(inventory, view));
}

/// The names that lead from one category down to another.
bool findNames(const Category& from, const Category* to, std::vector<std::string>& names) {
  for (const Category& part : from.parts) {
    names.push_back(part.name);
    if (&part == to || findNames(part, to, names)) return true;
    names.pop_back();
  }
  return false;
}

}  // namespace

TreemapView::TreemapView(Selection* selection, QWidget* parent)
    : DetailView(selection, parent),
      grouping_(new GroupingBox(tr("Grouping of the treemap"))),
      breadcrumbs_(new Breadcrumbs) {
  const auto paint = [this](QPainter& painter, const QRectF& exposed) {
    // Until the layout for a new size arrives, the old one is stretched.
    painter.scale(exposed.width() / map_->size.width(), exposed.height() / map_->size.height());
    paintTreemap(painter, *map_, Ink(*this), current_, hovered_);
  };
  canvas_ = new Canvas(tr("Treemap of bytes"),
                       {.paint = paint,
                        .tip = [this](QPointF at) { return describe(map_->tileAt(at)); },
                        .key = [this](int key) { return handleKey(key); }});
  bar().addWidget(grouping_);
  bar().addWidget(breadcrumbs_);
  setContent(canvas_);

  connect(grouping_, &QComboBox::currentIndexChanged, this, [this] {
    zoomedNames_.clear();
    rebuild();
  });
  connect(breadcrumbs_, &Breadcrumbs::chosen, this, [this](int at) { zoomTo(map_->trail[at]); });
  connect(canvas_, &Canvas::resized, this, &TreemapView::rebuild);
  connect(canvas_, &Canvas::clicked, this, [this](QPointF at) { choose(map_->tileAt(at)); });
  connect(canvas_, &Canvas::hovered, this, [this](std::optional<QPointF> at) {
    const int tile = at && map_ ? map_->tileAt(*at) : -1;
    if (std::exchange(hovered_, tile) != tile) canvas_->repaintContent();
  });
  connect(canvas_, &Canvas::doubleClicked, this,
          [this](QPointF at) { zoomInto(map_->tileAt(at)); });
  connect(canvas_, &Canvas::wheeled, this,
          [this](QPointF at, bool inwards) { inwards ? zoomToward(map_->tileAt(at)) : zoomOut(); });
  connect(canvas_, &Canvas::menuRequested, selection, &Selection::menuRequested);
}

void TreemapView::rebuild() {
  if (!snapshot()) return;
  const bool isKnown =
      map_ && map_->snapshot == snapshot() && map_->grouping == grouping_->grouping();
  const TreemapQuery query{.module = moduleOf(snapshot()->inventory, {Item::Kind::Module, zoomed_}),
                           .clones = zoomedToClones_,
                           .size = canvas_->viewport()->size(),
                           .headerHeight = Ink(*this).smallHeight + 4,
                           .grouping = grouping_->grouping(),
                           .names = zoomedNames_,
                           .categories = isKnown ? map_->categories : nullptr};
  job().start([snapshot = snapshot(), query](
                  const Progress& progress) { return layOutTreemap(snapshot, query, progress); },
              [this](Treemap map) { present(std::move(map)); });
}

void TreemapView::setDiff(DiffPtr diff, const SnapshotPtr& of) {
  diff_ = std::move(diff);
  compared_ = of;
  if (map_ && map_->snapshot == snapshot()) present(*map_);
}

void TreemapView::present(Treemap map) {
  map.diff = compared_.lock() == map.snapshot ? diff_ : nullptr;
  map_ = std::make_shared<const Treemap>(std::move(map));
  current_ = hovered_ = -1;
  QStringList trail;
  for (const Part& part : map_->trail) trail << toQt(partLabel(map_->snapshot->inventory, part));
  breadcrumbs_->setTrail(trail);
  if (map_->tiles.empty()) {
    return showHint(tr("This file holds no tensor data. The Fields view shows what it does hold."));
  }
  showContent();
  setCaption(map_->diff ? heatLegend() : QString());
  mark();
}

void TreemapView::follow() {
  if (!map_) return;
  const Inventory& inventory = map_->snapshot->inventory;
  const ModuleIndex selected = moduleOf(inventory, selection().current());
  const auto around = std::find_if(map_->trail.rbegin(), map_->trail.rend(), [&](const Part& part) {
    return contains(inventory, part.module, selected);
  });
  if (selected != noModule && around != map_->trail.rbegin()) zoomTo(*around);
  mark();
}

void TreemapView::mark() {
  const Inventory& inventory = map_->snapshot->inventory;
  const Item item = selection().current();
  // Several tiles may stand for one item, and the one that was clicked should keep the mark.
  if (current_ < 0 || itemsOf(current_) != selection().items()) {
    current_ = map_->tileOf(moduleOf(inventory, item), viewOf(inventory, item));
  }
  canvas_->announce(describe(current_));
  canvas_->repaintContent();
}

std::vector<Item> TreemapView::itemsOf(int tile) const {
  const Inventory& inventory = map_->snapshot->inventory;
  const Part& part = map_->tiles[tile].part;
  std::vector<Item> items;
  if (part.kind == Part::Kind::View || part.kind == Part::Kind::Unreferenced) {
    items.push_back(Item::ofView(inventory, part.view));
  } else if (part.kind == Part::Kind::Category) {
    addViews(inventory, *part.category, items);
  } else if (part.module != noModule) {
    items.push_back(Item::ofModule(inventory, part.module));
  }
  return items;
}

void TreemapView::choose(int tile) {
  if (tile < 0) return;
  current_ = tile;
  selection().select(itemsOf(tile));
  mark();
}

QString TreemapView::describe(int tile) const {
  if (tile < 0) return {};
  const Inventory& inventory = map_->snapshot->inventory;
  const Part& part = map_->tiles[tile].part;
  QStringList lines;
  if (part.kind != Part::Kind::Module && part.kind != Part::Kind::View) {
    lines << toQt(partLabel(inventory, part));
  }
  if (part.kind == Part::Kind::View || part.kind == Part::Kind::Unreferenced) {
    lines << describeView(inventory, part.view);
  } else if (part.module != noModule) {
    lines << describeModule(inventory, part.module);
  }
  const uint64_t total = part.bytes.total();
  lines << tr("%1 (%2), %3 of all tensor data")
               .arg(bytesText(total), exactBytesText(total),
                    shareText(total, map_->trail.front().bytes.total()));
  for (const Role role : allRoles) {
    if (part.bytes[role] == 0 || part.bytes[role] == total) continue;
    lines << roleTitle(role) + ": " + bytesText(part.bytes[role]);
  }
  if (const auto change = map_->diff ? magnitudeOf(*map_->diff, part) : std::nullopt)
    lines << sentence(describeMagnitude(*change));
  return lines.join('\n');
}

void TreemapView::zoomTo(const Part& part) {
  if (part.category) {
    zoomedNames_.clear();
    findNames(*map_->categories, part.category, zoomedNames_);
  } else {
    zoomed_ = Item::ofModule(map_->snapshot->inventory, part.module).node;
    zoomedToClones_ = part.kind == Part::Kind::Clones;
  }
  rebuild();
}

void TreemapView::zoomInto(int tile) {
  if (tile < 0) return;
  const Tile& chosen = map_->tiles[tile];
  if (chosen.part.hasParts()) return zoomTo(chosen.part);
  if (chosen.parent >= 0) return zoomToward(tile);
  if (chosen.part.kind == Part::Kind::View) Q_EMIT tensorRequested();
}

void TreemapView::zoomToward(int tile) {
  if (tile < 0) return;
  while (map_->tiles[tile].parent >= 0) tile = map_->tiles[tile].parent;
  if (map_->tiles[tile].part.hasParts()) zoomTo(map_->tiles[tile].part);
}

void TreemapView::zoomOut() {
  // A part with nothing else in it would lead straight back here.
  const uint64_t bytes = map_->trail.back().bytes.total();
  const auto larger = std::find_if(map_->trail.rbegin(), map_->trail.rend(),
                                   [&](const Part& part) { return part.bytes.total() > bytes; });
  if (larger != map_->trail.rend()) zoomTo(*larger);
}

bool TreemapView::handleKey(int key) {
  if (isEnterKey(key)) {
    zoomInto(current_);
  } else if (key == Qt::Key_Plus || key == Qt::Key_Equal) {
    zoomToward(current_);
  } else if (key == Qt::Key_Backspace || key == Qt::Key_Minus) {
    zoomOut();
  } else if (key == Qt::Key_Home || (isArrowKey(key) && current_ < 0)) {
    choose(0);
  } else if (isArrowKey(key)) {
    // Among the tiles of one level, as in a list. Enter goes a level down.
    std::vector<QRectF> peers;
    peers.reserve(map_->tiles.size());
    const Tile& from = map_->tiles[current_];
    for (const Tile& tile : map_->tiles) {
      const bool isPeer = tile.depth == from.depth || (tile.depth < from.depth && !tile.isOpen);
      peers.push_back(isPeer ? tile.rect : QRectF());
    }
    if (const auto next = nearestToward(peers, from.rect, key)) choose(static_cast<int>(*next));
  } else {
    return false;
  }
  return true;
}

Picture TreemapView::makePicture() const {
  const Ink ink(*this);
  const double band = ink.lineHeight + 12;
  const Part& whole = map_->trail.back();
  const QString title = breadcrumbs_->trail().join(" › ") + ", " + bytesText(whole.bytes.total());
  return {map_->size + QSizeF(0, 2 * band), ink.base,
          [map = map_, ink, band, title](QPainter& painter) {
            const QRectF line(6, 0, map->size.width() - 12, band);
            paintText(painter, line, title, {ink.bold, ink.text, Qt::AlignLeft, Qt::ElideLeft});
            const QRectF legend = line.translated(0, band + map->size.height());
            if (map->diff) {
              paintText(painter, legend, heatLegend(), {ink.small, ink.muted});
            } else {
              paintRoleLegend(painter, legend, map->trail.back().bytes, ink);
            }
            painter.translate(0, band);
            paintTreemap(painter, *map, ink);
          }};
}

}  // namespace wick::gui
