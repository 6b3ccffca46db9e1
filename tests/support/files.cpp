#include "tests/support/files.h"

#include <QTemporaryDir>
#include <algorithm>
#include <fstream>

#include "engine/base/error.h"

namespace wick::test {

namespace fs = std::filesystem;

fs::path dataFile(std::string_view name) {
  // The build links tests/data beside tests/bin, so no source path is compiled in.
  return fs::canonical(fs::read_symlink("/proc/self/exe").parent_path() / "../data") / name;
}

fs::path sourceFolder() {
  return canonical(dataFile("layers")).parent_path().parent_path().parent_path();
}

fs::path checkpointFile(std::string_view name) {
  return dataFile("checkpoints") / (std::string(name) + ".t7");
}

std::vector<std::string> modelNames(std::string_view folder) {
  std::vector<std::string> names;
  for (const fs::path& file : fs::directory_iterator(dataFile(folder))) {
    if (file.extension() == ".t7" && file.stem().extension() != ".case") {
      names.push_back(file.stem().string());
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

fs::path corpusFile(std::string_view name) {
  return fs::path(qgetenv("WICK_CORPUS").toStdString()) / name;
}

fs::path scratchFile(std::string_view name) {
  static const QTemporaryDir root;
  static int count = 0;
  const fs::path folder = fs::path(root.path().toStdString()) / std::to_string(++count);
  fs::create_directory(folder);
  return folder / name;
}

std::string readBytes(const fs::path& file) {
  std::string bytes(fs::file_size(file), '\0');
  std::ifstream stream(file, std::ios::binary);
  if (!stream.read(bytes.data(), std::ssize(bytes)))
    throw FileError("cannot read " + file.string());
  return bytes;
}

void writeBytes(const fs::path& file, std::string_view bytes) {
  std::ofstream stream(file, std::ios::binary);
  if (!(stream << bytes).flush()) {
    throw FileError("cannot write " + file.string());
  }
}

}  // namespace wick::test
