#pragma once

#include <QPointer>
#include <QUndoStack>
#include <deque>

#include "engine/edits/edit.h"
#include "gui/core/selection.h"
#include "gui/core/snapshot.h"
#include "gui/document/file_watch.h"

namespace wick::gui {

/// Edits that are applied and undone as one.
using Edits = std::vector<Edit>;

/// The file as it was opened, or after an edit.
struct Revision {
  SnapshotPtr snapshot;
  /// The size that it would have on disk, in the format in which it was opened.
  uint64_t fileBytes = 0;
  QString title;
  /// What the user should know of how it came about, as sentences.
  QStringList notes;
  /// Some notes say that a part was not read, or not edited.
  bool isIncomplete = false;
};

/// One open file: its revisions, its selection and its place on disk. Loading and editing happen in
/// the background, one step after another.
class Document : public QObject {
  Q_OBJECT

public:
  /// `path` is absolute, or names a sample among the program's resources.
  explicit Document(QString path, QObject* parent = nullptr);
  ~Document() override;

  /// Reads the file, or reads it again and forgets the history. A failure changes nothing.
  void load();
  bool isLoaded() const { return original_.snapshot != nullptr; }

  /// Where it was opened or last saved.
  const QString& path() const { return path_; }
  /// The last part of the path, printable.
  QString name() const;
  bool isSample() const { return path_.startsWith(':'); }
  /// The name of the format of the last save, if there was one.
  std::optional<std::string> savedFormat() const { return savedFormat_; }

  /// Position 0 is the file as opened, and position n follows n edits.
  const Revision& revision(int position) const;
  const Revision& original() const { return original_; }
  const Revision& current() const { return revision(stack_.index()); }
  const Checkpoint& checkpoint() const { return current().snapshot->checkpoint; }
  const Inventory& inventory() const { return current().snapshot->inventory; }
  const QUndoStack& history() const { return stack_; }
  bool isModified() const { return !stack_.isClean(); }
  bool isEditing() const { return job_.isRunning() && !editing_.isEmpty(); }
  bool hasEditsToLose() const { return isModified() || isEditing(); }

  Selection& selection() { return selection_; }
  FileWatch& watch() { return watch_; }
  /// The load or the edit in hand. To stop it, call `cancel`.
  Job& job() { return job_; }

  /// Each waits for the steps that were asked for before it.
  void apply(Edits edits);
  void undo();
  void redo();
  void goTo(int position);
  /// Calls `step` when no load or edit is in hand, which may be at once. A failure or `cancel`
  /// drops the steps that wait, and so does the end of `context`.
  void whenSettled(QObject* context, std::function<void()> step);
  void cancel();

  /// The current revision is now in the file at `path`, which is absolute.
  void markSaved(const QString& path, std::string_view format, const FileStamp& stamp);

Q_SIGNALS:
  void loaded();
  /// The current revision is another.
  void changed();
  /// The path or the modified state is another.
  void savedStateChanged();
  /// An edit has made the current revision.
  void edited();
  /// An edit has ended without changing anything. The snapshot of `attempt` is null.
  void unchanged(const Revision& attempt);
  /// Messages are plain text.
  void loadFailed(const QString& message);
  void editFailed(const QString& message);

private:
  void startEdit(Edits edits);
  void runWaitingSteps();

  QString path_;
  std::optional<std::string> savedFormat_;
  Revision original_;
  QUndoStack stack_;
  Selection selection_;
  FileWatch watch_;
  Job job_;
  /// The title of the edit in hand. Empty for a load.
  QString editing_;
  std::deque<std::pair<QPointer<QObject>, std::function<void()>>> waiting_;
};

/// Reads a file on disk or a sample. For a worker thread.
Checkpoint openFileOrSample(const QString& path, const Progress& progress);

/// The last part of a path, printable.
QString fileNameText(const QString& path);

}  // namespace wick::gui
