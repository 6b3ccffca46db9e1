#include "gui/window/commands.h"

#include <QActionGroup>
#include <QApplication>
#include <QMenuBar>
#include <QToolBar>

#include "gui/core/icons.h"
#include "gui/core/text.h"
#include "gui/dialogs/help.h"
#include "gui/start/samples.h"
#include "gui/tree/tree_pane.h"
#include "gui/widgets/path_field.h"
#include "gui/window/document_page.h"
#include "gui/window/forecast_button.h"
#include "gui/window/main_window.h"

namespace wick::gui {
namespace {

/// Gives an action what it needs to stand in the toolbar.
void dress(QAction* action, const QString& icon, const QString& word, const QString& meaning) {
  action->setIcon(lineIcon(icon));
  action->setIconText(word);
  action->setToolTip(
      plainTip(meaning + "  " + action->shortcut().toString(QKeySequence::NativeText)));
}

}  // namespace

Commands::Commands(MainWindow& window) : QObject(&window), window_(window) {
  edits_.enableShortcuts();
  QMenuBar& bar = *window.menuBar();
  bar.setAccessibleName(tr("Menus"));
  addFileMenu(*bar.addMenu(tr("&File")));
  addEditMenu(*bar.addMenu(tr("&Edit")));
  addViewMenu(*bar.addMenu(tr("&View")));
  addHelpMenu(*bar.addMenu(tr("&Help")));
  addToolBar();
  connect(&window, &MainWindow::pageChanged, this, &Commands::followPage);
  followPage();
}

QAction* Commands::add(QMenu& menu, const QString& title, const char* shortcuts,
                       std::function<void()> command) {
  QAction* action = menu.addAction(title);
  if (*shortcuts != '\0') action->setShortcuts(QKeySequence::listFromString(shortcuts));
  connect(action, &QAction::triggered, this, std::move(command));
  return action;
}

QAction* Commands::addForPage(QMenu& menu, const QString& title, const char* shortcuts,
                              std::function<void(DocumentPage&)> command) {
  return forPage_.emplace_back(
      add(menu, title, shortcuts, [this, command = std::move(command)] { command(*page_); }));
}

void Commands::addFileMenu(QMenu& menu) {
  open_ = add(menu, tr("&Open…"), "Ctrl+O", [this] { window_.browse(); });
  add(menu, tr("Open &folder…"), "Ctrl+Alt+Shift+O", [this] {
    connect(openFolderDialog(&window_, tr("Open folder"), {}), &QFileDialog::fileSelected, &window_,
            &MainWindow::openFolder);
  });
  QMenu* recent = menu.addMenu(tr("Open &recent"));
  connect(recent, &QMenu::aboutToShow, this, [this, recent] { listRecentFiles(*recent); });
  QMenu* bundled = menu.addMenu(tr("Open s&ample"));
  for (const Sample& sample : samples()) {
    add(*bundled, sample.title, "", [this, sample] { window_.open(sample.path); });
  }
  addForPage(menu, tr("Re&load"), "F5", &DocumentPage::reload);
  menu.addSeparator();
  save_ = addForPage(menu, tr("&Save…"), "Ctrl+S; Ctrl+Shift+S", [](auto& page) { page.save(); });
  export_ = addForPage(menu, tr("&Export…"), "Ctrl+E", [](auto& page) { page.exportFile(); });
  addForPage(menu, tr("Save &picture…"), "Ctrl+I",
             [](auto& page) { page.views().exportPicture(); });
  menu.addSeparator();
  verify_ = addForPage(menu, tr("&Verify"), "Ctrl+R", &DocumentPage::verify);
  compare_ = addForPage(menu, tr("Compare &with…"), "Ctrl+D",
                        [this](auto& page) { page.compare(otherFile()); });
  menu.addSeparator();
  close_ = add(menu, tr("&Close"), "Ctrl+W", [this] { window_.closeTab(); });
  add(menu, tr("&Quit"), "Ctrl+Q", [this] { window_.close(); });

  dress(open_, "open", tr("Open"), tr("Open a Torch7, PyTorch or safetensors file."));
  dress(save_, "save", tr("Save"), tr("Write the file, read it back and verify it."));
  dress(export_, "export", tr("Export"), tr("Write safetensors, HDF5, ONNX or a state_dict."));
  dress(verify_, "verify", tr("Verify"),
        tr("Compare the file as opened and as edited, and run its model if it has one."));
  dress(compare_, "compare", tr("Compare"), tr("Show what differs from another file."));
}

void Commands::listRecentFiles(QMenu& menu) {
  menu.clear();
  const QStringList paths = settings::recentFiles();
  for (const QString& path : paths) {
    add(menu, withoutMnemonics(toQt(path.toStdString())), "", [this, path] { window_.open(path); });
  }
  menu.addSeparator();
  add(menu, tr("&Clear this list"), "", [this] {
    window_.clearRecentFiles();
  })->setEnabled(!paths.isEmpty());
}

void Commands::addEditMenu(QMenu& menu) {
  undo_ = addForPage(menu, tr("&Undo"), "Ctrl+Z", [](auto& page) { page.document().undo(); });
  redo_ = addForPage(menu, tr("&Redo"), "Ctrl+Shift+Z; Ctrl+Y",
                     [](auto& page) { page.document().redo(); });
  menu.addSeparator();
  edits_.addTo(menu);
  menu.addSeparator();
  selection_.addTo(menu);
}

void Commands::addViewMenu(QMenu& menu) {
  addForPage(menu, tr("&Filter the tree"), "Ctrl+F", [](auto& page) { page.tree().focusFilter(); });
  addForPage(menu, tr("Select mat&ches"), "Ctrl+Shift+M",
             [](auto& page) { page.tree().selectMatches(); });
  menu.addSeparator();
  using View = DetailViews::Page;
  const auto addView = [&](const QString& title, const char* shortcut, View view) {
    addForPage(menu, title, shortcut, [view](auto& page) { page.showView(view); });
  };
  addView(tr("&Treemap"), "Ctrl+1", View::Treemap);
  addView(tr("&Sharing"), "Ctrl+2", View::Sharing);
  addView(tr("&Graph"), "Ctrl+3", View::Graph);
  addView(tr("T&ensor"), "Ctrl+4", View::Tensor);
  addView(tr("Fiel&ds"), "Ctrl+5", View::Fields);
  addView(tr("R&un"), "F7", View::Run);
  addView(tr("Cost"), "F8", View::Cost);
  addForPage(menu, tr("&Buffer reuse"), "Ctrl+6", [](auto& page) { page.views().showPlan(); });
  menu.addSeparator();
  using Panel = DocumentPage::Panel;
  const auto addPanel = [&](const QString& title, const char* shortcut, Panel panel) {
    addForPage(menu, title, shortcut, [panel](auto& page) { page.showPanel(panel); });
  };
  addPanel(tr("F&indings"), "Ctrl+7", Panel::Findings);
  addPanel(tr("&History"), "Ctrl+8", Panel::History);
  addPanel(tr("&Verification"), "Ctrl+9", Panel::Verification);
  addForPage(menu, tr("Show or hide the &panels"), "F9", &DocumentPage::togglePanels);
  addForPage(menu, tr("Let the view fill the &window"), "F11", &DocumentPage::toggleEnlarged);
  menu.addSeparator();
  addForPage(menu, tr("Next p&ane"), "F6", &DocumentPage::focusNextPane);
  add(menu, tr("&Next tab"), "Ctrl+Tab", [this] { window_.cycleTabs(1); });
  add(menu, tr("Previ&ous tab"), "Ctrl+Shift+Tab", [this] { window_.cycleTabs(-1); });
  menu.addSeparator();
  addThemes(*menu.addMenu(tr("The&me")));
  add(menu, tr("&Reset the layout"), "", [this] { window_.resetLayout(); });
}

void Commands::addThemes(QMenu& menu) {
  auto* group = new QActionGroup(this);
  const auto addTheme = [&](const QString& title, Theme theme) {
    QAction* action = group->addAction(add(menu, title, "", [theme] {
      settings::setTheme(theme);
      applyTheme(theme);
    }));
    action->setCheckable(true);
    action->setChecked(theme == settings::theme());
  };
  addTheme(tr("As the &system"), Theme::System);
  addTheme(tr("&Light"), Theme::Light);
  addTheme(tr("&Dark"), Theme::Dark);
}

void Commands::addHelpMenu(QMenu& menu) {
  add(menu, tr("&Keyboard shortcuts"), "F1", [this] { showShortcuts(window_); });
  add(menu, tr("&About Wick"), "", [this] { showAbout(window_); });
}

void Commands::addToolBar() {
  QToolBar* bar = window_.addToolBar(tr("Toolbar"));
  bar->setAccessibleName(tr("Toolbar"));
  bar->setMovable(false);
  bar->setIconSize({20, 20});
  bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  bar->addActions({open_, save_, export_});
  bar->addSeparator();
  for (const EditKind kind : {EditKind::ClearState, EditKind::StripGradients,
                              EditKind::DropOptimizer, EditKind::Compact}) {
    QAction* place = bar->addWidget(new ForecastButton(edits_, kind));
    const auto follow = [place, action = edits_.action(kind)] {
      place->setVisible(action->isVisible());
    };
    connect(edits_.action(kind), &QAction::visibleChanged, place, follow);
    follow();
  }
  auto* conversions = new QMenu(tr("Convert"), bar);
  edits_.addConversionsTo(*conversions);
  QAction* convert = forPage_.emplace_back(conversions->menuAction());
  dress(convert, "convert", tr("Convert"),
        tr("To the CPU, to another backend or to another type."));
  bar->addAction(convert);
  static_cast<QToolButton*>(bar->widgetForAction(convert))->setPopupMode(QToolButton::InstantPopup);
  bar->addSeparator();
  bar->addActions({undo_, redo_});
  bar->addSeparator();
  bar->addActions({verify_, compare_});
  for (QToolButton* button : bar->findChildren<QToolButton*>()) {
    button->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Expanding);
  }
}

