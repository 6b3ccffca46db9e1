#pragma once

#include "engine/edits/edit.h"
#include "engine/edits/report.h"
#include "engine/findings/sharing_summary.h"
#include "engine/verify/diff/diff.h"
#include "io/checkpoint/formats.h"
#include "io/checkpoint/save.h"
#include "io/export/request.h"

namespace wick {

struct EditedCheckpoint;

/// One state of an open file: as it was read, or after edits. This is all that the window and the
/// command line know of a file. It never changes, a copy is cheap, and any thread may use it.
class Checkpoint {
public:
  /// Throws FileError, or a FormatError that names the cause.
  static Checkpoint open(const std::filesystem::path& path, const Progress& progress = {});
  static Checkpoint fromContent(std::string_view content, const Progress& progress = {});
  /// A graph that no file holds yet, in the default format.
  static Checkpoint ofGraph(Graph graph, const Progress& progress = {});

  /// The file as it was read, whatever edits followed.
  const StoredFile& file() const { return origin_->file; }
  const Inventory& original() const { return origin_->inventory; }

  const Inventory& inventory() const { return edited_ ? *edited_ : original(); }
  const Graph& graph() const { return inventory().graph(); }

  /// The one in which it would be saved: the file's, unless `inFormat` chose another.
  const Format& format() const { return *format_; }
  /// Throws RequestError unless allFormats has that name, in the file's dialect.
  Checkpoint inFormat(std::string_view name) const;

  /// The exact size that it would have if it were saved.
  uint64_t predictBytes(const Progress& progress = {}) const;

  /// See applyEdits.
  EditedCheckpoint edit(const std::vector<Edit>& edits, const Progress& progress = {}) const;

  /// What all edits since opening have done.
  EditReport report(const Progress& progress = {}) const;

  /// See collectFindings. It adds what there is to say of the format.
  std::vector<Finding> check(CheckOptions options = {}, const Progress& progress = {}) const;

  /// See summariseSharing. The findings are those of `check`.
  SharingSummary summariseSharing(const std::vector<Finding>& findings,
                                  const Progress& progress = {}) const;

  /// Against the file as it was read.
  Verification verify(VerifyOptions options, const Progress& progress = {}) const;
  /// Against another file, as the second of the two.
  Verification compareWith(const Checkpoint& after, const VerifyOptions& options,
                           const Progress& progress = {}) const;

  /// What has changed from this to another file.
  Diff diffWith(const Checkpoint& after, const Progress& progress = {}) const {
    return diffFiles(inventory(), after.inventory(), progress);
  }

  /// In `format()`, whatever the options say. See saveVerified.
  SaveResult save(SaveOptions options, const Progress& progress = {}) const;

  /// See exportFile.
  ExportReport exportTo(ExportRequest request, const Progress& progress = {}) const;

private:
  struct Origin {
    Origin(StoredFile read, const Progress& progress)
        : file(std::move(read)), inventory(file.graph, progress) {}

    StoredFile file;
    Inventory inventory;
  };

  Checkpoint(StoredFile file, const Progress& progress);

  std::shared_ptr<const Origin> origin_;
  /// Null until an edit changes something.
  std::shared_ptr<const Inventory> edited_;
  /// Those that led to it.
  std::vector<Edit> edits_;
  std::vector<Intent> intents_;
  FormatPtr format_;
};

/// As EditResult, with a checkpoint in place of the graph.
struct EditedCheckpoint {
  Checkpoint checkpoint;
  bool changed = false;
  std::vector<std::string> notes;
  std::vector<LeftModule> left;
};

}  // namespace wick
