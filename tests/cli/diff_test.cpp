// wick diff, and the deliberate edits on the command line.

#include <QJsonArray>
#include <cmath>

#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "io/checkpoint/checkpoint.h"
#include "io/t7/t7.h"
#include "tests/support/editing.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/net_builder.h"
#include "tests/support/wick_process.h"

using namespace wick;
using namespace wick::test;

class DiffTest : public QObject {
  Q_OBJECT

  static std::string saved(const Graph& graph) {
    std::string file = scratchFile("model.t7");
    writeT7File(graph, {}, file);
    return file;
  }

  /// The first layer is frozen, and the bias of the second is given.
  static std::string epoch(int number, double rate, const std::vector<double>& bias) {
    NetBuilder net;
    const NodeId model = net.chain({net.linear(3, 2), net.module("nn.Dropout", {{"p", rate}}),
                                    net.set(net.linear(2, 2), {{"bias", net.tensor({2}, bias)}})});
    return saved(net.file(net.set(net.graph.add(Table()), {{"model", model}, {"epoch", number}})));
  }

  static QJsonObject find(const WickResult& result, const char* path,
                          const char* list = "changes") {
    for (const QJsonValue change : result.json()[list].toArray()) {
      if (change["path"] == path) return change.toObject();
    }
    return {};
  }

  static std::string converted(const std::string& file, std::vector<std::string> options) {
    std::string out = scratchFile("out");
    options.insert(options.begin(), {"convert", file, "-o", out});
    const WickResult result = runWick(options);
    if (result.status != 0) throw std::runtime_error((result.out + result.err).toStdString());
    return out;
  }

  /// Of a tensor that is all there is in two files.
  static Magnitude measure(Scalar from, const std::vector<double>& was, Scalar to,
                           const std::vector<double>& is) {
    std::array<Graph, 2> graphs;
    const NodeId a = addTensorOf(graphs[0], {from}, {std::ssize(was)}, was);
    const NodeId b = addTensorOf(graphs[1], {to}, {std::ssize(is)}, is);
    return measureChanges(graphs[0], graphs[1], {{viewOf(graphs[0], a), viewOf(graphs[1], b)}})[0];
  }

private slots:
  void setsTwoEpochsSideBySide() {
    const std::string first = epoch(3, 0.5, {3, 4});
    const std::string second = epoch(4, 0.25, {3, 4.5});
    const WickResult result = runWick({"diff", first, second, "--json"});
    QCOMPARE(result.status, 1);
    QCOMPARE(result.json()["changes"].toArray().size(), 3);
    QCOMPARE(find(result, "epoch")["before"], "3");
    QCOMPARE(find(result, "epoch")["after"], "4");
    QCOMPARE(find(result, "model.modules[2].p")["after"], "0.25");
    const QJsonObject bias = find(result, "model.modules[3].bias");
    QCOMPARE(bias["kind"], "parameter");
    QCOMPARE(bias["max_abs"], 0.5);
    QCOMPARE(bias["relative"].toDouble(), 0.1);
    QVERIFY(bias["explanation"].isNull());
    QCOMPARE(find(result, "model", "modules")["values"], 14);
    QCOMPARE(find(result, "model.modules[1]", "modules")["relative"], 0);

    const QString text = runWick({"diff", first, second}).out;
    QVERIFY(text.startsWith("1 of 4 tensors changed, 2 other differences\n"));
    WICK_VERIFY_CONTAINS(text, QRegularExpression("model.modules.3..bias +10% +0.5 +1 of 2"));
    WICK_VERIFY_CONTAINS(text,
                         QRegularExpression("Unchanged +Values\nmodel.modules.1. .nn.Linear"));
  }

  void findsNothingInACopyAndOnlyHarmlessChangesInACast() {
    const std::string file = checkpointFile("siamese");
    const WickResult same = runWick({"diff", file, file, "--json"});
    QCOMPARE(same.status, 0);
    QCOMPARE(same.json()["changes"].toArray().size(), 0);
    const WickResult cast =
        runWick({"diff", file, converted(file, {"--clear-state", "--type", "half"}), "--json"});
    QCOMPARE(cast.status, 0);
    QVERIFY(cast.json()["changes"].toArray().size() > 4);
    for (const QJsonValue change : cast.json()["changes"].toArray())
      QVERIFY(change["explanation"].isString());
  }