QString Commands::otherFile() const {
  for (DocumentPage* page : window_.pages()) {
    if (page != page_) return page->document().path();
  }
  return {};
}

void Commands::followPage() {
  if (page_ != window_.currentPage()) {
    if (page_) page_->document().job().disconnect(this);
    page_ = window_.currentPage();
    edits_.setTarget(page_ ? &page_->document() : nullptr);
    selection_.setPage(page_);
    if (page_) {
      connect(&page_->document().job(), &Job::runningChanged, this, &Commands::followHistory);
    }
  }
  for (QAction* action : forPage_) action->setEnabled(page_ && page_->document().isLoaded());
  close_->setEnabled(!window_.isOnStartPage());
  followHistory();
}

void Commands::followHistory() {
  const auto label = [this](QAction* action, const QString& icon, const QString& verb,
                            const QString& step) {
    const QString title =
        (verb + ' ' +
         withoutMnemonics(window_.fontMetrics().elidedText(step, Qt::ElideMiddle, 320)))
            .trimmed();
    const QString word = QString(verb).remove('&');
    action->setText(title);
    dress(action, icon, word, (word + ' ' + step).trimmed() + '.');
  };
  const QUndoStack* history = page_ ? &page_->document().history() : nullptr;
  label(undo_, "undo", tr("&Undo"), history ? history->undoText() : QString());
  label(redo_, "redo", tr("&Redo"), history ? history->redoText() : QString());
  undo_->setEnabled(history && (history->canUndo() || page_->document().isEditing()));
  redo_->setEnabled(history && history->canRedo());
}

}  // namespace wick::gui
