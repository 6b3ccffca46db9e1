#include "gui/window/selection_actions.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>
#include <QRegularExpression>

#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "gui/core/icons.h"
#include "gui/core/text.h"
#include "gui/dialogs/target_field.h"
#include "gui/widgets/path_field.h"
#include "gui/window/document_page.h"
#include "gui/window/edit_actions.h"
#include "io/npy/npy.h"

namespace wick::gui {
namespace {

/// Without the items that an edit has removed.
std::vector<std::string> pathsOf(const Inventory& inventory, const std::vector<Item>& items) {
  std::vector<std::string> paths;
  for (const Item& item : items) {
    if (const auto slot = slotOf(inventory, item)) paths.push_back(inventory.pathOf(*slot));
  }
  return paths;
}

std::vector<std::string> selectedPaths(Document& document) {
  return pathsOf(document.inventory(), document.selection().items());
}

Edits editsAt(EditKind kind, const std::vector<std::string>& paths) {
  Edits edits;
  for (const std::string& path : paths) edits.push_back({kind, path});
  return edits;
}

/// The selected tensor or storage, or noNode.
NodeId selectedArray(Document& document) {
  const Item item = document.selection().current();
  return viewOf(document.inventory(), item) ? item.node : noNode;
}

/// `modules[3].weight` as modules.3.weight.npy.
QString npyNameFor(const std::string& path) {
  constexpr int longest = 120;
  const QStringList words =
      QString::fromStdString(path).split(QRegularExpression("\\W+"), Qt::SkipEmptyParts);
  return (words.isEmpty() ? "tensor" : words.join('.').right(longest)) + ".npy";
}

}  // namespace

SelectionActions::SelectionActions(QObject* parent)
    : QObject(parent),
      drop_(new QAction(this)),
      extract_(new QAction(this)),
      copy_(new QAction(tr("&Copy path"), this)),
      npy_(new QAction(tr("Save as .&npy…"), this)) {
  drop_->setShortcut(Qt::Key_Delete);
  drop_->setAutoRepeat(false);
  extract_->setShortcut(QKeySequence("Ctrl+Shift+X"));
  copy_->setShortcut(QKeySequence("Ctrl+Shift+C"));
  npy_->setShortcut(QKeySequence("Ctrl+Shift+Y"));
  connect(drop_, &QAction::triggered, this, [this] { apply(EditKind::Drop); });
  connect(extract_, &QAction::triggered, this, [this] { apply(EditKind::Extract); });
  connect(copy_, &QAction::triggered, this, &SelectionActions::copyPaths);
  connect(npy_, &QAction::triggered, this, &SelectionActions::askForNpy);
  connect(&forecaster_, &Forecaster::progressed, this, &SelectionActions::relabel);
  follow();
}

void SelectionActions::setPage(DocumentPage* page) {
  if (page_) {
    page_->document().disconnect(this);
    page_->document().selection().disconnect(this);
  }
  page_ = page;
  if (page != nullptr) {
    const Selection* selection = &page->document().selection();
    connect(&page->document(), &Document::changed, this, &SelectionActions::follow);
    connect(selection, &Selection::changed, this, &SelectionActions::follow);
    connect(selection, &Selection::menuRequested, this, &SelectionActions::showContextMenu);
  }
  follow();
}

void SelectionActions::addTo(QMenu& menu) {
  menu.addActions({drop_, extract_});
  menu.addSeparator();
  menu.addActions({copy_, npy_});
  connect(&menu, &QMenu::aboutToShow, this, [this] {
    if (!drop_->isEnabled()) return;
    const std::vector<std::string> paths = selectedPaths(page_->document());
    dropping_ = editsAt(EditKind::Drop, paths);
    forecaster_.request(dropping_);
    if (!extract_->isEnabled()) return;
    extracting_ = editsAt(EditKind::Extract, paths);
    forecaster_.request(extracting_);
  });
}

void SelectionActions::follow() {
  Document* document = page_ && page_->document().isLoaded() ? &page_->document() : nullptr;
  const std::optional<Slot> slot =
      document ? slotOf(document->inventory(), document->selection().current()) : std::nullopt;
  const bool isOne = slot && document->selection().items().size() == 1;
  const bool isAll =
      slot && slot->holder == noNode && document->inventory().graph().roots.size() == 1;
  drop_->setEnabled(slot && !isAll);
  extract_->setEnabled(isOne && !isAll && valueAt(document->inventory().graph(), *slot).isNode());
  copy_->setEnabled(slot && !isAll);
  npy_->setEnabled(isOne && selectedArray(*document) != noNode);

  document ? forecaster_.reset(document->current()) : forecaster_.reset({});
  dropping_.clear();
  extracting_.clear();
  relabel();
}

void SelectionActions::relabel() {
  const auto label = [this](QAction* action, const Edits& edits, const QString& title,
                            const QString& meaning) {
    const EditForecast forecast = forecaster_.find(edits);
    action->setText(withForecast(title, forecast));
    action->setToolTip(plainTip((meaning + '\n' + forecast.detail).trimmed()));
  };
  label(drop_, dropping_, tr("&Drop"), tr("Remove the selection from the file."));
  label(extract_, extracting_, tr("E&xtract"), tr("Make the selection the whole file."));
}

void SelectionActions::apply(EditKind kind) {
  // An edit in hand may move the selection, so its paths are taken afterwards.
  Document& document = page_->document();
  document.whenSettled(&document, [&document, kind, items = document.selection().items()] {
    document.apply(editsAt(kind, pathsOf(document.inventory(), items)));
  });
}

void SelectionActions::copyPaths() {
  QStringList paths;
  for (const std::string& path : selectedPaths(page_->document())) {
    paths << QString::fromStdString(path);
  }
  QGuiApplication::clipboard()->setText(paths.join('\n'));
  page_->tell(tr("Copied %1").arg(paths.join(", ")));
}

void SelectionActions::askForNpy() {
  Document& document = page_->document();
  const QString name = npyNameFor(selectedPaths(document).front());
  QFileDialog* dialog =
      openFileDialog(page_, tr("Save as .npy"), QFileDialog::AcceptSave,
                     {tr("NumPy array (*.npy)")}, QDir(folderFor(document)).filePath(name));
  dialog->setDefaultSuffix("npy");
  connect(dialog, &QFileDialog::fileSelected, page_,
          [page = page_.data(), snapshot = document.current().snapshot,
           array = selectedArray(document)](const QString& path) {
            page->writeInBackground(path, [snapshot, array, path](const Progress& progress) {
              writeNpy(snapshot->graph(), viewOf(snapshot->graph(), array), toPath(path), progress);
            });
          });
}

void SelectionActions::showContextMenu(const QPoint& position) {
  Document& document = page_->document();
  // The paths of this menu would be those of a revision that is about to go.
  if (document.job().isRunning()) return;
  auto* menu = new QMenu(page_);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->setAccessibleName(tr("Selection"));
  menu->setToolTipsVisible(true);
  const Item::Kind kind = document.selection().current().kind;
  if (kind != Item::Kind::View && kind != Item::Kind::Storage) {
    std::vector<std::string> paths = selectedPaths(document);
    if (std::ranges::count(paths, "") > 0) paths.clear();
    auto* edits = new EditActions(menu);
    edits->setTarget(&document, std::move(paths));
    edits->addTo(*menu);
    menu->addSeparator();
  }
  addTo(*menu);
  if (kind == Item::Kind::Module) {
    connect(menu->addAction(lineIcon("export"), tr("&Export module…")), &QAction::triggered, page_,
            [page = page_.data()] { page->exportFile(true); });
  }
  menu->addSeparator();
  addJumpsTo(*menu->addMenu(tr("Show &in")));
  menu->popup(position);
}

void SelectionActions::addJumpsTo(QMenu& menu) {
  DetailViews* views = &page_->views();
  for (int i = 0; i < views->count(); ++i) {
    connect(menu.addAction(views->tabText(i)), &QAction::triggered, views,
            [views, i] { views->setCurrentIndex(i); });
  }
}

}  // namespace wick::gui
