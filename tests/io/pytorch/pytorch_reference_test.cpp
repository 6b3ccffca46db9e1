#include <fmt/ranges.h>

#include <QJsonArray>
#include <QRegularExpression>
#include <cstring>
#include <fstream>

#include "engine/edits/table.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/model/accounting.h"
#include "engine/model/python/loading.h"
#include "engine/model/ties.h"
#include "engine/views/view_paths.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/pytorch.h"

using namespace wick;
using namespace wick::test;

namespace {

using Groups = std::set<std::set<QString>>;

/// Wick's path as expected.json spells it: the keys, joined by slashes.
QString nameOf(const std::string& path) {
  static const QRegularExpression step("\\[\"([^\"]*)\"\\]|(?:q_per_channel_|_(?=\\w+\\())?(\\w+)");
  QStringList keys;
  for (const auto& match : step.globalMatch(QString::fromStdString(path)))
    keys << match.captured(1) + match.captured(2);
  return keys.join('/');
}

std::set<QString> namesOf(const Inventory& inventory, std::span<const ViewIndex> views) {
  std::set<QString> names;
  const ViewPaths paths(inventory);
  for (const ViewIndex view : views) {
    for (const std::string& path : paths.of(view)) names.insert(nameOf(path));
  }
  return names;
}

std::set<QString> setOf(const QJsonValue& list) {
  std::set<QString> names;
  for (const QJsonValue name : list.toArray()) names.insert(name.toString());
  return names;
}

Groups groupsOf(const QJsonValue& lists) {
  Groups groups;
  for (const QJsonValue list : lists.toArray()) groups.insert(setOf(list));
  return groups;
}

Shape shapeOf(const QJsonValue& list) {
  Shape numbers;
  for (const QJsonValue number : list.toArray()) numbers.push_back(number.toInteger());
  return numbers;
}

qint64 crcOf(const Graph& graph, const Tensor& tensor) {
  uint32_t crc = UINT32_MAX;
  for (const unsigned char byte : Piece{denseBytes(graph, tensor), tensor.viewedBytes()}.text()) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1U ^ ((crc & 1U) != 0 ? 0xedb88320 : 0);
  }
  return ~crc;
}

qint64 storageBytes(const Checkpoint& checkpoint) {
  return static_cast<qint64>(Accounting(checkpoint.inventory()).file().total());
}

Checkpoint compacted(const Checkpoint& checkpoint) {
  return checkpoint.edit({{EditKind::Compact}}).checkpoint;
}

QString rolesOf(std::string_view name, std::initializer_list<const char*> paths) {
  const Checkpoint file = openPyTorch(name);
  QStringList roles;
  for (const char* path : paths) {
    const auto view =
        std::ranges::find(file.inventory().views(), resolvePath(file.graph(), path), &View::slot);
    roles << (view == file.inventory().views().end()
                  ? "none"
                  : std::string(wick::nameOf(view->role)).c_str());
  }
  return roles.join(' ');
}

}  // namespace

class PyTorchReferenceTest : public QObject {
  Q_OBJECT

  static void addFiles() {
    QTest::addColumn<QJsonObject>("expected");
    for (const QString& name : pytorchExpectations().keys())
      QTest::newRow(qPrintable(name)) << pytorchExpectations()[name].toObject();
  }

private slots:
  void hasTheTensorsThatPyTorchLoads_data() { addFiles(); }
  void hasTheTensorsThatPyTorchLoads() {
    QFETCH(QJsonObject, expected);
    const Checkpoint file = openPyTorch(QTest::currentDataTag());
    const Inventory& inventory = file.inventory();
    QCOMPARE(std::string(file.file().format->name()).c_str(), expected["format"].toString());
    std::vector<std::pair<std::string, View>> tensors;
    for (const View& view : inventory.views()) {
      for (const std::string& path : ViewPaths(inventory).of(inventory.indexOf(view)))
        tensors.emplace_back(path, view);
    }
    QCOMPARE(std::ssize(tensors), expected["tensors"].toInteger());
    QCOMPARE(std::ssize(inventory.storages()), expected["storages"].toInteger());
    qint64 logical = 0;
    for (const auto& [path, view] : tensors) {
      const QJsonObject listed = expected["tensor_list"][nameOf(path)].toObject();
      QVERIFY2(!listed.empty(), qPrintable(nameOf(path)));
      const Tensor& tensor = *file.graph().tensor(view.node);
      QCOMPARE(std::string(dtypeOf(tensor.type.scalar)).c_str(), listed["dtype"].toString());
      QCOMPARE(tensor.shape(), shapeOf(listed["shape"]));
      QCOMPARE(tensor.marks.isScalar ? Shape() : tensor.stride.get(), shapeOf(listed["stride"]));
      QCOMPARE(tensor.offset, listed["offset"].toInteger());
      QCOMPARE(crcOf(file.graph(), tensor), listed["crc32"].toInteger());
      logical += static_cast<qint64>(tensor.viewedBytes());
      // A path leads to the tensor, or to the call around it.
      const Value found = valueAt(file.graph(), resolvePath(file.graph(), path));
      QVERIFY(std::ranges::count(reachable(file.graph(), {found}), view.node) == 1);
    }
    QCOMPARE(logical, expected["logical_bytes"].toInteger());
  }

