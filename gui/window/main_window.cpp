#include "gui/window/main_window.h"

#include <QCloseEvent>
#include <QMimeData>
#include <QScreen>
#include <QTabBar>
#include <QToolButton>

#include "gui/core/icons.h"
#include "gui/core/text.h"
#include "gui/folder/folder_page.h"
#include "gui/start/start_page.h"
#include "gui/views/run/run_view.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/path_field.h"
#include "gui/window/commands.h"
#include "gui/window/document_page.h"
#include "io/checkpoint/shards.h"

namespace wick::gui {
namespace {

constexpr QSize defaultSize(1440, 900);
constexpr int widestTab = 280;

QStringList localFilesIn(const QMimeData& data) {
  QStringList paths;
  for (const QUrl& url : data.urls()) {
    if (url.isLocalFile()) paths << url.toLocalFile();
  }
  return paths;
}

}  // namespace

MainWindow::MainWindow(QWidget* parent)
    : QMainWindow(parent), tabs_(new QTabWidget), start_(new StartPage) {
  setWindowIcon(applicationIcon());
  setAcceptDrops(true);
  setContextMenuPolicy(Qt::NoContextMenu);
  tabs_->setDocumentMode(true);
  tabs_->setMovable(true);
  tabs_->setTabBarAutoHide(true);
  tabs_->setElideMode(Qt::ElideNone);
  tabs_->setAccessibleName(tr("Open files"));
  tabs_->tabBar()->setAccessibleName(tr("Open files"));
  tabs_->addTab(start_, lineIcon("home"), tr("Start"));
  setCentralWidget(tabs_);
  commands_ = new Commands(*this);
  start_->setRecentFiles(settings::recentFiles());
  start_->setFocus();
  updateTitles();
  if (!restoreGeometry(settings::geometry())) {
    const QSize room = screen()->availableSize() * 0.9;
    resize(defaultSize.boundedTo(room));
    if (size() != defaultSize) setWindowState(Qt::WindowMaximized);
  }

  connect(start_, &StartPage::browseRequested, this, &MainWindow::browse);
  connect(start_, &StartPage::openRequested, this, &MainWindow::open);
  connect(tabs_, &QTabWidget::currentChanged, this, &MainWindow::pageChanged);
  connect(this, &MainWindow::pageChanged, this, [this] {
    if (currentPage() != nullptr && currentPage()->document().isLoaded())
      lastShown_ = currentPage();
    updateTitles();
  });
}

MainWindow::~MainWindow() {
  // Tabs report their going, and by then nobody should listen.
  tabs_->disconnect(this);
  delete commands_;
}

DocumentPage* MainWindow::currentPage() const {
  return qobject_cast<DocumentPage*>(tabs_->currentWidget());
}

std::vector<DocumentPage*> MainWindow::pages() const {
  std::vector<DocumentPage*> found;
  for (int i = 0; i < tabs_->count(); ++i) {
    if (auto* page = qobject_cast<DocumentPage*>(tabs_->widget(i))) found.push_back(page);
  }
  return found;
}

void MainWindow::open(const QString& path) {
  if (currentPage() && RunView::isInputName(path)) return currentPage()->runOn(path);
  start_->clearErrors();
  const QString absolute = QFileInfo(path).absoluteFilePath();
  if (QFileInfo(fromPath(fileOfFolder(toPath(absolute)))).isDir()) return openFolder(absolute);
  for (DocumentPage* page : pages()) {
    if (page->document().path() == absolute) return tabs_->setCurrentWidget(page);
  }
  addPage(absolute);
}

void MainWindow::openFolder(const QString& path) {
  const QString folder = QDir(path).absolutePath();
  for (FolderPage* page : tabs_->findChildren<FolderPage*>()) {
    if (page->folder() == folder) return tabs_->setCurrentWidget(page);
  }
  auto* page = new FolderPage(folder);
  connect(page, &FolderPage::openRequested, this, &MainWindow::open);
  connect(page, &FolderPage::compareRequested, this,
          [this](const QString& before, const QString& after) {
            open(before);
            if (currentPage()) currentPage()->compareWith(after);
          });
  addTab(page, [page] { page->deleteLater(); });
  tabs_->setTabText(tabs_->currentIndex(),
                    withoutMnemonics(toQt(QFileInfo(folder).fileName().toStdString())) + '/');
  page->setFocus();
}

bool MainWindow::isOnStartPage() const {
  return tabs_->currentWidget() == start_;
}

void MainWindow::closeTab() {
  if (currentPage()) return closePage(currentPage());
  if (!isOnStartPage()) tabs_->currentWidget()->deleteLater();
}

void MainWindow::browse() {
  const QStringList recent = settings::recentFiles();
  QFileDialog* dialog =
      openFileDialog(this, tr("Open"), QFileDialog::AcceptOpen, torchFileFilters(),
                     recent.isEmpty() ? QString() : QFileInfo(recent[0]).path());
  dialog->setFileMode(QFileDialog::ExistingFiles);
  connect(dialog, &QFileDialog::filesSelected, this, [this](const QStringList& paths) {
    for (const QString& path : paths) open(path);
  });
}

void MainWindow::addPage(const QString& path) {
  auto* page = new DocumentPage(path);
  page->setPageLayout(lastShown_ ? lastShown_->pageLayout() : settings::pageLayout());
  const Document* document = &page->document();
  connect(document, &Document::changed, this, &MainWindow::pageChanged);
  connect(document, &Document::savedStateChanged, this, &MainWindow::pageChanged);
  connect(document, &Document::loaded, this, [this, page] { rememberFile(page); });
  connect(page, &DocumentPage::saved, this, [this, page] { rememberFile(page); });
  connect(page, &DocumentPage::loadCancelled, this, [this, page] { removePage(page); });
  connect(document, &Document::loadFailed, this, [this, page](const QString& message) {
    if (!page->document().isLoaded()) reportFailure(page, message);
  });

  addTab(page, [this, page] { closePage(page); });
}

void MainWindow::addTab(QWidget* page, const std::function<void()>& onClose) {
  auto* close = named(new QToolButton, tr("Close tab"));
  close->setIcon(lineIcon("close"));
  close->setAutoRaise(true);
  close->setFixedSize(18, 18);
  close->setFocusPolicy(Qt::NoFocus);
  connect(close, &QToolButton::clicked, this, onClose);
  const int tab = tabs_->addTab(page, {});
  tabs_->tabBar()->setTabButton(tab, QTabBar::RightSide, close);
  tabs_->setCurrentIndex(tab);
}

void MainWindow::reportFailure(DocumentPage* page, const QString& message) {
  const Document& document = page->document();
  const QString text =
      message.contains(document.name()) ? message : document.name() + ": " + message;
  settings::removeRecentFile(document.path());
  start_->setRecentFiles(settings::recentFiles());
  removePage(page);
  start_->addError(text);
  tabs_->setCurrentWidget(start_);
  start_->setFocus();
  Q_EMIT openFailed(text);
}

void MainWindow::rememberFile(DocumentPage* page) {
  if (page->document().isSample()) return;
  settings::addRecentFile(page->document().path());
  start_->setRecentFiles(settings::recentFiles());
}

void MainWindow::clearRecentFiles() {
  settings::clearRecentFiles();
  start_->setRecentFiles({});
}

void MainWindow::closePage(DocumentPage* page) {
  if (page->document().hasEditsToLose()) tabs_->setCurrentWidget(page);
  page->confirmLoss([this, page] { removePage(page); });
}

void MainWindow::removePage(DocumentPage* page) {
  rememberLayout();
  page->document().cancel();
  tabs_->removeTab(tabs_->indexOf(page));
  page->deleteLater();
}

void MainWindow::cycleTabs(int steps) {
  tabs_->setCurrentIndex((tabs_->currentIndex() + steps + tabs_->count()) % tabs_->count());
}

void MainWindow::rememberLayout() {
  if (lastShown_) settings::setPageLayout(lastShown_->pageLayout());
}

void MainWindow::resetLayout() {
  settings::setPageLayout({});
  for (DocumentPage* page : pages()) page->setPageLayout({});
}

void MainWindow::updateTitles() {
  const auto titleOf = [](const Document& document) {
    return document.isModified() ? document.name() + " •" : document.name();
  };
  for (DocumentPage* page : pages()) {
    const Document& document = page->document();
    const int tab = tabs_->indexOf(page);
    tabs_->setTabText(tab, withoutMnemonics(fontMetrics().elidedText(titleOf(document),
                                                                     Qt::ElideMiddle, widestTab)));
    tabs_->setTabToolTip(
        tab, document.isSample() ? tr("A sample") : plainTip(toQt(document.path().toStdString())));
  }
  setWindowTitle(currentPage() != nullptr ? titleOf(currentPage()->document()) + " – Wick"
                                          : "Wick");
}

void MainWindow::closeEvent(QCloseEvent* event) {
  for (DocumentPage* page : pages()) {
    if (!page->document().hasEditsToLose()) continue;
    event->ignore();
    tabs_->setCurrentWidget(page);
    return page->confirmLoss([this, page] {
      removePage(page);
      close();
    });
  }
  rememberLayout();
  settings::setGeometry(saveGeometry());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (localFilesIn(*event->mimeData()).isEmpty()) return;
  // Never a move, after which the source would delete the file.
  event->setDropAction(Qt::CopyAction);
  event->accept();
  start_->setDropExpected(true);
}

void MainWindow::dragLeaveEvent(QDragLeaveEvent* /*event*/) {
  start_->setDropExpected(false);
}

void MainWindow::dropEvent(QDropEvent* event) {
  start_->setDropExpected(false);
  event->setDropAction(Qt::CopyAction);
  event->accept();
  for (const QString& path : localFilesIn(*event->mimeData())) open(path);
}

}  // namespace wick::gui
