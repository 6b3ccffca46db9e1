#pragma once

#include <QMainWindow>
#include <QPointer>
#include <functional>

namespace wick::gui {

class Commands;
class DocumentPage;
class StartPage;

/// The start page and a tab for each open file, under the menus and the toolbar.
class MainWindow : public QMainWindow {
  Q_OBJECT

public:
  explicit MainWindow(QWidget* parent = nullptr);
  ~MainWindow() override;

  /// Opens a file or a sample, or lists a folder, in a tab, or shows the tab that it has. A failure
  /// is reported on the start page.
  void open(const QString& path);
  /// Asks which files to open.
  void browse();
  /// Lists the checkpoints of a folder, even if it is that of one model.
  void openFolder(const QString& path);
  /// The current tab, unless that is the start page.
  void closeTab();
  bool isOnStartPage() const;
  /// Asks first if it has unsaved edits.
  void closePage(DocumentPage* page);
  /// Goes `steps` tabs to the right, round the end.
  void cycleTabs(int steps);
  void clearRecentFiles();
  void resetLayout();

  /// Null on the start page.
  DocumentPage* currentPage() const;
  std::vector<DocumentPage*> pages() const;

Q_SIGNALS:
  /// The current page is another, or its document has changed.
  void pageChanged();
  /// `message` is plain text, and has been shown to the user.
  void openFailed(const QString& message);

protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dragLeaveEvent(QDragLeaveEvent* event) override;
  void dropEvent(QDropEvent* event) override;

private:
  void addPage(const QString& path);
  void addTab(QWidget* page, const std::function<void()>& onClose);
  void removePage(DocumentPage* page);
  void reportFailure(DocumentPage* page, const QString& message);
  void rememberFile(DocumentPage* page);
  void rememberLayout();
  void updateTitles();

  QTabWidget* tabs_;
  StartPage* start_;
  /// The loaded page that was shown last, whose layout new pages take.
  QPointer<DocumentPage> lastShown_;
  Commands* commands_;
};

}  // namespace wick::gui