  void hasTheFiguresThatPyTorchMeasured_data() { addFiles(); }
  void hasTheFiguresThatPyTorchMeasured() {
    QFETCH(QJsonObject, expected);
    const Checkpoint file = openPyTorch(QTest::currentDataTag());
    const Inventory& inventory = file.inventory();
    QCOMPARE(storageBytes(file), expected["storage_bytes"].toInteger());
    QCOMPARE(storageBytes(file) - qint64(Accounting(inventory).file()[Role::Unreferenced]),
             expected["viewed_bytes"].toInteger());
    QCOMPARE(storageBytes(compacted(file)), expected["compacted_bytes"].toInteger());
    if (expected["weights_only"].isBool())
      QCOMPARE(loadsWithWeightsOnly(inventory), expected["weights_only"].toBool());

    Groups ties;
    Groups shared;
    Groups duplicates;
    std::set<QString> locations;
    std::set<QString> nonFinite;
    qint64 trimmed = 0;
    for (const Tie& tie : ViewPaths(inventory).withRepeats(findTies(inventory)))
      ties.insert(namesOf(inventory, tie.views));
    for (const NodeId id : inventory.storages()) {
      const Storage& storage = *file.graph().storage(id);
      if (namesOf(inventory, inventory.viewsOf(id)).size() > 1)
        shared.insert(namesOf(inventory, inventory.viewsOf(id)));
      if (!storage.location.isNil()) locations.insert(std::string(storage.location.text()).c_str());
      Ranges spans;
      for (const ViewIndex view : inventory.viewsOf(id)) {
        const Tensor tensor = viewOf(file.graph(), inventory.views()[view].node);
        spans.push_back({tensor.offset, tensor.offset + tensor.span()});
      }
      trimmed += total(merged(spans)) * qint64(widthOf(storage.type.scalar));
    }
    for (const Finding& finding : file.check()) {
      std::set<QString> names;
      for (const Place& place : finding.places) names.insert(nameOf(place.path));
      if (finding.kind == FindingKind::DuplicateParameters) duplicates.insert(names);
      if (finding.kind == FindingKind::NonFinite) nonFinite.merge(names);
    }
    QCOMPARE(trimmed, expected["trimmed_bytes"].toInteger());
    QCOMPARE(ties, groupsOf(expected["ties"]));
    QCOMPARE(shared, groupsOf(expected["shared_storages"]));
    QCOMPARE(duplicates, groupsOf(expected["duplicates"]));
    QCOMPARE(locations, setOf(expected["locations"]));
    QCOMPARE(nonFinite, setOf(expected["non_finite"]));

    const QJsonObject without = expected["without"].toObject();
    for (const QString& part : without.keys()) {
      std::vector<Edit> edits;
      for (const QString& path : setOf(without[part]["paths"]))
        edits.push_back({EditKind::Drop, path.toStdString()});
      const Checkpoint rest =
          file.edit(part == "optimizer" ? std::vector<Edit>{{EditKind::DropOptimizer}} : edits)
              .checkpoint;
      QCOMPARE(storageBytes(rest), without[part]["storage_bytes"].toInteger());
      QCOMPARE(storageBytes(compacted(rest)), without[part]["compacted_bytes"].toInteger());
    }
  }

