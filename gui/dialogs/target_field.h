#pragma once

#include <QWidget>
#include <filesystem>
#include <functional>

class QLabel;

namespace wick::gui {

class Document;
class PathField;

/// The folder in which to suggest saving: that of the document, or for a sample the user's own.
QString folderFor(const Document& document);

/// The name of a file to write, which says so when that file exists.
class TargetField : public QWidget {
  Q_OBJECT

public:
  TargetField(const Document& document, const QStringList& filters, QWidget* parent = nullptr);

  /// Absolute, or empty.
  QString path() const;
  void setPath(const QString& path);
  /// Tells which files are written for a path, where that is not just the one.
  using Files = std::function<std::vector<std::filesystem::path>(const std::filesystem::path&)>;
  void setFiles(Files files) { files_ = std::move(files); }
  /// The user has been told that a file will be replaced.
  bool replaces() const { return replaces_; }
  /// Looks at the disk again.
  void refresh();
  /// After the file has been written, the warning no longer applies.
  void hideWarning();

Q_SIGNALS:
  void changed();

private:
  PathField* field_;
  QLabel* warning_;
  Files files_;
  bool replaces_ = false;
};

}  // namespace wick::gui