  void namesModulesAndTiesThatCameAndWent() {
    const std::string file = checkpointFile("convnet");
    const std::string shorter = converted(file, {"--remove", "modules[5]"});
    const WickResult gone = runWick({"diff", file, shorter, "--json"});
    QCOMPARE(find(gone, "modules[5]")["before"], "nn.SpatialCrossMapLRN");
    QCOMPARE(gone.json()["tensors_changed"], 0);
    QCOMPARE(find(runWick({"diff", shorter, file, "--json"}), "modules[5]")["after"],
             "nn.SpatialCrossMapLRN");

    const std::string graph = checkpointFile("char-rnn");
    const WickResult node =
        runWick({"diff", graph, converted(graph, {"--remove", "protos.rnn.modules[17]"})});
    QVERIFY(node.out.contains("tensors unchanged, 1 other difference\n"));

    const WickResult lost = runWick(
        {"diff", checkpointFile("siamese"), checkpointFile("siamese-sharing-lost"), "--json"});
    QCOMPARE(find(lost, "modules[1].modules[2].modules[1].weight")["after"], "not tied");
  }

  void comparesPyTorchFiles() {
    const std::string file = dataFile("pytorch/training_adam.pt");
    QCOMPARE(runWick({"diff", file, converted(file, {"--type", "bfloat16"})}).status, 0);
    const WickResult dropped = runWick({"diff", file, converted(file, {"--drop-optimizer"})});
    QCOMPARE(dropped.status, 1);
    WICK_VERIFY_CONTAINS(dropped.out, "(absent)");
    WICK_VERIFY_CONTAINS(
        runWick({"diff", dataFile("pytorch/tied.pt"), dataFile("pytorch/tie_lost.pt")}).out,
        "not tied");
    const WickResult mixed = runWick({"diff", file, checkpointFile("siamese")});
    QCOMPARE(mixed.status, 2);
    WICK_VERIFY_CONTAINS(mixed.err, "cannot be compared");
  }

  void measuresValuesOfEverySize() {
    using enum Scalar;
    for (const double scale : {0x1p-100, 1.0, 0x1p100}) {
      std::vector<double> was(100'000, scale);
      std::vector<double> is = was;
      is.back() *= 3;
      const Magnitude found = measure(Float, was, Float, is);
      QCOMPARE(found.changed, 1U);
      QCOMPARE(found.largest, 2 * scale);
      QCOMPARE(found.relative(), 2 / std::sqrt(100'000));
    }
    QCOMPARE(measure(Float, {NAN, INFINITY, 1}, Float, {NAN, INFINITY, 1}).changed, 0U);
    QVERIFY(std::isinf(measure(Half, {1, 2}, Half, {1, NAN}).largest));
    QCOMPARE(measure(Long, {1, 5}, Long, {1, 7}).largest, 2);
    QVERIFY(!measure(Double, {0.1}, Float, {0.1}).exceedsCast);
    QVERIFY(measure(Double, {0.1}, Float, {0.1001}).exceedsCast);
    QVERIFY(measure(Float, {1e6}, Half, {1e6}).exceedsCast);
  }

  void savesDeliberateChangesWithoutInsisting() {
    const WickResult result =
        runWick({"clean", checkpointFile("convnet"), "-o", scratchFile("out.t7"), "--json",
                 "--training", "--fold-batchnorm", "--remove-dropout", "--cut-after", "modules[11]",
                 "--remove", "modules[5]", "--set", "modules[2].eps=1e-3", "--gpu", "--type",
                 "cuda-half", "--input", checkpointFile("convnet.case")});
    QCOMPARE(result.status, 0);
    const QJsonObject verdict = result.json()["verification"].toObject();
    QCOMPARE(verdict["verdict"], "verified");
    QStringList edits;
    for (const QJsonValue change : verdict["intended"].toArray())
      edits << change["edit"].toString() + ' ' + change["outcome"].toString();
    QCOMPARE(edits.join(", "),
             "training kept, set kept, cut-after kept, remove kept, remove-dropout kept, "
             "fold-batchnorm kept");
  }

  void refusesWhatContradictsItself() {
    const std::vector<std::pair<std::vector<std::string>, const char*>> cases{
        {{"--evaluate", "--training"}, "not both"},
        {{"--gpu", "--cpu"}, "not both"},
        {{"--gpu", "--type", "float"}, "contradicts"},
        {{"--gpu", "--backend", "nn"}, "contradicts"},
        {{"--set", "modules[1].dW"}, "PATH=VALUE"},
        {{"--cut-after", "modules[3]", "--remove", "modules[5]"}, "no longer in the file"}};
    for (auto [options, message] : cases) {
      options.insert(options.begin(), {"convert", checkpointFile("convnet"), "--dry-run"});
      const WickResult result = runWick(options);
      QCOMPARE(result.status, 2);
      WICK_VERIFY_CONTAINS(result.err, message);
    }
  }
};

QTEST_GUILESS_MAIN(DiffTest)
#include "diff_test.moc"
