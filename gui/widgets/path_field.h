#pragma once

#include <QFileDialog>

class QLineEdit;

namespace wick::gui {

/// The name filters of dialogs that choose a Torch7 file.
QStringList torchFileFilters();

/// Opens a file dialog without waiting for it. It deletes itself when it is closed. `start` is a
/// folder, or the file to suggest.
QFileDialog* openFileDialog(QWidget* parent, const QString& title, QFileDialog::AcceptMode mode,
                            const QStringList& filters, const QString& start,
                            QFileDialog::Options options = {});

/// The same for choosing a folder.
QFileDialog* openFolderDialog(QWidget* parent, const QString& title, const QString& start);

/// A file name to type or to browse for. Whether a file may be replaced is the owner's question.
class PathField : public QWidget {
  Q_OBJECT

public:
  PathField(const QString& accessibleName, QFileDialog::AcceptMode mode, QStringList filters,
            QWidget* parent = nullptr);

  /// Absolute, with a leading ~ expanded. Empty if nothing is typed.
  QString path() const;
  void setPath(const QString& path);
  /// Where a relative name is looked for, and where browsing starts.
  void setFolder(const QString& folder) { folder_ = folder; }
  void setPlaceholder(const QString& text);

Q_SIGNALS:
  void changed();
  void returnPressed();
  /// In the file dialog.
  void chosen();

private:
  QLineEdit* edit_;
  QString folder_;
};

}  // namespace wick::gui
