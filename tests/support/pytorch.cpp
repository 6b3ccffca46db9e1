#include "tests/support/pytorch.h"

#include <QJsonDocument>

#include "io/format/output.h"
#include "tests/support/files.h"

namespace wick::test {

using namespace std::string_literals;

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

std::string pickleOf(const std::string& instructions) {
  return "\x80\2" + instructions + ".";
}

std::string repeated(std::string_view text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

std::string deflatedPickle(const std::string& content, size_t size) {
  const QByteArray zlib = qCompress(QByteArray::fromStdString(content));
  const std::string data = zlib.sliced(6, zlib.size() - 10).toStdString();
  const std::string name = "a/data.pkl";
  const std::string shared = littleEndian(20, 4) + littleEndian(8, 6) + littleEndian(0, 4) +
                             littleEndian(data.size(), 4) + littleEndian(size, 4) +
                             littleEndian(name.size(), 4);
  const std::string record = "PK\3\4" + shared + name + data;
  const std::string directory = "PK\1\2\0\0"s + shared + std::string(14, '\0') + name;
  return record + directory + "PK\5\6\0\0\0\0\1\0\1\0"s + littleEndian(directory.size(), 4) +
         littleEndian(record.size(), 6);
}

QStringList findingKinds(const Checkpoint& checkpoint) {
  QStringList kinds;
  for (const Finding& finding : checkpoint.check())
    kinds << std::string(nameOf(finding.kind)).c_str();
  kinds.removeDuplicates();
  return kinds;
}

}  // namespace wick::test
