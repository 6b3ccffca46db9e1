#include <QJsonArray>
#include <QRegularExpression>

#include "io/t7/t7.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/sketch.h"
#include "tests/support/wick_process.h"

using namespace wick;
using namespace wick::test;

namespace {

std::string saved(const Graph& graph) {
  const std::filesystem::path path = scratchFile("model.t7");
  writeT7File(graph, {}, path);
  return path;
}

/// The text of `wick inspect`, with the padding of columns as " | ".
QString textOf(const std::string& file, const std::string& depth = "99") {
  return runWick({"inspect", file, "--depth", depth})
      .out.replace(QRegularExpression(R"((\S) {2,})"), R"(\1 | )");
}

QJsonObject jsonOf(const std::string& file) {
  return runWick({"inspect", file, "--json"}).json();
}

/// Two layers with one weight, the first of them used twice, and a number beside them.
Graph tiedCheckpoint() {
  Sketch s;
  const NodeId all = s.tensor({10});
  const NodeId first = s.object(
      "nn.Linear", {{"weight", s.view(all, 0, {2, 3}, {3, 1})}, {"output", s.tensor({50, 2})}});
  const NodeId second = s.object("nn.Linear", {{"weight", s.view(all, 0, {3, 2}, {1, 3})}});
  const NodeId root = s.table({{"net", s.sequence({first, second, first})}});
  s.setNumbers(root, {{"epoch", 12}});
  return s.rootedAt(root);
}

}  // namespace

class InspectTest : public QObject {
  Q_OBJECT

private slots:
  void theTextShowsTheTreeAndASummary() {
    const QString text = textOf(saved(tiedCheckpoint()));
    QCOMPARE(text.section("\n\n", 0, 0),
             "Module / tensor | Shape | Role | Unshared | If saved alone | Shared storage\n"
             "net nn.Sequential | 448 B | 440 B\n"
             "  (1) nn.Linear(3 -> 2, without bias) | 424 B | 440 B\n"
             "    weight | 2x3 | parameter | 24 B | 40 B | #1 tied\n"
             "    output | 50x2 | buffer | 400 B | 400 B\n"
             "  (2) nn.Linear(2 -> 3, without bias) | 24 B | 40 B\n"
             "    weight | 3x2 | parameter | 24 B | 40 B | #1 tied\n"
             "  (3) nn.Linear(3 -> 2, without bias) | link | -> net.modules[1]");
    for (const char* part :
         {"Other top-level values\n  epoch | 12\n", "  unreferenced | 16 B | 16 |",
          "Largest buffers\n  400 B | net.modules[1].output | torch.FloatTensor 50x2\n",
          "  24 B | net.modules[1].weight = net.modules[2].weight\n",
          "binary, 3 modules, 2 storages\nNeeds the Lua packages: nn\n"}) {
      WICK_VERIFY_CONTAINS(text, part);
    }
  }

  void depthLimitsTheTreeButNotTheFigures() {
    const std::string file = saved(tiedCheckpoint());
    QCOMPARE(textOf(file, "0").section("\n\n", 0, 0).count('\n'), 1);
    QCOMPARE(textOf(file, "0").section("\n\n", 1), textOf(file).section("\n\n", 1));
    QCOMPARE(
        runWick({"inspect", file, "--json", "--depth", "0"}).json()["modules"].toArray().size(), 1);
    QCOMPARE(runWick({"inspect", file, "--depth", "deep"}).status, 2);
  }

  void stepsAndClonesAreFolded() {
    const QString text = textOf(checkpointFile("sequencer-lstm"));
    WICK_VERIFY_CONTAINS(text, "  cells | 10 tensors | buffer | 400 B | 400 B\n");
    WICK_VERIFY_CONTAINS(text, "9 time-step clones");
  }

  void aLongListOfTensorsIsCutShort() {
    Sketch s;
    std::vector<NodeId> samples(250);
    for (NodeId& sample : samples) sample = s.tensor({2});
    const QString text = textOf(saved(s.rootedAt(s.list(samples))));
    WICK_VERIFY_CONTAINS(
        text, "[200] | 2 | other | 8 B | 8 B\nthe rest (see --json) | 50 tensors | 400 B");
  }

  void theJsonHasModulesStoragesLinksAndTies() {
    const QJsonObject json = jsonOf(saved(tiedCheckpoint()));
    QCOMPARE(json["requires"], QJsonArray{"nn"});
    QCOMPARE(json["bytes_by_role"].toObject(), (QJsonObject{{"parameter", 24},
                                                            {"state", 0},
                                                            {"gradient", 0},
                                                            {"buffer", 400},
                                                            {"other", 0},
                                                            {"unreferenced", 16}}));
    QCOMPARE(json["modules"][1]["path"], "net.modules[1]");
    QCOMPARE(json["modules"][1]["class"], "nn.Linear");
    QCOMPARE(json["modules"][1]["bytes"], 440);
    QCOMPARE(json["modules"][2]["bytes"], 0);
    QCOMPARE(json["storages"][0]["type"], "torch.FloatStorage");
    QCOMPARE(json["storages"][0]["views"][1].toObject(),
             (QJsonObject{{"path", "net.modules[2].weight"},
                          {"role", "parameter"},
                          {"offset", 0},
                          {"size", QJsonArray{3, 2}},
                          {"stride", QJsonArray{1, 3}}}));
    QCOMPARE(json["links"][0]["target"], "net.modules[1]");
    QCOMPARE(json["ties"][0]["bytes"], 24);
  }

  void theFiguresAddUpToTheFile() {
    for (const std::string& name : modelNames("checkpoints")) {
      const QJsonObject json = jsonOf(checkpointFile(name));
      qint64 byRole = 0;
      qint64 byStorage = 0;
      for (const auto& bytes : json["bytes_by_role"].toObject()) byRole += bytes.toInteger();
      for (const auto& storage : json["storages"].toArray())
        byStorage += storage.toObject()["bytes"].toInteger();
      QCOMPARE(byRole, json["storage_bytes"].toInteger());
      QCOMPARE(byStorage, byRole);
      QCOMPARE(json["file_bytes"].toInteger(), byRole + json["structure_bytes"].toInteger());
      QCOMPARE(json["file_bytes"].toInteger(),
               static_cast<qint64>(std::filesystem::file_size(checkpointFile(name))));
    }
  }

  void aFileWithOnlyTensorsOpens() {
    const QString text = textOf(checkpointFile("tensors-only"));
    WICK_VERIFY_CONTAINS(text, "row | 40 | other | 160 B | 80.0 KB\n");
    WICK_VERIFY_CONTAINS(text, "Needs no Lua package but torch");
  }

  void anUnreadableFileGivesStatus2AndNoOutput() {
    const std::filesystem::path path = scratchFile("pytorch.t7");
    writeBytes(path, "\x80\x02}q");
    const WickResult result = runWick({"inspect", path, "--json"});
    QCOMPARE(result.status, 2);
    QCOMPARE(result.out, "");
    WICK_VERIFY_CONTAINS(result.err, "pytorch.t7: it is cut off after 4 bytes");
  }
};

QTEST_GUILESS_MAIN(InspectTest)
#include "inspect_test.moc"
