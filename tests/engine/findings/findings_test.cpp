// Each kind of finding, where it applies and where it only seems to.

#include <QTest>
#include <cmath>
#include <limits>

#include "engine/edits/table.h"
#include "engine/graph/elements.h"
#include "tests/engine/plan/models.h"
#include "tests/support/messages.h"

using namespace wick;
using enum FindingKind;
using test::findingsOf;
using test::ModelSketch;
using test::pathsOf;
using test::readCheckpoint;

namespace {

/// "warning:needs-gpu info:tied-parameters*4".
QString digest(const Graph& graph) {
  std::vector<std::pair<QString, int>> runs;
  for (const Finding& finding : collectFindings(Inventory(graph))) {
    const QString name = QString::fromStdString(std::string(nameOf(finding.severity)) + ":" +
                                                std::string(nameOf(finding.kind)));
    if (runs.empty() || runs.back().first != name) runs.emplace_back(name, 0);
    ++runs.back().second;
  }
  QStringList words;
  for (const auto& [name, count] : runs)
    words << (count == 1 ? name : name + "*" + QString::number(count));
  return words.join(' ');
}

QString messageOf(const Finding& finding) {
  return QString::fromStdString(finding.message);
}

/// Two Linears over these weights.
Graph pairOver(ModelSketch& sketch, NodeId first, NodeId second) {
  return sketch.rootedAt(sketch.sequence({sketch.linearOver(first), sketch.linearOver(second)}));
}

NodeId floats(ModelSketch& sketch, const Shape& size, const std::vector<double>& values) {
  return addTensorOf(sketch.graph, {Scalar::Float}, size, values);
}

/// A model and `count` clones that its program has made, as char-rnn keeps them.
Graph handMadeClones(int count, bool shareOutput) {
  ModelSketch sketch;
  const NodeId weight = sketch.tensor({3, 3});
  const NodeId common = sketch.tensor({2, 3});
  const auto step = [&] {
    const NodeId sigmoid = sketch.module("nn.Sigmoid");
    sketch.set(sigmoid, "output", shareOutput ? common : sketch.tensor({2, 3}));
    return sketch.container("nn.Sequential",
                            {sketch.linearOver(sketch.view(weight, 0, {3, 3}, {3, 1})), sigmoid,
                             sketch.module("nn.MulConstant")});
  };
  const NodeId original = step();
  std::vector<NodeId> clones(count);
  std::ranges::generate(clones, step);
  return sketch.rootedAt(sketch.table({{"rnn", original}, {"clones", sketch.list(clones)}}));
}

}  // namespace

class FindingsTest : public QObject {
  Q_OBJECT

private slots:
  void checkpoints_data() {
    const std::map<std::string, const char*> expected{
        {"autoencoder-tied-transposed", "info:tied-parameters"},
        {"buffers-alias-parameters", "info:buffer-aliases-parameter"},
        {"char-rnn", "info:flattened-parameters"},
        {"convnet-flattened", "info:flattened-parameters"},
        {"gpu-groups-softmax", "warning:needs-gpu"},
        {"gpu-inception", "warning:needs-gpu info:flattened-parameters"},
        {"gpu-resnet-parallel", "warning:needs-gpu info:flattened-parameters"},
        {"one-layer-of-flattened", "warning:oversized-storage*2 info:flattened-parameters"},
        {"opennmt-preallocated-clones", "info:step-clones info:tied-parameters"},
        {"opennmt-unsafe-sharing",
         "error:unsafe-shared-buffer info:step-clones info:tied-parameters"},
        {"peephole-lstm", "info:buffer-aliases-parameter"},
        {"sequencer-fastlstm-gru", "info:step-clones info:tied-parameters"},
        {"sequencer-lstm", "info:step-clones info:buffer-aliases-parameter info:tied-parameters"},
        {"siamese", "info:tied-parameters*4 info:flattened-parameters"},
        {"siamese-gradients-not-shared",
         "warning:gradients-not-tied*4 info:tied-parameters*4 info:flattened-parameters"},
        {"siamese-sharing-lost", "warning:duplicate-parameters*4 info:flattened-parameters*2"},
        {"siamese-with-functions",
         "warning:saved-function info:tied-parameters*4 info:flattened-parameters"},
        {"tensors-only", "warning:oversized-storage"}};
    QTest::addColumn<QString>("name");
    QTest::addColumn<QString>("findings");
    for (const std::string& name : test::modelNames("checkpoints")) {
      QTest::newRow(name.c_str()) << name.c_str()
                                  << (expected.contains(name) ? expected.at(name) : "");
    }
  }
  void checkpoints() {
    QFETCH(QString, name);
    QFETCH(QString, findings);
    QCOMPARE(digest(readCheckpoint(name.toStdString())), findings);
  }

