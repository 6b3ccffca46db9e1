#pragma once

#include <QTabWidget>

#include "engine/findings/sharing_summary.h"

class QLabel;
class QToolButton;

namespace wick::gui {

class ElidedLabel;

/// The panels under the tree and the view. They fold down to their row of tabs, which also says
/// whether the file's sharing is intact. Until the user opens or folds them, they are open only
/// while there is something to act on.
class LowerPanels : public QTabWidget {
  Q_OBJECT

public:
  explicit LowerPanels(QWidget* parent = nullptr);

  bool isFolded() const { return isFolded_; }
  /// As the user's choice, which then stands.
  void setFolded(bool folded);
  bool isFoldedByChoice() const { return isFolded_ && userHasChosen_; }
  void forgetChoice();
  /// To the panel that holds something to act on, or null for none.
  void callAttention(QWidget* panel);

  /// None while it is being worked out.
  void showSharing(const std::optional<SharingSummary>& sharing);

  QSize minimumSizeHint() const override;

protected:
  void resizeEvent(QResizeEvent* event) override;
  void tabInserted(int index) override;

private:
  void fold(bool folded);
  void fitCorner();

  QWidget* corner_;
  QLabel* sharingIcon_;
  ElidedLabel* sharing_;
  QToolButton* fold_;
  bool isFolded_ = false;
  bool userHasChosen_ = false;
};

}  // namespace wick::gui
