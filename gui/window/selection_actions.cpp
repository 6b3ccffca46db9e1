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
      copy_(new QAction(tr("&Copy path"), this)),
      npy_(new QAction(tr("Save as .&npy…"), this)) {
  const auto add = [this](EditKind kind, const QString& title, const char* keys,
                          const QString& meaning) {
    QAction* action = edits_.emplace_back(PathEdit{kind, title, meaning, new QAction(this)}).action;
    action->setShortcut(QKeySequence(keys));
    action->setAutoRepeat(false);
    connect(action, &QAction::triggered, this, [this, kind] { apply(kind); });
  };
  add(EditKind::CutAfter, tr("Cu&t after"), "Ctrl+Alt+X", tr("End the model at this module."));
  add(EditKind::Remove, tr("R&emove module"), "Shift+Del",
      tr("Take the module out, and join its neighbours."));
  add(EditKind::Drop, tr("&Drop"), "Del", tr("Remove the selection from the file."));
  add(EditKind::Extract, tr("E&xtract"), "Ctrl+Shift+X", tr("Make the selection the whole file."));
  copy_->setShortcut(QKeySequence("Ctrl+Shift+C"));
  npy_->setShortcut(QKeySequence("Ctrl+Shift+Y"));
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
  for (const PathEdit& edit : edits_) menu.addAction(edit.action);
  menu.addSeparator();
  menu.addActions({copy_, npy_});
  connect(&menu, &QMenu::aboutToShow, this, [this] {
    for (PathEdit& edit : edits_) {
      if (!edit.action->isEnabled()) continue;
      edit.forecast = editsAt(edit.kind, selectedPaths(page_->document()));
      forecaster_.request(edit.forecast);
    }
  });
}

void SelectionActions::follow() {
  Document* document = page_ && page_->document().isLoaded() ? &page_->document() : nullptr;
  const std::optional<Slot> slot =
      document ? slotOf(document->inventory(), document->selection().current()) : std::nullopt;
  const bool isOne = slot && document->selection().items().size() == 1;
  const bool isAll =
      slot && slot->holder == noNode && document->inventory().graph().roots.size() == 1;
  const bool isPython = document && document->inventory().graph().isPython();
  const bool areLayers =
      slot && std::ranges::all_of(document->selection().items(), [&](const Item& item) {
        const ModuleIndex module =
            item.kind == Item::Kind::Module ? moduleOf(document->inventory(), item) : noModule;
        return module != noModule && document->inventory().modules()[module].parent != noModule;
      });
  for (PathEdit& edit : edits_) {
    const bool restructures = edit.kind == EditKind::CutAfter || edit.kind == EditKind::Remove;
    const bool takesMany = edit.kind == EditKind::Drop || edit.kind == EditKind::Remove;
    edit.action->setVisible(!restructures || !isPython);
    edit.action->setEnabled(
        slot && !isAll && (areLayers || !restructures) &&
        (takesMany || (isOne && valueAt(document->inventory().graph(), *slot).isNode())));
    edit.forecast.clear();
  }
  copy_->setEnabled(slot && !isAll);
  npy_->setEnabled(isOne && selectedArray(*document) != noNode);

  document ? forecaster_.reset(document->current()) : forecaster_.reset({});
  relabel();
}

void SelectionActions::relabel() {
  for (const PathEdit& edit : edits_) {
    const EditForecast forecast = forecaster_.find(edit.forecast);
    edit.action->setText(withForecast(edit.title, forecast));
    edit.action->setToolTip(plainTip((edit.meaning + '\n' + forecast.detail).trimmed()));
  }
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
    connect(menu->addAction(lineIcon("export"), tr("Exp&ort module…")), &QAction::triggered, page_,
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
