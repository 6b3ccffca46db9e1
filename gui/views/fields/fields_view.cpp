#include "gui/views/fields/fields_view.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QPlainTextEdit>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>
#include <QTreeView>

#include "engine/graph/key_groups.h"
#include "engine/graph/path.h"
#include "engine/views/fields.h"
#include "engine/views/names.h"
#include "gui/core/text.h"
#include "gui/views/common/breadcrumbs.h"
#include "gui/views/common/ink.h"
#include "gui/views/fields/field_model.h"

namespace wick::gui {
namespace {

/// Bounds on the walks towards the root of the file, which may be a million tables away.
constexpr size_t deepestRow = 12;
constexpr int mostTrailSteps = 200;
/// Rows that are opened without being asked for: in all, and in a table that is shown at once.
constexpr int mostReopened = 2000;
constexpr int shortTable = 40;

/// Gives rows the height of those in the tree of modules.
class RoomyDelegate : public QStyledItemDelegate {
public:
  using QStyledItemDelegate::QStyledItemDelegate;

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    return {QStyledItemDelegate::sizeHint(option, index).width(), rowHeight(option.fontMetrics)};
  }
};

bool isModule(const Inventory& inventory, NodeId node) {
  return node != noNode && inventory.moduleAt(node) != noModule;
}

/// The node whose entries are those of the file: its one value if that has any, or else noNode.
NodeId topOf(const Graph& graph) {
  const NodeId sole = graph.roots.size() == 1 ? graph.roots[0].id() : noNode;
  return sole != noNode && entryCount(graph, sole) > 0 ? sole : noNode;
}

}  // namespace

FieldsView::FieldsView(Selection* selection, QWidget* parent)
    : DetailView(selection, parent),
      breadcrumbs_(new Breadcrumbs),
      model_(new FieldModel(this)),
      tree_(new QTreeView),
      detail_(new QPlainTextEdit) {
  tree_->setAccessibleName(tr("Fields"));
  tree_->setModel(model_);
  tree_->setItemDelegate(new RoomyDelegate(this));
  tree_->setFrameShape(QFrame::NoFrame);
  tree_->setUniformRowHeights(true);
  tree_->setEditTriggers(QAbstractItemView::NoEditTriggers);
  tree_->setAlternatingRowColors(true);
  tree_->setIndentation(14);
  tree_->setContextMenuPolicy(Qt::CustomContextMenu);
  tree_->installEventFilter(this);
  QHeaderView* header = tree_->header();
  header->setStretchLastSection(false);
  header->setSectionResizeMode(FieldModel::ValueColumn, QHeaderView::Stretch);
  header->resizeSection(FieldModel::NameColumn, 32 * fontMetrics().averageCharWidth());
  header->resizeSection(FieldModel::UseColumn, fontMetrics().horizontalAdvance("parameter") + 16);
  detail_->setAccessibleName(tr("Path and whole value"));
  detail_->setPlaceholderText(tr("Select a field to see its path and its whole value."));
  detail_->setReadOnly(true);
  detail_->setTabChangesFocus(true);
  detail_->setFrameShape(QFrame::NoFrame);
  detail_->viewport()->setAutoFillBackground(false);
  detail_->setAutoFillBackground(true);
  detail_->setBackgroundRole(QPalette::Window);
  detail_->setFixedHeight(3 * fontMetrics().lineSpacing() + 12);

  auto* content = new QWidget;
  auto* layout = new QVBoxLayout(content);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(tree_, 1);
  layout->addWidget(detail_);
  content->setFocusProxy(tree_);
  bar().addWidget(breadcrumbs_);
  setContent(content);

  connect(model_, &FieldModel::editRequested, this, &FieldsView::editRequested);
  connect(breadcrumbs_, &Breadcrumbs::chosen, this, [this](int at) { enter(trail_[at]); });
  connect(tree_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& rows) { choose(rows.indexes().value(0)); });
  connect(tree_, &QTreeView::expanded, this,
          [this](const QModelIndex& index) { open_[nodeAt(index)] = true; });
  connect(tree_, &QTreeView::collapsed, this,
          [this](const QModelIndex& index) { open_[nodeAt(index)] = false; });
  connect(tree_, &QTreeView::doubleClicked, this, &FieldsView::activate);
  connect(tree_, &QWidget::customContextMenuRequested, this, [this, selection](QPoint at) {
    Q_EMIT selection->menuRequested(tree_->viewport()->mapToGlobal(at));
  });
}