  void remediesMendTheirFindings_data() { checkpoints_data(); }
  void remediesMendTheirFindings() {
    QFETCH(QString, name);
    const Graph graph = readCheckpoint(name.toStdString());
    for (const Finding& finding : collectFindings(Inventory(graph))) {
      if (!finding.remedy) continue;
      const Graph mended = applyEdit(graph, editFor(*finding.remedy)).graph;
      for (const Finding& left : findingsOf(mended, finding.kind)) {
        QVERIFY2(pathsOf(left) != pathsOf(finding), finding.message.c_str());
      }
    }
  }

  void noSingleLayerHasAFault() {
    for (const std::string& name : test::modelNames("layers")) {
      const QString found = digest(readT7(test::dataFile("layers/" + name + ".t7")).graph);
      QVERIFY2(
          !found.contains("error") && !found.contains("duplicate") && !found.contains("unknown"),
          qPrintable(name.c_str() + (": " + found)));
    }
  }

  void transposedViewsAreTied() {
    const auto found = findingsOf(readCheckpoint("autoencoder-tied-transposed"), TiedParameters);
    QCOMPARE(pathsOf(found.at(0)), "modules[1].weight modules[3].weight");
    QCOMPARE(found[0].bytes, 240U);
    WICK_VERIFY_CONTAINS(messageOf(found[0]), "the same elements, transposed");
  }

  void interleavedViewsAreFlattenedAndNotTied() {
    ModelSketch sketch;
    const NodeId whole = sketch.tensor({4, 4});
    const Graph graph = pairOver(sketch, sketch.view(whole, 0, {4, 2}, {4, 1}),
                                 sketch.view(whole, 2, {4, 2}, {4, 1}));
    QCOMPARE(digest(graph), "info:flattened-parameters");
  }

  void stridedOverlapIsExact() {
    ModelSketch sketch;
    const NodeId whole = sketch.tensor({4, 4});
    // Three columns and two rows have six elements in common.
    const Graph graph = pairOver(sketch, sketch.view(whole, 0, {4, 3}, {4, 1}),
                                 sketch.view(whole, 4, {2, 4}, {4, 1}));
    QCOMPARE(digest(graph), "info:tied-parameters");
    QCOMPARE(findingsOf(graph, TiedParameters).at(0).bytes, 6U * 4);
  }

  /// But its second call overwrites the input that its backward pass needs.
  void aModuleUsedTwiceIsNoTie() {
    ModelSketch sketch;
    const NodeId linear = sketch.linear(3, 3);
    QCOMPARE(digest(sketch.rootedAt(sketch.sequence({linear, linear}))),
             "error:overwritten-buffer");
  }

  void manyFindingsOfAKindAreSummedUp() {
    ModelSketch sketch;
    std::vector<NodeId> modules;
    for (int64_t size = 1; size <= 80; ++size) {
      const NodeId weight = sketch.tensor({size, 1});
      modules.insert(modules.end(), {sketch.linearOver(weight), sketch.linearOver(weight)});
    }
    const auto found = findingsOf(sketch.rootedAt(sketch.sequence(modules)), TiedParameters);
    QCOMPARE(found.size(), 51U);
    QCOMPARE(found.front().bytes, 320U);
    QCOMPARE(messageOf(found.back()), "30 more of this kind, with 1.86 KB at stake in all.");
    QCOMPARE(abridged(found, 5).back().count, 75U);
    QCOMPARE(abridged(found, 5).back().placeCount, 150U);
  }

