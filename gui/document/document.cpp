#include "gui/document/document.h"

#include <QFile>
#include <QFileInfo>

#include "engine/graph/path.h"
#include "gui/core/text.h"

namespace wick::gui {
namespace {

/// Revisions never change, so doing and undoing only move the stack's index.
class RevisionCommand : public QUndoCommand {
public:
  explicit RevisionCommand(Revision made) : QUndoCommand(made.title), revision(std::move(made)) {}

  Revision revision;
};

struct Opened {
  Revision revision;
  FileStamp stamp;
};

Opened open(const QString& path, const Progress& progress) {
  // Stamped first, so that a change during the read is noticed.
  const FileStamp stamp = FileStamp::of(toPath(path));
  const Checkpoint checkpoint = openFileOrSample(path, progress);
  const StoredFile& file = checkpoint.file();
  Revision revision{makeSnapshot(checkpoint, progress), file.bytes, Document::tr("Opened")};
  revision.isIncomplete = !file.warning.empty();
  if (revision.isIncomplete) revision.notes << sentence(file.warning);
  return {std::move(revision), stamp};
}

QString titleText(const Edits& edits) {
  constexpr size_t most = 3;
  QStringList titles;
  for (size_t i = 0; i < std::min(edits.size(), most); ++i) titles << toQt(titleOf(edits[i]));
  if (edits.size() > most) titles << Document::tr("and %1 more").arg(edits.size() - most);
  return titles.join(", ");
}

Revision edit(const Snapshot& before, const Edits& edits, const Progress& progress) {
  constexpr size_t mostLeft = 50;
  EditedCheckpoint result = before.checkpoint.edit(edits, progress);
  Revision revision{.title = titleText(edits), .isIncomplete = !result.left.empty()};
  for (size_t i = 0; i < std::min(result.left.size(), mostLeft); ++i) {
    const LeftModule& left = result.left[i];
    revision.notes << sentence(fmt::format("{} at {} is left as it is: {}", left.className,
                                           displayPath(left.path), left.reason));
  }
  if (result.left.size() > mostLeft) {
    revision.notes << Document::tr("So are %1 more.").arg(result.left.size() - mostLeft);
  }
  for (const std::string& note : result.notes) revision.notes << sentence(note);
  if (result.changed) {
    revision.snapshot = makeSnapshot(std::move(result.checkpoint), progress);
    revision.fileBytes = revision.snapshot->checkpoint.predictBytes(progress);
  }
  return revision;
}

}  // namespace

Checkpoint openFileOrSample(const QString& path, const Progress& progress) {
  if (!path.startsWith(':')) return Checkpoint::open(toPath(path), progress);
  QFile sample(path);
  if (!sample.open(QIODevice::ReadOnly)) throw FileError("there is no such sample");
  return Checkpoint::fromContent(sample.readAll().toStdString(), progress);
}

QString fileNameText(const QString& path) {
  return toQt(QFileInfo(path).fileName().toStdString());
}

Document::Document(QString path, QObject* parent) : QObject(parent), path_(std::move(path)) {
  connect(&stack_, &QUndoStack::indexChanged, this, &Document::changed);
  connect(&stack_, &QUndoStack::cleanChanged, this, &Document::savedStateChanged);
  connect(&job_, &Job::failed, this, [this](const QString& message) {
    waiting_.clear();
    if (editing_.isEmpty()) {
      Q_EMIT loadFailed(message);
    } else {
      Q_EMIT editFailed(tr("%1 was not applied. %2").arg(editing_, message));
    }
  });
}

Document::~Document() {
  // The stack reports that it is emptied as it dies.
  stack_.blockSignals(true);
}

QString Document::name() const {
  return fileNameText(path_);
}

const Revision& Document::revision(int position) const {
  if (position == 0) return original_;
  return static_cast<const RevisionCommand*>(stack_.command(position - 1))->revision;
}

void Document::load() {
  waiting_.clear();
  editing_.clear();
  job_.start([path = path_](const Progress& progress) { return open(path, progress); },
             [this](Opened opened) {
               // Node ids of one reading mean nothing in the next.
               selection_.select(Item());
               original_ = std::move(opened.revision);
               {
                 const QSignalBlocker quiet(stack_);
                 stack_.clear();
               }
               if (!isSample())
                 watch_.watch(toPath(path_), opened.stamp, checkpoint().file().source);
               Q_EMIT changed();
               Q_EMIT savedStateChanged();
               Q_EMIT loaded();
               runWaitingSteps();
             });
}

void Document::apply(Edits edits) {
  if (edits.empty()) return;
  whenSettled(this, [this, edits = std::move(edits)] { startEdit(edits); });
}

void Document::startEdit(Edits edits) {
  editing_ = titleText(edits);
  job_.start([before = current().snapshot, edits = std::move(edits)](
                 const Progress& progress) { return edit(*before, edits, progress); },
             [this](Revision revision) {
               if (revision.snapshot) {
                 stack_.push(new RevisionCommand(std::move(revision)));
                 Q_EMIT edited();
               } else {
                 Q_EMIT unchanged(revision);
               }
               runWaitingSteps();
             });
}

void Document::undo() {
  whenSettled(this, [this] { stack_.undo(); });
}

void Document::redo() {
  whenSettled(this, [this] { stack_.redo(); });
}

void Document::goTo(int position) {
  whenSettled(this, [this, position] { stack_.setIndex(position); });
}

void Document::whenSettled(QObject* context, std::function<void()> step) {
  if (job_.isRunning()) {
    waiting_.emplace_back(context, std::move(step));
  } else if (isLoaded()) {
    step();
  }
}

void Document::runWaitingSteps() {
  while (!job_.isRunning() && !waiting_.empty()) {
    const auto [context, step] = std::move(waiting_.front());
    waiting_.pop_front();
    if (context) step();
  }
}

void Document::cancel() {
  waiting_.clear();
  job_.cancel();
}

void Document::markSaved(const QString& path, std::string_view format, const FileStamp& stamp) {
  path_ = path;
  savedFormat_ = format;
  stack_.setClean();
  watch_.watch(toPath(path), stamp, checkpoint().file().source);
  Q_EMIT savedStateChanged();
}

}  // namespace wick::gui
