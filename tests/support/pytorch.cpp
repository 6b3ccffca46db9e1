#include "tests/support/pytorch.h"

#include <QJsonDocument>

#include "tests/support/files.h"

namespace wick::test {

const QJsonObject& pytorchExpectations() {
  static const QJsonObject all =
      QJsonDocument::fromJson(readBytes(dataFile("pytorch/expected.json")).c_str()).object();
  return all;
}

Checkpoint openPyTorch(std::string_view name) {
  return Checkpoint::open(dataFile("pytorch") / name);
}

std::string bytesOf(const Graph& graph, std::string_view format) {
  std::string bytes;
  findFormat(format)->write(graph,
                            [&](std::span<const std::byte> block) {
                              bytes.append(reinterpret_cast<const char*>(block.data()),
                                           block.size());
                            },
                            {});
  return bytes;
}

QStringList findingKinds(const Checkpoint& checkpoint) {
  QStringList kinds;
  for (const Finding& finding : checkpoint.check())
    kinds << std::string(nameOf(finding.kind)).c_str();
  kinds.removeDuplicates();
  return kinds;
}

}  // namespace wick::test
