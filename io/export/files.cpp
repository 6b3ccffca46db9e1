#include "io/export/files.h"

#include "io/export/weights.h"
#include "io/file/file_source.h"

namespace wick {

std::filesystem::path companionOf(std::filesystem::path target, std::string_view suffix) {
  return target.replace_extension(suffix);
}

ExportFiles::ExportFiles(const ExportRequest& request, bool named) : request_(request) {
  open(request.target, named);
}

AtomicFile& ExportFiles::open(const std::filesystem::path& path, bool named) {
  if (std::error_code absent; std::filesystem::equivalent(request_.source, path, absent))
    throw RequestError("the export would replace " + request_.source.string() + " itself");
  return files_.emplace_back(path,
                             AtomicFile::Options{.replace = request_.replace, .named = named});
}

AtomicFile& ExportFiles::addCompanion(std::string_view suffix) {
  return open(companions_.emplace_back(companionOf(request_.target, suffix)), false);
}

void ExportFiles::commit() {
  checkTarget(request_.target, request_.replace);
  for (const std::filesystem::path& path : companions_) checkTarget(path, request_.replace);
  for (auto file = files_.rbegin(); file != files_.rend(); ++file) file->commit();
}

void writeText(AtomicFile& file, std::string_view text) {
  file.write(std::as_bytes(std::span(text)));
  const auto written = std::make_shared<const FileSource>(file.temporaryPath());
  if (Piece{{written}, written->size()}.text() != text) throwReadBack("the text");
}

}  // namespace wick
