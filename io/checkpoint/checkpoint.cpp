#include "io/checkpoint/checkpoint.h"

#include <algorithm>

#include "engine/base/text.h"
#include "io/checkpoint/export.h"
#include "io/checkpoint/results.h"

namespace wick {

Checkpoint::Checkpoint(StoredFile file, const Progress& progress)
    : origin_(std::make_shared<const Origin>(std::move(file), progress)),
      format_(origin_->file.format) {
  if (format_->savedAs() != format_->name()) format_ = findFormat(format_->savedAs());
}

Checkpoint Checkpoint::open(const std::filesystem::path& path, const Progress& progress) {
  return {readStoredFile(path, progress), progress};
}

Checkpoint Checkpoint::fromContent(std::string_view content, const Progress& progress) {
  return {readStoredContent(content), progress};
}

Checkpoint Checkpoint::ofGraph(Graph graph, const Progress& progress) {
  return {{.format = allFormats().front(), .graph = std::move(graph)}, progress};
}

Checkpoint Checkpoint::inFormat(std::string_view name) const {
  Checkpoint result = *this;
  result.format_ = name == file().format->name() ? file().format : findFormat(name);
  if (!result.format_) throw RequestError("there is no format called " + std::string(name));
  if (result.format_->dialect() != graph().dialect()) {
    throw RequestError(std::string(graph().isPython() ? "a PyTorch checkpoint" : "a Torch7 file") +
                       " cannot be saved as " + std::string(name) +
                       (graph().isPython() ? "" : ": export it instead"));
  }
  return result;
}

uint64_t Checkpoint::predictBytes(const Progress& progress) const {
  return format_->predictBytes(graph(), progress);
}

EditedCheckpoint Checkpoint::edit(const std::vector<Edit>& edits, const Progress& progress) const {
  EditResult result = applyEdits(inventory(), edits, progress);
  Checkpoint next = *this;
  for (Intent& intent : result.intents) {
    intent.position += edits_.size();
    next.intents_.push_back(std::move(intent));
  }
  next.edits_.insert(next.edits_.end(), edits.begin(), edits.end());
  if (result.changed)
    next.edited_ = std::make_shared<const Inventory>(std::move(result.graph), progress);
  return {std::move(next), result.changed, std::move(result.notes), std::move(result.left)};
}

EditReport Checkpoint::report(const Progress& progress) const {
  return reportEdits(original(), inventory(), progress);
}

std::vector<Finding> Checkpoint::check(CheckOptions options, const Progress& progress) const {
  options.formatProblem = format_->loadingProblem();
  options.betterFormat = allFormats().front()->name();
  std::vector<Finding> findings = collectFindings(inventory(), options, progress);
  // Clearing also removes the objects around the tensors, whose size only the format knows.
  std::optional<uint64_t> saved;
  for (Finding& finding : findings) {
    if (!finding.remedy ||
        (finding.kind != FindingKind::SavedBuffers && finding.kind != FindingKind::StepClones))
      continue;
    if (!saved) {
      const Graph cleared = applyEdits(inventory(), {{EditKind::ClearState}}, progress).graph;
      const uint64_t now = !edited_ && format_ == file().format && file().bytes > 0
                               ? file().bytes
                               : predictBytes(progress);
      saved = now - std::min(now, format_->predictBytes(cleared, progress));
    }
    finding.bytes = *saved;
    finding.message += " Clearing state saves " + formatBytes(*saved) + " in all.";
  }
  return findings;
}

SharingSummary Checkpoint::summariseSharing(const std::vector<Finding>& findings,
                                            const Progress& progress) const {
  return wick::summariseSharing(inventory(), findings,
                                edited_ ? report(progress).tiesBroken.size() : 0);
}

Verification Checkpoint::verify(VerifyOptions options, const Progress& progress) const {
  options.edits = edits_;
  options.intents = intents_;
  return verifyEdited(original(), inventory(), options, progress);
}

Verification Checkpoint::compareWith(const Checkpoint& after, const VerifyOptions& options,
                                     const Progress& progress) const {
  return verifyFiles(inventory(), after.inventory(), options, progress);
}

SaveResult Checkpoint::save(SaveOptions options, const Progress& progress) const {
  // torch.load and every other reader go by this name.
  if (graph().isPython() && options.target.extension() == ".safetensors" &&
      format_->name() != "safetensors") {
    throw RequestError(
        options.target.string() +
        " would not hold safetensors: export the file, or pass --format safetensors");
  }
  const std::string extension = extensionOf(options.target);
  const bool namesExport = isAmong(extension, {".onnx", ".h5", ".hdf5", ".py"}) ||
                           (!graph().isPython() && extension == ".safetensors");
  if (namesExport || isAmong(extension, {".npy", ".npz", ".png", ".json"})) {
    throw RequestError(options.target.string() + " would hold a " +
                       (graph().isPython() ? "PyTorch checkpoint" : "Torch7 file") +
                       " under another format's name" +
                       (namesExport ? ": export writes that format" : ""));
  }
  options.format = format_;
  options.verify.edits = edits_;
  options.verify.intents = intents_;
  return saveVerified(original(), graph(), options, progress);
}

ExportReport Checkpoint::exportTo(ExportRequest request, const Progress& progress) const {
  request.original = &original();
  return exportFile(inventory(), request, progress);
}

}  // namespace wick
