#pragma once

#include <QTest>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace wick::test {

/// A file under tests/data, such as "checkpoints/siamese.t7".
std::filesystem::path dataFile(std::string_view name);

/// The project's top folder.
std::filesystem::path sourceFolder();

/// tests/data/checkpoints/NAME.t7.
std::filesystem::path checkpointFile(std::string_view name);

/// The names, sorted and without ".t7", of the models in a folder of tests/data. Cases are left
/// out.
std::vector<std::string> modelNames(std::string_view folder);

/// A file under the folder that WICK_CORPUS names. Call WICK_NEEDS_CORPUS() first.
std::filesystem::path corpusFile(std::string_view name);

/// A new name in a folder that is removed when the test program ends.
std::filesystem::path scratchFile(std::string_view name);

std::string readBytes(const std::filesystem::path& file);
void writeBytes(const std::filesystem::path& file, std::string_view bytes);

}  // namespace wick::test

#define WICK_NEEDS_CORPUS() \
  if (qEnvironmentVariableIsEmpty("WICK_CORPUS")) QSKIP("WICK_CORPUS is not set")

#define WICK_NEEDS_TORCH7() \
  if (qEnvironmentVariableIsEmpty("WICK_TORCH7")) QSKIP("WICK_TORCH7 is not set")
