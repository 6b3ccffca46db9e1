// What --input reads: Torch7, .npy and HDF5 files.

#include "io/input/input.h"

#include <QJsonArray>
#include <QTest>
#include <numeric>

#include "io/npy/npy.h"
#include "io/t7/t7.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/readers.h"
#include "tests/support/sketch.h"

using namespace wick;
using namespace std::string_literals;
using test::Array;

namespace {

Array counting(Scalar scalar, const Shape& shape) {
  Array array{scalar, shape, std::vector<double>(elementCount(shape))};
  std::iota(array.values.begin(), array.values.end(), 0);
  return array;
}

Array read(const std::string& source) {
  const InputFile file = readInput(source);
  return test::arrayOf(file.graph, file.input.id());
}

QString refusalOf(const std::string& source) {
  return test::messageOf([&] { readInput(source); });
}

std::string fileOf(std::string_view content) {
  const std::filesystem::path path = test::scratchFile("input");
  test::writeBytes(path, content);
  return path;
}

std::string npy(const std::string& type, const std::string& shape, const std::string& data = "") {
  const std::string header =
      "{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
  return "\x93NUMPY\x01\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

std::string hdf5(const QJsonObject& datasets, int userBlock = 0) {
  const std::filesystem::path path = test::scratchFile("data: 1.h5");
  test::callReader("write_hdf5", path, {{"datasets", datasets}, {"user_block", userBlock}});
  return path;
}

QJsonArray dataset(const QString& type, const QJsonArray& shape) {
  return {type, shape};
}

}  // namespace

class InputTest : public QObject {
  Q_OBJECT

private slots:
  void readsACaseTable() {
    const InputFile file = readInput(test::checkpointFile("siamese.case"));
    QCOMPARE(file.graph.array(file.input.id()).size(), 2U);
    QVERIFY(file.graph.tensor(file.gradOutput.id()) != nullptr);
  }

  void refusesWhatIsNotTensors() {
    test::Sketch s;
    const auto refusal = [&](NodeId root) {
      return refusalOf(fileOf(writeT7ToMemory(s.rootedAt(root))));
    };
    WICK_VERIFY_CONTAINS(refusal(s.linear(1, 1)), "input is an object of class nn.Linear");
    WICK_VERIFY_CONTAINS(refusal(s.list({s.tensor({2}), s.tensor({})})),
                         "input[2] is an empty tensor");
    WICK_VERIFY_CONTAINS(refusal(s.table({{"data", s.tensor({2})}})), "keys other than 1, 2");
    const NodeId loop = s.table();
    s.graph.edit<Table>(loop).set(Value::number(1), Value::node(loop));
    WICK_VERIFY_CONTAINS(refusal(loop), "contain themselves");
  }

  void readsWhatNumPyAndH5pyWrite_data() {
    QTest::addColumn<Scalar>("scalar");
    const std::vector<std::pair<const char*, Scalar>> types{
        {"u1", Scalar::Byte},   {"i1", Scalar::Char},   {"<i2", Scalar::Short},
        {">i4", Scalar::Int},   {"<i8", Scalar::Long},  {">u2", Scalar::Long},
        {"<u4", Scalar::Long},  {"<u8", Scalar::Long},  {"<f2", Scalar::Half},
        {"<f4", Scalar::Float}, {">f4", Scalar::Float}, {">f8", Scalar::Double}};
    for (const auto& [type, scalar] : types) QTest::newRow(type) << scalar;
  }

  void readsWhatNumPyAndH5pyWrite() {
    WICK_NEEDS_PYTHON();
    QFETCH(const Scalar, scalar);
    const QString type = QTest::currentDataTag();
    const QJsonArray shape{2, 3, 4};
    for (const int version : {1, 2, 3}) {
      const std::filesystem::path path = test::scratchFile("no extension");
      test::callReader("write_npy", path,
                       {{"dtype", type},
                        {"shape", shape},
                        {"version", version},
                        {"order", version == 2 ? "F" : "C"}});
      QCOMPARE(read(path), counting(scalar, {2, 3, 4}));
    }
    QCOMPARE(read(hdf5({{"x", dataset(type, shape)}})), counting(scalar, {2, 3, 4}));
  }