  void gradientsMustBeTiedTheSameWayRound() {
    for (const bool transposed : {true, false}) {
      ModelSketch sketch;
      const NodeId weight = sketch.tensor({3, 3});
      const NodeId gradient = sketch.tensor({3, 3});
      const NodeId second =
          sketch.linearOver(sketch.view(weight, 0, {3, 3}, {1, 3}),
                            transposed ? sketch.view(gradient, 0, {3, 3}, {1, 3}) : gradient);
      const Graph graph =
          sketch.rootedAt(sketch.sequence({sketch.linearOver(weight, gradient), second}));
      QCOMPARE(findingsOf(graph, GradientsNotTied).size(), transposed ? 0U : 1U);
      const Graph mended = applyEdit(graph, {.kind = EditKind::TieGradients}).graph;
      QVERIFY(findingsOf(mended, GradientsNotTied).empty());
    }
  }

  void strippedGradientsAreNotUntied() {
    const Graph stripped = applyEdit(readCheckpoint("siamese-gradients-not-shared"),
                                     {.kind = EditKind::StripGradients})
                               .graph;
    QVERIFY(findingsOf(stripped, GradientsNotTied).empty());
  }

  void duplicates_data() {
    using Values = std::vector<double>;
    QTest::addColumn<Values>("first");
    QTest::addColumn<Values>("second");
    QTest::addColumn<QString>("message");
    const Values counting{1, 2, 3, 4, 5, 6, 7, 8, 9};
    const Values identity{1, 0, 0, 0, 1, 0, 0, 0, 1};
    QTest::newRow("equal") << counting << counting << "hold the same values in separate";
    QTest::newRow("transposed") << counting << Values{1, 4, 7, 2, 5, 8, 3, 6, 9} << "transposed";
    QTest::newRow("one differs") << counting << Values{1, 2, 3, 4, 0, 6, 7, 8, 9} << "";
    QTest::newRow("constant") << Values(9, 0.5) << Values(9, 0.5) << "";
    QTest::newRow("identity") << identity << identity << "";
  }
  void duplicates() {
    QFETCH(std::vector<double>, first);
    QFETCH(std::vector<double>, second);
    QFETCH(QString, message);
    ModelSketch sketch;
    const Graph graph =
        pairOver(sketch, floats(sketch, {3, 3}, first), floats(sketch, {3, 3}, second));
    const auto found = findingsOf(graph, DuplicateParameters);
    QCOMPARE(found.size(), message.isEmpty() ? 0U : 1U);
    if (found.empty()) return;
    WICK_VERIFY_CONTAINS(messageOf(found[0]), message);
    QCOMPARE(found[0].bytes, 36U);
    QVERIFY(collectFindings(Inventory(graph), {.readData = false}).empty());
  }

  void replicasAreNoDuplicates() {
    ModelSketch sketch;
    const NodeId replicas =
        sketch.container("nn.DataParallelTable", {sketch.linear(3, 3), sketch.linear(3, 3)});
    QVERIFY(findingsOf(sketch.rootedAt(replicas), DuplicateParameters).empty());
  }

  void aCopyOfAModelMayBeMeant() {
    ModelSketch sketch;
    const Graph graph = sketch.rootedAt(
        sketch.table({{"net", sketch.linear(3, 3)}, {"target", sketch.linear(3, 3)}}));
    WICK_VERIFY_CONTAINS(messageOf(findingsOf(graph, DuplicateParameters).at(0)),
                         "meant to be a copy");
  }