void FieldsView::rebuild() {
  trail_.clear();
  follow();
}

void FieldsView::follow() {
  if (syncing_) return;
  const Item item = selection().current();
  const std::optional<Slot> slot = slotOf(snapshot()->inventory, item);
  if (slot && item.kind != Item::Kind::Module) return reveal(*slot);
  // The keys that start alike have no node of their own to show, so the first of them is shown.
  const Inventory& inventory = snapshot()->inventory;
  if (slot && keyGroupOf(inventory.graph(), item.node)) {
    const std::span<const View> views = inventory.viewsUnder(inventory.moduleAt(item.node));
    return views.empty() ? enter(noNode) : reveal(views.front().slot);
  }
  enter(slot ? item.node : noNode);
}

void FieldsView::enter(NodeId node) {
  const Inventory& inventory = snapshot()->inventory;
  const NodeId top = topOf(inventory.graph());
  if (node == noNode) node = top;
  if (!trail_.empty() && trail_.back() == node) return;

  const auto label = [&](NodeId id) {
    if (isModule(inventory, id)) return toQt(moduleLabel(inventory, inventory.moduleAt(id)));
    return id == top ? tr("File") : toQt(fieldName(inventory.graph(), inventory.placeOf(id)));
  };
  trail_.clear();
  NodeId at = node;
  for (int step = 0; at != top && at != noNode && step < mostTrailSteps; ++step) {
    if (at == node || isModule(inventory, at)) trail_.push_back(at);
    at = ownerOf(inventory, inventory.placeOf(at));
  }
  trail_.push_back(top);
  std::reverse(trail_.begin(), trail_.end());
  QStringList labels;
  for (const NodeId id : trail_) labels << label(id);
  breadcrumbs_->setTrail(labels);

  detail_->clear();
  model_->setRoot(snapshot(), node);
  int room = mostReopened;
  reopen({}, room);
  model_->hasChildren() ? showContent() : showHint(tr("There are no fields here."));
}

NodeId FieldsView::nodeAt(const QModelIndex& index) const {
  const std::optional<Slot> slot = model_->slotAt(index);
  return slot ? valueAt(snapshot()->graph(), *slot).id() : noNode;
}

void FieldsView::reopen(const QModelIndex& parent, int& room) {
  for (int row = 0; row < model_->rowCount(parent) && room > 0; ++row) {
    const QModelIndex index = model_->index(row, 0, parent);
    const NodeId node = nodeAt(index);
    if (node == noNode || !model_->hasChildren(index)) continue;
    const auto chosen = open_.find(node);
    const bool isShort = !parent.isValid() && snapshot()->graph().table(node) != nullptr &&
                         entryCount(snapshot()->graph(), node) <= shortTable &&
                         mostReopened - room < shortTable;
    if (chosen != open_.end() ? !chosen->second : !isShort) continue;
    tree_->expand(index);
    room -= model_->rowCount(index);
    reopen(index, room);
  }
}

void FieldsView::reveal(Slot slot) {
  const Inventory& inventory = snapshot()->inventory;
  const NodeId top = topOf(inventory.graph());
  std::vector<Slot> chain{slot};
  NodeId owner = ownerOf(inventory, slot);
  while (owner != noNode && owner != top && !isModule(inventory, owner) &&
         chain.size() < deepestRow) {
    chain.insert(chain.begin(), inventory.placeOf(owner));
    owner = ownerOf(inventory, chain.front());
  }
  enter(owner);
  const QScopedValueRollback guard(syncing_, true);
  const QModelIndex index = model_->find(chain);
  tree_->setCurrentIndex(index);
  tree_->scrollTo(index);
}