  void readsUnusualNpyFiles() {
    QCOMPARE(read(fileOf(npy("'|b1'", "(2L,)", "\0\x01"s))), counting(Scalar::Byte, {2}));
    QCOMPARE(read(fileOf(npy("'|i1'", "()", "\xfe"))), (Array{Scalar::Char, {1}, {-2}}));
  }

  void namesTheFaultOfAnNpyFile() {
    const std::vector<std::pair<std::string, const char*>> faults{
        {npy("'<f4'", "(2,)", "1234567"), "cut off"},
        {npy("'|O'", "(1,)"), "pickled Python objects"},
        {npy("'<c8'", "(1,)"), "of type \"<c8\""},
        {npy("[('a', '<f4')]", "(1,)"), "records"},
        {npy("'<f4'", "(-1,)"), "header is damaged"},
        {npy("'<f4'", "(0, 3)"), "empty tensor"},
        {npy("'<u8'", "(1,)", std::string(8, '\xff')), "too large for a Long"},
        {"\x93NUMPY\x09\0\0\0"s, "version 9"}};
    for (const auto& [content, fault] : faults)
      WICK_VERIFY_CONTAINS(refusalOf(fileOf(content)), fault);
  }

  void refusesEveryPartOfAnNpyFile() {
    const std::string whole = npy("'<i2'", "(2, 1)", "abcd");
    for (size_t size = 0; size < whole.size(); ++size) {
      Graph graph;
      QVERIFY(test::messageOf<FormatError>(
                  [&] { readNpyFromMemory(graph, whole.substr(0, size)); }) != "no error");
    }
  }

  void writesAViewAsNpy() {
    test::Sketch s;
    const NodeId transposed = s.view(s.tensor({6}, {Scalar::Short}), 0, {3, 2}, {1, 3});
    const std::filesystem::path path = test::scratchFile("view.npy");
    writeNpy(s.graph, *s.graph.tensor(transposed), path);
    QCOMPARE(read(path), (Array{Scalar::Short, {3, 2}, {0, 3, 1, 4, 2, 5}}));
    QCOMPARE(std::filesystem::file_size(path), 128U + 12);
  }

  void choosesADataset() {
    WICK_NEEDS_PYTHON();
    const std::string path = hdf5({{"a/b", dataset("f4", {2, 3})},
                                   {"flags", dataset("bool", {2})},
                                   {"one", dataset("f8", {})},
                                   {"text", dataset("S3", {2})}},
                                  1024);
    QCOMPARE(read(path + ":/a/b"), counting(Scalar::Float, {2, 3}));
    QCOMPARE(read(path + ":flags"), counting(Scalar::Char, {2}));
    QCOMPARE(read(path + ":/one"), counting(Scalar::Double, {1}));
    WICK_VERIFY_CONTAINS(refusalOf(path), "one of /a/b, /flags, /one, /text");
    WICK_VERIFY_CONTAINS(refusalOf(path + ":/a"), "has no dataset /a:");
    WICK_VERIFY_CONTAINS(refusalOf(path + ":/text"), "does not hold numbers");
    WICK_VERIFY_CONTAINS(refusalOf(hdf5({{"lzf", dataset("float32", {64})}})),
                         "compressed with the filter 32000 lzf");
    const std::string cut = fileOf(test::readBytes(path).substr(0, 1500));
    WICK_VERIFY_CONTAINS(refusalOf(cut), ("cannot read " + cut + ": truncated file").c_str());
    WICK_VERIFY_CONTAINS(refusalOf(fileOf(npy("'|i1'", "()", "a")) + ":/x"), "not an HDF5 file");
  }
};

QTEST_GUILESS_MAIN(InputTest)
#include "input_test.moc"
