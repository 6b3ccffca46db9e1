#include "gui/tree/tree_pane.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QTimer>
#include <QToolButton>

#include "engine/base/text.h"
#include "gui/core/text.h"
#include "gui/core/theme.h"
#include "gui/tree/link_gutter.h"
#include "gui/tree/module_tree.h"
#include "gui/views/common/canvas.h"
#include "gui/views/common/descriptions.h"
#include "gui/widgets/grouping_box.h"

namespace wick::gui {
namespace {

constexpr int typingPauseMs = 150;
/// Work that ends sooner shows no progress.
constexpr int patienceMs = 300;

/// "1.2 MB (parameters 1 MB, buffers 200 KB)".
QString totalText(const RoleBytes& bytes) {
  QStringList parts;
  for (const Role role : allRoles) {
    if (bytes[role] == 0) continue;
    const QString title = roleTitle(role).toLower();
    parts << (bytes[role] == bytes.total() ? title : title + ' ' + bytesText(bytes[role]));
  }
  return bytesText(bytes.total()) + (parts.isEmpty() ? "" : " (" + parts.join(", ") + ')');
}

QString footerText(const TreeContent& content, const std::vector<LineIndex>& selected) {
  const Listing& listing = content.listing;

  if (selected.size() > 1) {
    return TreePane::tr("%1 rows selected: %2")
        .arg(countText(selected.size()), totalText(listing.total(selected)));
  }
  if (listing.query().narrows()) {
    return toQt(plural(listing.matches(), "match", "matches")) + ": " +
           totalText(listing.matchedBytes());
  }
  return {};
}

QString hintText(const Listing& listing) {
  if (!listing.lines().empty()) return {};
  if (!listing.query().narrows()) {
    return TreePane::tr(
        "This file holds no modules and no tensor data.\nThe Fields view shows what it does hold.");
  }
  if (listing.query().filter.empty()) return TreePane::tr("Nothing in this file is shared.");
  return listing.query().onlyShared ? TreePane::tr("Nothing that is shared matches the filter.")
                                    : TreePane::tr("Nothing matches the filter.");
}

}  // namespace

TreePane::TreePane(Selection* selection, QWidget* parent)
    : QWidget(parent),
      filter_(new QLineEdit),
      grouping_(new GroupingBox(tr("Grouping of the tree"))),
      onlyShared_(new QCheckBox(tr("Only shared"))),
      aliases_(new QCheckBox(tr("Aliases"))),
      selectMatches_(new QToolButton),
      selection_(selection),
      pause_(new QTimer(this)),
      tree_(new ModuleTree(selection)),
      hint_(mutedLabel(tr("Hint"), 16)),
      footer_(mutedLabel(tr("Totals"), 4)) {
  setAccessibleName(tr("Tree"));
  setFocusProxy(tree_);
  filter_->setAccessibleName(tr("Filter"));
  filter_->setPlaceholderText(tr("Filter by name, class or role"));
  filter_->setToolTip(
      tr("Every word must match a row, or one above it. Try “linear weight”, “buffer” or “tied”."));
  filter_->setClearButtonEnabled(true);
  filter_->installEventFilter(this);
  onlyShared_->setToolTip(tr("Show only tensors that share a storage, and modules used twice"));
  aliases_->setToolTip(
      tr("Also list each container's output and gradInput where it is only\na second name for a "
         "tensor of a module inside it"));
  selectMatches_->setText(tr("Select matches"));
  selectMatches_->setToolTip(tr("Select the rows that match, so that an edit acts on them alone"));
  selectMatches_->hide();
  hint_->setAlignment(Qt::AlignCenter);
  hint_->setAttribute(Qt::WA_TransparentForMouseEvents);
  footer_->setWordWrap(false);
  footer_->hide();
  pause_->setSingleShot(true);
  pause_->setInterval(typingPauseMs);

  auto* controls = new QHBoxLayout;
  controls->setContentsMargins(6, 3, 8, 3);
  controls->setSpacing(10);
  controls->addWidget(grouping_);
  controls->addWidget(filter_);
  controls->addWidget(selectMatches_);
  controls->addWidget(onlyShared_);
  controls->addWidget(aliases_);
  auto* body = new QGridLayout;
  body->addWidget(new LinkGutter(tree_), 0, 0);
  body->addWidget(tree_, 0, 1);
  body->addWidget(hint_, 0, 0, 1, 2);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(controls);
  layout->addLayout(body, 1);
  layout->addWidget(footer_);

  connect(filter_, &QLineEdit::textChanged, pause_, qOverload<>(&QTimer::start));
  connect(selectMatches_, &QToolButton::clicked, this, &TreePane::selectMatches);
  connect(pause_, &QTimer::timeout, this, &TreePane::refresh);
  connect(onlyShared_, &QCheckBox::toggled, this, &TreePane::refresh);
  connect(aliases_, &QCheckBox::toggled, this, &TreePane::refresh);
  connect(grouping_, &QComboBox::currentIndexChanged, this, [this] {
    aliases_->setEnabled(grouping_->grouping() == Grouping::Module);
    refresh();
  });
  connect(tree_, &ModuleTree::unfoldingRequested, this, &TreePane::unfold);
  connect(selection, &Selection::changed, this, &TreePane::unfoldSelection);
  connect(tree_->header(), &QHeaderView::sortIndicatorChanged, this, &TreePane::refresh);
  connect(tree_, &ModuleTree::selectedLinesChanged, this, &TreePane::showFigures);
  connect(tree_, &ModuleTree::tensorRequested, this, &TreePane::tensorRequested);
  connect(&job_, &Job::progressed, this, &TreePane::showProgress);
  connect(&job_, &Job::failed, this, [this](const QString& message) {
    tree_->setContent(nullptr, true);
    hint_->setText(message);
  });
}

void TreePane::setSnapshot(const SnapshotPtr& current, const SnapshotPtr& original) {
  if (current == current_ && original == original_) return;
  // Measuring changes from the present state, as after saving, does not make it another file.
  if (original != original_ && original != current_) {
    isNewFile_ = true;
    unfolded_.clear();
    tree_->setContent(nullptr, true);
    if (current) hint_->setText(tr("Working…"));
  }
  if (current != current_) {
    diff_.reset();
    forecast_.reset();
    markNan(noNode);
  }
  current_ = current;
  original_ = original;
  refresh();
}

void TreePane::setDiff(DiffPtr diff) {
  if (std::exchange(diff_, std::move(diff)) != diff_) refresh();
}

void TreePane::setForecast(SnapshotPtr forecast, const QString& title) {
  forecastTitle_ = title;
  if (std::exchange(forecast_, std::move(forecast)) != forecast_) refresh();
}

void TreePane::markNan(NodeId module) {
  static_cast<TreeModel*>(tree_->model())->setFirstNan(module);
  tree_->viewport()->update();
}

ListingQuery TreePane::query() const {
  const QHeaderView& header = *tree_->header();
  return {.filter = filter_->text().trimmed().replace(u'×', 'x').toStdString(),
          .onlyShared = onlyShared_->isChecked(),
          .showsAliases = aliases_->isChecked(),
          .order = static_cast<ListingQuery::Order>(header.sortIndicatorSection()),
          .descending = header.sortIndicatorOrder() == Qt::DescendingOrder,
          .diff = forecast_ ? nullptr : diff_};
}

void TreePane::refresh() {
  pause_->stop();
  if (!current_) return job_.cancel();
  jobClock_.start();
  job_.start(
      [current = forecast_ ? forecast_ : current_, original = original_, query = query(),
       options = OutlineOptions{grouping_->grouping(), unfolded_},
       previous = tree_->content()](const Progress& progress) {
        return makeTreeContent(current, original, options, query, previous, progress);
      },
      [this](TreeContentPtr content) {
        tree_->setContent(std::move(content), std::exchange(isNewFile_, false));
        if (std::exchange(awaitsSelection_, false)) tree_->revealSelection();
        if (awaitsMatch_) goToFirstMatch();
        if (awaitsMatches_) selectMatches();
      });
}

void TreePane::unfold(ModuleIndex clone) {
  if (unfolded_.insert(tree_->content()->inventory().modules()[clone].node).second) refresh();
}

void TreePane::unfoldSelection() {
  const TreeContentPtr& content = tree_->content();
  const Item item = selection_->current();
  const ModuleIndex module = content ? moduleOf(content->inventory(), item) : noModule;
  const RowIndex index = module == noModule ? noRow : content->outline().rowOfModule(module);
  if (index == noRow) return;
  const Row& row = content->outline().rows()[index];
  if (!row.isFolded || (item.kind == Item::Kind::Module && row.subject == module)) return;
  awaitsSelection_ = true;
  unfold(row.subject);
}

void TreePane::showFigures() {
  const TreeContentPtr& content = tree_->content();
  hint_->setText(content ? hintText(content->listing) : QString());
  const bool isForecast = content && content->current->snapshot == forecast_;
  footer_->setText(((isForecast ? forecastTitle_ + ' ' : QString()) +
                    (content ? footerText(*content, tree_->selectedLines()) : QString()))
                       .trimmed());
  footer_->setVisible(!footer_->text().isEmpty());
  selectMatches_->setVisible(content && content->listing.matches() > 0);
}

void TreePane::showProgress(const QString& stage, double fraction) {
  if (!jobClock_.hasExpired(patienceMs)) return;
  footer_->setText(tr("%1… %2%").arg(stage).arg(qRound(100 * std::clamp(fraction, 0.0, 1.0))));
  footer_->show();
}

void TreePane::focusFilter() {
  filter_->setFocus(Qt::ShortcutFocusReason);
  filter_->selectAll();
}

void TreePane::selectMatches() {
  if (pause_->isActive()) refresh();
  awaitsMatches_ = job_.isRunning();
  if (awaitsMatches_ || !tree_->content()) return;
  selection_->select(tree_->content()->itemsAt(tree_->content()->listing.matchingLines()));
  tree_->setFocus(Qt::OtherFocusReason);
}

void TreePane::goToFirstMatch() {
  awaitsMatch_ = job_.isRunning();
  if (awaitsMatch_ || !tree_->content()) return;
  const Listing& listing = tree_->content()->listing;
  LineIndex line = noLine;
  for (LineIndex next = 0; next < listing.lines().size();) {
    if (line != noLine && next >= listing.lines()[line].end) break;
    const Line& candidate = listing.lines()[next];
    if (candidate.leadsToMatch) line = next;
    next = candidate.leadsToMatch ? next + 1 : candidate.end;
  }
  tree_->goTo(line);
}

bool TreePane::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() != QEvent::KeyPress) return QWidget::eventFilter(watched, event);
  const int key = static_cast<QKeyEvent*>(event)->key();
  if (key != Qt::Key_Escape && key != Qt::Key_Down && !isEnterKey(key)) return false;
  if (key == Qt::Key_Escape) filter_->clear();
  if (pause_->isActive()) refresh();
  tree_->setFocus(Qt::OtherFocusReason);
  if (key != Qt::Key_Escape) goToFirstMatch();
  return true;
}

QByteArray TreePane::saveState() const {
  const ListingQuery shown = query();
  return QByteArray::number(static_cast<int>(shown.order)) + (shown.descending ? "-" : "+");
}

void TreePane::restoreState(const QByteArray& state) {
  const int column = state.left(1).toInt();
  // A file that has just been opened has no changes to sort by.
  const bool isUsable = column < TreeModel::Difference && column != TreeModel::Change;
  tree_->header()->setSortIndicator(
      isUsable ? column : TreeModel::Name,
      isUsable && state.endsWith('-') ? Qt::DescendingOrder : Qt::AscendingOrder);
}

}  // namespace wick::gui