  void savesEveryEditVerifiedAndAsForecast_data() { addFiles(); }
  void savesEveryEditVerifiedAndAsForecast() {
    const Checkpoint file = openPyTorch(QTest::currentDataTag());
    const std::vector<Edit> casts{{.kind = EditKind::Type, .type = {Scalar::BFloat16}},
                                  {.kind = EditKind::Type, .type = {Scalar::Float}}};
    const std::vector<Edit> trim{{EditKind::DropOptimizer},
                                 {EditKind::StripPrefix},
                                 {EditKind::Cpu},
                                 {EditKind::TieDuplicates},
                                 {EditKind::Compact}};
    for (const std::vector<Edit>& edits : {std::vector<Edit>(), casts, trim}) {
      const Checkpoint edited = file.edit(edits).checkpoint;
      const std::filesystem::path target = scratchFile("saved");
      const SaveResult result = edited.save({.target = target});
      QVERIFY2(result.verification.verdict == Verdict::Verified,
               fmt::format("{}", fmt::join(explain(result.verification), "; ")).c_str());
      WICK_VERIFY_CONTAINS(QString::fromStdString(summarize(result.verification)),
                           "nothing was run");
      QCOMPARE(file_size(target), edited.predictBytes());
      if (edits.empty() && file.format().name() == file.file().format->name())
        QCOMPARE(readBytes(target), readBytes(file.file().path));
    }
  }

  void aZipMayPassFourGigabytes() {
    Graph graph = openPyTorch("tied.pt").graph();
    const NodeId root = graph.fieldsOf(graph.roots[0].id());
    const Entry large{graph.string("large"),
                      Value::node(graph.addTensor({Scalar::Float}, {1100 << 20}))};
    auto& entries = graph.edit<Table>(root).entries;
    entries.push_back(large);
    std::rotate(entries.begin(), entries.end() - 1, entries.end());
    // The zeros become a hole in the file.
    const std::filesystem::path path = scratchFile("large.pt");
    const std::vector<std::byte> zeros(1 << 20);
    std::ofstream out(path, std::ios::binary);
    const auto put = [&](std::span<const std::byte> block) {
      std::memcmp(block.data(), zeros.data(), block.size()) == 0
          ? out.seekp(std::ssize(block), std::ios::cur)
          : out.write(reinterpret_cast<const char*>(block.data()), std::ssize(block));
    };
    findFormat("zip")->write(graph, put, {});
    out.close();
    QCOMPARE(file_size(path), findFormat("zip")->predictBytes(graph, {}));
    const Checkpoint file = Checkpoint::open(path);
    QCOMPARE(storageBytes(file), (qint64{4400} << 20) + 19740);
    QCOMPARE(openPyTorch("tied.pt")
                 .compareWith(file.edit({{EditKind::Drop, "large"}}).checkpoint, {})
                 .verdict,
             Verdict::Verified);
  }

  void infersRolesByShape() {
    QCOMPARE(rolesOf("flat_sgd.pt", {"model.1.weight", "optim.state.0.momentum_buffer"}),
             "parameter optimizer");
    QCOMPARE(rolesOf("lightning.ckpt", {"optimizer_states[0]['state'][0].step"}), "optimizer");
    QCOMPARE(rolesOf("state_dict.pt", {"[\"1.running_var\"]", "1.num_batches_tracked", "0/bias"}),
             "state state parameter");
    QCOMPARE(rolesOf("module_custom.pt", {"embed.weight", "scale", "history[1]"}),
             "parameter state other");
  }

  void findsWhatEachFileIsAnExampleOf() {
    const std::pair<const char*, const char*> cases[]{
        {"state_dict.pt", ""},
        {"plain.safetensors", ""},
        {"sharded_bin", ""},
        {"cuda.pt", "needs-gpu"},
        {"prefix_both.pt", "key-prefix"},
        {"foreign_callable.pt", "calls-on-load not-weights-only"},
        {"module_sequential.pt", "not-weights-only"},
        {"protocol4.pt", "not-weights-only"},
        {"ema.pt", "optimizer-state ema-copy"},
        {"slice.pt", "oversized-storage"},
        {"deflated.pt", "unusual-format"},
        {"tied.pt", "tied-parameters"}};
    for (const auto& [name, kinds] : cases)
      QCOMPARE(findingKinds(openPyTorch(name)).join(' '), kinds);
  }

