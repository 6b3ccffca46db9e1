#include "io/checkpoint/save.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/verify/python/verify.h"
#include "io/checkpoint/formats.h"
#include "io/file/atomic_file.h"

namespace wick {

SaveResult saveVerified(const Inventory& original, const Graph& edited, const SaveOptions& options,
                        const Progress& progress) {
  AtomicFile file(options.target, {.replace = options.replace});
  Graph graph = edited;
  const Format& format = options.format ? *options.format : *allFormats().front();
  const std::vector<std::string> notes = format.fit(graph, progress);
  format.write(graph, [&](std::span<const std::byte> bytes) { file.write(bytes); }, progress);

  StoredFile copy;
  std::vector<NodeId> origins;
  try {
    copy = readStoredFile(file.temporaryPath(), progress);
    origins = format.matchCopy(graph, copy, progress);
  } catch (const FormatError& error) {
    throw FileError(fmt::format("{} was not saved, as it did not read back as it was written: {}",
                                options.target.string(), error.what()));
  }

  SaveResult result{.bytes = copy.bytes};
  const Inventory written(copy.graph, progress);
  result.verification = graph.isPython()
                            ? verifyPythonEdit(original, graph, written, options.verify, progress)
                            : verifyEdited(original, written, options.verify, progress, origins);
  std::ranges::copy(notes, std::back_inserter(result.verification.notes));
  result.written = result.verification.verdict != Verdict::Differs || options.insist;
  if (result.written) {
    progress.report("Syncing", 0, 0);
    file.commit();
  }
  return result;
}

}  // namespace wick