  void oversizedStorages() {
    const auto found = findingsOf(readCheckpoint("tensors-only"), OversizedStorage);
    QCOMPARE(pathsOf(found.at(0)), "row");
    QCOMPARE(found[0].bytes, 80'000U - 160);

    ModelSketch sketch;
    const NodeId whole = sketch.tensor({1000});
    QCOMPARE(digest(sketch.rootedAt(sketch.view(whole, 0, {990}, {1}))), "");
    const Graph gaps = sketch.rootedAt(sketch.view(whole, 0, {2}, {999}));
    QVERIFY(!findingsOf(gaps, OversizedStorage).at(0).remedy);

    const auto shrunk = [&] {
      return sketch.module("nn.Tanh",
                           {{"output", sketch.view(sketch.tensor({1000}), 0, {10}, {1})}});
    };
    const Graph buffers = sketch.rootedAt(sketch.sequence({shrunk(), shrunk()}));
    QCOMPARE(digest(buffers), "info:oversized-storage");
    QCOMPARE(findingsOf(buffers, OversizedStorage)[0].bytes, 2U * 990 * 4);
  }

  void aBufferMustOverlapToAlias() {
    for (const int64_t offset : {8, 9}) {
      ModelSketch sketch;
      const NodeId whole = sketch.tensor({12});
      const NodeId linear = sketch.linearOver(sketch.view(whole, 0, {3, 3}, {3, 1}));
      sketch.set(linear, "output", sketch.view(whole, offset, {3}, {1}));
      const auto found = findingsOf(sketch.rootedAt(linear), BufferAliasesParameter);
      QCOMPARE(found.size(), offset == 8 ? 1U : 0U);
      if (!found.empty()) QCOMPARE(pathsOf(found[0]), "output weight");
    }
  }

  void thousandsOfClonesGiveTwoFindings() {
    const Graph graph = handMadeClones(2000, false);
    QCOMPARE(digest(graph), "info:step-clones info:tied-parameters");
    const Finding clones = findingsOf(graph, StepClones).at(0);
    QCOMPARE(pathsOf(clones), "clones");
    QCOMPARE(clones.bytes, 2000U * 6 * 4);
    QVERIFY(!clones.remedy);
  }

  void clonesMustNotShareWhatBackwardReads() {
    const auto found = findingsOf(handMadeClones(300, true), UnsafeSharedBuffer);
    QCOMPARE(found.size(), 1U);
    QCOMPARE(found[0].severity, Severity::Error);
    QCOMPARE(found[0].placeCount, 300U);
    QCOMPARE(found[0].places[1].path, "clones[2].modules[2].output");
    WICK_VERIFY_CONTAINS(
        messageOf(found[0]),
        "nn.Sigmoid at clones[1].modules[2], which is read by its own backward pass");
  }

  void clonesMustNotShareADropoutMask() {
    ModelSketch sketch;
    const NodeId weight = sketch.tensor({3, 3});
    const NodeId noise = sketch.tensor({2, 3});
    const auto step = [&] {
      return sketch.sequence(
          {sketch.linearOver(weight), sketch.module("nn.Dropout", {{"noise", noise}})});
    };
    const auto found =
        findingsOf(sketch.rootedAt(sketch.list({step(), step()})), UnsafeSharedBuffer);
    QCOMPARE(pathsOf(found.at(0)), "[1].modules[2].noise [2].modules[2].noise");
  }

  void anUnsafeMarkIsAnErrorBeforeAnyCloneExists() {
    ModelSketch sketch;
    Graph graph = sketch.rootedAt(sketch.chain({"nn.Copy", "nn.Copy", "nn.CMul", "nn.Copy"}));
    graph.setField(test::nodeAt(graph, "modules[1]"), "outputSharedIdx", Value::number(1));
    QCOMPARE(digest(graph), "");
    graph.setField(test::nodeAt(graph, "modules[2]"), "outputSharedIdx", Value::number(2));
    const auto found = findingsOf(graph, UnsafeSharedBuffer);
    QCOMPARE(pathsOf(found.at(0)), "modules[2].output");
    WICK_VERIFY_CONTAINS(messageOf(found[0]), "backward pass of nn.CMul at modules[3]");
    QCOMPARE(digest(applyEdit(graph, editFor(found[0].remedy.value())).graph), "");
  }

  void savedFunctionsNameTheirLua_data() {
    QTest::addColumn<QString>("bytecode");
    QTest::addColumn<QString>("dialect");
    QTest::newRow("2.0") << "\033LJ\001" << "LuaJIT 2.0";
    QTest::newRow("2.1") << "\033LJ\002" << "LuaJIT 2.1";
    QTest::newRow("5.1") << "\033LuaQ" << "Lua 5.1";
    QTest::newRow("5.2") << "\033LuaR" << "Lua 5.2";
    QTest::newRow("5.3") << "\033LuaS" << "Lua 5.3";
    QTest::newRow("other") << "junk" << "an unknown Lua";
  }
  void savedFunctionsNameTheirLua() {
    QFETCH(QString, bytecode);
    QFETCH(QString, dialect);
    ModelSketch sketch;
    const NodeId function =
        sketch.graph.add(Function{.bytecode = sketch.graph.string(bytecode.toStdString())});
    const auto found =
        findingsOf(sketch.rootedAt(sketch.table({{"hook", function}})), SavedFunction);
    QCOMPARE(pathsOf(found.at(0)), "hook");
    WICK_VERIFY_CONTAINS(messageOf(found[0]), "bytecode of " + dialect + ".");
  }

  void oneEmptyGpuTensorNeedsAGpu() {
    ModelSketch sketch;
    const NodeId tanh =
        sketch.object("nn.Tanh", {{"output", sketch.tensor({}, {Scalar::Float, Residence::Cuda})}});
    QCOMPARE(pathsOf(findingsOf(sketch.rootedAt(tanh), NeedsGpu).at(0)), "output");
  }

  void mixedTypes() {
    ModelSketch sketch;
    const NodeId small = sketch.linearOver(sketch.tensor({2, 2}, {Scalar::Double}));
    const NodeId large = sketch.linear(5, 5);
    const Graph mixed = sketch.rootedAt(sketch.sequence({large, small}));
    const Finding found = findingsOf(mixed, MixedTypes).at(0);
    QCOMPARE(found.severity, Severity::Warning);
    QCOMPARE(pathsOf(found), "modules[2].weight");
    QCOMPARE(digest(applyEdit(mixed, editFor(found.remedy.value())).graph), "");

    QCOMPARE(digest(sketch.rootedAt(sketch.table({{"a", large}, {"b", small}}))), "");
    const NodeId copy = sketch.module("nn.Copy", {{"output", sketch.tensor({}, {Scalar::Double})}});
    QCOMPARE(digest(sketch.rootedAt(sketch.sequence({large, copy, small}))), "info:mixed-types");
  }

  void nonFiniteValues() {
    const double infinity = std::numeric_limits<double>::infinity();
    const std::vector<double> values{1, std::nan(""), -infinity, infinity};
    for (const Scalar scalar : {Scalar::Half, Scalar::Float, Scalar::Double}) {
      ModelSketch sketch;
      const NodeId bad = addTensorOf(sketch.graph, {scalar}, {2, 2}, values);
      const Finding found =
          findingsOf(sketch.rootedAt(sketch.linearOver(bad)), FindingKind::NonFinite).at(0);
      QCOMPARE(found.severity, Severity::Error);
      WICK_VERIFY_CONTAINS(messageOf(found), "weight holds 1 NaN and 2 infinities.");
      QCOMPARE(digest(sketch.rootedAt(sketch.table({{"losses", bad}}))), "warning:non-finite");
      // Torch7 leaves new gradients, and what no view covers, unwritten.
      const NodeId good = sketch.view(bad, 0, {1, 1}, {1, 1});
      QCOMPARE(
          digest(sketch.rootedAt(sketch.linearOver(good, sketch.view(bad, 1, {1, 1}, {1, 1})))),
          "");
    }
  }

  void unknownClassesNameTheirLargestFields() {
    ModelSketch sketch;
    const NodeId custom = sketch.module(
        "nn.Custom", {{"mask", sketch.tensor({4})},
                      {"cache", sketch.list({sketch.tensor({10}), sketch.tensor({20})})}});
    const NodeId loader = sketch.object("Loader", {{"rows", sketch.tensor({5})}});
    const auto found = findingsOf(
        sketch.rootedAt(sketch.table({{"net", custom}, {"data", loader}})), UnknownClass);
    QCOMPARE(found.size(), 2U);
    QCOMPARE(found[0].bytes, 136U);
    WICK_VERIFY_CONTAINS(messageOf(found[0]),
                         "cannot run it. Its largest unknown fields: cache (120 B), mask (16 B).");
    WICK_VERIFY_CONTAINS(messageOf(found[1]), "fields. Its largest unknown fields: rows (20 B).");
  }

  void noPublicFileHasAnError() {
    WICK_NEEDS_CORPUS();
    for (const char* name :
         {"ENet-training/model-best.net", "FluidNet/myModel2D", "demos/face.net.ascii",
          "dynamics/epoch2.00_0.0250.t7", "british-placenames/checkpoint_1000.t7"}) {
      const QString found = digest(readT7(test::corpusFile(name)).graph);
      QVERIFY2(!found.contains("error") && !found.contains("duplicate"),
               qPrintable(name + (": " + found)));
    }
  }
};

QTEST_APPLESS_MAIN(FindingsTest)
#include "findings_test.moc"
