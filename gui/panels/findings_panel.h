#pragma once

#include <QWidget>

#include "engine/findings/findings.h"
#include "gui/core/theme.h"
#include "gui/document/document.h"

class QLabel;
class QStackedLayout;
class QTreeView;

namespace wick::gui {

class TableModel;

Tone toneOf(Severity severity);

/// What is wrong or wasteful in the current revision, each with a button that mends it. What the
/// structure shows comes first, and what takes reading every parameter follows.
class FindingsPanel : public QWidget {
  Q_OBJECT

public:
  explicit FindingsPanel(Document& document, QWidget* parent = nullptr);

  const std::vector<Finding>& findings() const { return *findings_; }
  /// None until the values have been checked.
  const std::optional<SharingSummary>& sharing() const { return sharing_; }

Q_SIGNALS:
  void findingsChanged();
  /// The user has chosen a remedy that is a format to save in.
  void saveRequested(const QString& format);

private:
  using Findings = std::shared_ptr<const std::vector<Finding>>;

  QWidget* makeDetails();
  void check(CheckOptions options);
  void present(Findings findings, SnapshotPtr snapshot);
  void showDetails();
  void choosePlace(int row);
  void mend(int row);

  Document& document_;
  Findings findings_;
  /// What the findings are about. Just after an edit, not yet the current revision.
  SnapshotPtr snapshot_;
  std::optional<SharingSummary> sharing_;
  Job job_;
  QStackedLayout* stack_;
  QLabel* hint_;
  TableModel* model_;
  QTreeView* table_;
  QLabel* message_;
  TableModel* placeModel_;
  QTreeView* places_;
};

}  // namespace wick::gui