  void aRemedyMendsItsFinding() {
    for (const char* name :
         {"cuda_legacy.pth", "prefix_both.pt", "ema.pt", "views.pt", "tie_lost.pt",
          "training_adam.pt", "module_custom.pt", "deflated.pt"}) {
      const Checkpoint file = openPyTorch(name);
      for (const Finding& finding : file.check()) {
        if (!finding.remedy) continue;
        const Checkpoint mended = file.edit({editFor(*finding.remedy)}).checkpoint;
        QVERIFY2(std::ranges::count(mended.check(), finding.kind, &Finding::kind) == 0, name);
        QCOMPARE(mended.verify({}).verdict, Verdict::Verified);
      }
    }
  }

  void saysWhatDoesNotApply() {
    const Checkpoint file = openPyTorch("tied.pt");
    WICK_VERIFY_CONTAINS(messageOf([&] { file.edit({{EditKind::ClearState}}); }),
                         "does not apply to a PyTorch checkpoint");
    WICK_VERIFY_CONTAINS(messageOf([&] { file.edit({{EditKind::Drop, "embd"}}); }),
                         "has no embd; it has embed.weight");
    WICK_VERIFY_CONTAINS(messageOf([&] { file.inFormat("binary"); }), "cannot be saved as binary");
    WICK_VERIFY_CONTAINS(messageOf([&] { file.inFormat("safetensors").predictBytes(); }),
                         "cannot hold the tie");
    WICK_VERIFY_CONTAINS(messageOf([&] { file.save({.target = scratchFile("a.safetensors")}); }),
                         "would not hold safetensors");
    WICK_VERIFY_CONTAINS(
        messageOf([&] {
          file.exportTo({.target = scratchFile("a.onnx"), .format = ExportFormat::Onnx});
        }),
        "Python code");
    const Checkpoint lua = Checkpoint::open(checkpointFile("siamese"));
    WICK_VERIFY_CONTAINS(messageOf([&] { lua.edit({{EditKind::DropOptimizer}}); }),
                         "does not apply to a Torch7 file");
    WICK_VERIFY_CONTAINS(messageOf([&] { lua.compareWith(file, {}); }), "cannot be compared");
  }

  void opensEveryPublicFile() {
    if (qEnvironmentVariableIsEmpty("WICK_PYTORCH_CORPUS")) QSKIP("WICK_PYTORCH_CORPUS is not set");
    const std::filesystem::path folder = qEnvironmentVariable("WICK_PYTORCH_CORPUS").toStdString();
    const QStringList lines =
        QString::fromStdString(readBytes(folder / "SOURCES.tsv")).trimmed().split('\n');
    QVERIFY(lines.size() > 1);
    for (const QString& line : lines.mid(1)) {
      const std::filesystem::path path = folder / line.section('\t', 0, 0).toStdString();
      const QString format = line.section('\t', -1);
      if (format == "git-lfs-pointer") {
        WICK_VERIFY_CONTAINS(messageOf([&] { Checkpoint::open(path); }), "Git LFS pointer");
        continue;
      }
      const Checkpoint file = Checkpoint::open(path);
      QCOMPARE(std::string(file.format().name()).c_str(), format);
      QVERIFY(!findingKinds(file).contains("wrong-crc"));
      if (format == "torchscript") {
        QVERIFY(file.exportTo({.target = scratchFile("script.safetensors")}).tensors > 20);
        WICK_VERIFY_CONTAINS(messageOf([&] { file.edit({{EditKind::Cpu}}); }),
                             "TorchScript cannot be edited");
        continue;
      }
      const Checkpoint rewritten =
          Checkpoint::fromContent(bytesOf(file.graph(), file.format().name()));
      const Verification result = file.compareWith(rewritten, {.strict = true});
      QVERIFY2(result.verdict == Verdict::Verified,
               fmt::format("{}", fmt::join(explain(result), "; ")).c_str());
    }
  }
};

QTEST_GUILESS_MAIN(PyTorchReferenceTest)
#include "pytorch_reference_test.moc"