void FieldsView::choose(const QModelIndex& index) {
  const Inventory& inventory = snapshot()->inventory;
  const std::optional<Slot> slot = model_->slotAt(index);
  if (!slot) return detail_->clear();
  detail_->setPlainText(
      toQt(displayPath(inventory.pathOf(*slot))) + '\n' +
      QString::fromStdString(detailValue(inventory.graph(), valueAt(inventory.graph(), *slot))));
  if (syncing_) return;
  const QScopedValueRollback guard(syncing_, true);
  selection().select(Item::ofSlot(inventory, *slot));
}

void FieldsView::activate(const QModelIndex& index) {
  const Inventory& inventory = snapshot()->inventory;
  const std::optional<Slot> slot = model_->slotAt(index);
  const Item item = slot ? Item::ofSlot(inventory, *slot) : Item();
  const bool isTensor = inventory.graph().tensor(item.node) != nullptr;
  if (!isTensor && !model_->hasChildren(index.siblingAtColumn(0)) && startEditing(index)) return;
  if (item.kind == Item::Kind::View) {
    Q_EMIT tensorRequested();
  } else if (item.kind == Item::Kind::Module) {
    enter(item.node);
  } else if (model_->isLink(index)) {
    const Slot place = inventory.placeOf(item.node);
    reveal(place);
    tree_->expand(tree_->currentIndex());
    selection().select(Item::ofSlot(inventory, place));
  }
}

bool FieldsView::startEditing(const QModelIndex& index) {
  const QModelIndex value = index.siblingAtColumn(FieldModel::ValueColumn);
  if (!value.flags().testFlag(Qt::ItemIsEditable)) return false;
  tree_->setCurrentIndex(value);
  tree_->edit(value);
  return true;
}

bool FieldsView::eventFilter(QObject* /*watched*/, QEvent* event) {
  // The keys that an editor passes on are not for the rows.
  if (event->type() != QEvent::KeyPress || tree_->indexWidget(tree_->currentIndex()) != nullptr)
    return false;
  const QModelIndex current = tree_->currentIndex().siblingAtColumn(0);
  switch (static_cast<QKeyEvent*>(event)->key()) {
    case Qt::Key_Return:
    case Qt::Key_Enter:
      activate(current);
      return true;
    case Qt::Key_F2:
      return startEditing(current);
    case Qt::Key_Backspace:
      if (trail_.size() > 1) enter(trail_[trail_.size() - 2]);
      return true;
    case Qt::Key_Asterisk:
      // Qt would open everything beneath, which may be millions of rows.
      tree_->expand(current);
      return true;
    default:
      return false;
  }
}

Picture FieldsView::makePicture() const {
  constexpr size_t mostLines = 2000;
  struct Line {
    int depth = 0;
    QString name;
    QString value;
  };
  std::vector<Line> lines{{0, breadcrumbs_->trail().join(" › ")}};
  for (QModelIndex index = model_->index(0, 0); index.isValid(); index = tree_->indexBelow(index)) {
    if (lines.size() > mostLines) {
      lines.push_back({0, tr("and more")});
      break;
    }
    Line line{0, index.data().toString(),
              index.siblingAtColumn(FieldModel::ValueColumn).data().toString()};
    for (QModelIndex up = index.parent(); up.isValid(); up = up.parent()) ++line.depth;
    lines.push_back(line);
  }
  const Ink ink(*this);
  const QRectF first(10, 4, 780, ink.lineHeight + 6);
  return {{800, first.height() * static_cast<double>(lines.size()) + 8},
          ink.base,
          [lines, ink, first](QPainter& painter) {
            paintText(painter, first, lines[0].name, {ink.bold, ink.text});
            for (size_t i = 1; i < lines.size(); ++i) {
              const QRectF row = first.translated(0, first.height() * static_cast<double>(i));
              if (i % 2 == 1) painter.fillRect(row.adjusted(-10, 0, 10, 0), ink.shade(0.04));
              paintText(painter, row.adjusted(14 * lines[i].depth, 0, -520, 0), lines[i].name,
                        {ink.font, ink.text});
              paintText(painter, row.adjusted(270, 0, 0, 0), lines[i].value, {ink.font, ink.text});
            }
          }};
}

}  // namespace wick::gui
