#pragma once

#include "gui/document/document.h"
#include "gui/views/detail_views.h"
#include "gui/window/settings.h"

class QSplitter;
class QStackedLayout;

namespace wick::gui {

class FindingsPanel;
class Footer;
class LowerPanels;
class Notice;
class SummaryBar;
class TreePane;
class VerificationPanel;

/// The tab of one file: its summary, tree, views and panels, and the dialogs that act on it.
class DocumentPage : public QWidget {
  Q_OBJECT

public:
  enum class Panel : uint8_t { Findings, History, Verification };

  /// Starts to load the file.
  explicit DocumentPage(const QString& path, QWidget* parent = nullptr);
  ~DocumentPage() override;

  Document& document() { return document_; }
  TreePane& tree() { return *tree_; }
  DetailViews& views() { return *views_; }

  /// Each waits for the edit in hand. `afterwards` is called when the dialog has been closed, if
  /// it saved the file.
  void save(std::function<void()> afterwards = {}, const QString& format = {});
  void exportFile(bool selectedOnly = false);

  void compare(const QString& suggestedFile);
  /// Whatever it was compared with before.
  void compareWith(const QString& file);
  void runOn(const QString& input);
  void verify();
  void reload();

  /// Calls `proceed` once no edit would be lost, or the user has agreed to lose them.
  void confirmLoss(std::function<void()> proceed);

  void showView(DetailViews::Page page);
  void showPanel(Panel panel);
  void togglePanels();
  /// Hides or shows all but the view.
  void toggleEnlarged();
  /// From the tree to the view to the panel, and round again.
  void focusNextPane();

  /// A passing message in the footer.
  void tell(const QString& message);
  /// Calls `write` on a worker, and says whether `path` was written.
  void writeInBackground(const QString& path, std::function<void(const Progress&)> write);

  settings::PageLayout pageLayout() const;
  void setPageLayout(const settings::PageLayout& layout);

Q_SIGNALS:
  void loadCancelled();
  void saved();

private:
  QWidget* makeLoadingPage();
  QWidget* makeContent();
  void connectDocument();
  void followDocument();
  void reportEdit(const Revision& revision, const QString& message);
  void reportChangeOnDisk(FileWatch::Change change);
  void labelPanels();

  Document document_;
  QStackedLayout* stack_;
  /// About the last step, and about the file on disk.
  Notice* notice_;
  Notice* diskNotice_;
  SummaryBar* summary_;
  TreePane* tree_;
  DetailViews* views_;
  FindingsPanel* findings_;
  VerificationPanel* verification_;
  LowerPanels* panels_;
  QSplitter* columns_;
  QSplitter* rows_;
  Footer* footer_;
};

}  // namespace wick::gui
