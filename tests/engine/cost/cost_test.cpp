// The forecast of memory against what a real Torch7 holds, as recorded in tests/data/memory.tsv.

#include <fmt/format.h>

#include "engine/cost/budget.h"
#include "engine/model/clones.h"
#include "io/checkpoint/checkpoint.h"
#include "io/t7/t7.h"
#include "tests/bench/resnet50.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/net_builder.h"
#include "tests/support/torch7.h"

using namespace wick;
using namespace wick::test;
using enum EditKind;

namespace {

/// The one model of a file, cleared and for the CPU.
Checkpoint modelOf(const std::string& name) {
  if (name == "ResNet-50") return Checkpoint::ofGraph(bench::makeResNet50());
  Checkpoint file = Checkpoint::open(name == "ENet" ? corpusFile("ENet-training/model-best.net")
                                                    : dataFile(name + ".t7"));
  const Inventory& inventory = file.inventory();
  const std::vector<ModuleIndex> models = withoutClones(inventory, inventory.models());
  if (models.empty()) return file;
  // The forward pass of an encoder takes an object of OpenNMT's, so its step is measured.
  const bool isEncoder = inventory.modules()[models[0]].info == findClass("onmt.Encoder");
  const NodeId model = inventory.modules()[models[0] + (isEncoder ? 1 : 0)].node;
  std::vector<Edit> edits{
      {Extract, inventory.pathOf(model)}, {ClearState}, {DropFunctions}, {RestoreGradients}};
  if (std::ranges::count(inventory.packages(), "cutorch") > 0) edits.push_back({Cpu});
  return file.edit(edits).checkpoint;
}

/// At two batch sizes, where the model takes a batch.
std::vector<layers::Types> inputsFor(const std::string& name, const Inventory& model) {
  layers::Types input = parseTypes(name == "ENet" ? "2x3x128x256" : "2x3x224x224");
  if (name.starts_with("layers/")) {
    const Graph file = Checkpoint::open(dataFile(name + ".t7")).graph();
    input = layers::readTypes(file, file.field(file.roots[0].id(), "input"));
  } else if (name.starts_with("checkpoints/")) {
    input = inferInput(model, 0, InputSize::AsCached).types;
  }
  const std::optional<Batching> batching = Batching::find(model, 0, input);
  if (!batching) return {input};
  return {batching->withBatch(2), batching->withBatch(5)};
}

std::vector<std::string> allModels() {
  std::vector<std::string> names{"ResNet-50", "ENet"};
  for (const std::string folder : {"layers", "checkpoints"}) {
    for (const std::string& name : modelNames(folder))
      names.push_back(fmt::format("{}/{}", folder, name));
  }
  std::erase(names, "checkpoints/tensors-only");
  return names;
}

}  // namespace

class CostTest : public QObject {
  Q_OBJECT

  static QList<QStringList> recorded() {
    QList<QStringList> rows;
    for (const QString& line :
         QString::fromStdString(readBytes(dataFile("memory.tsv"))).split('\n', Qt::SkipEmptyParts))
      rows << line.split('\t');
    return rows.mid(1);
  }

  static Cost costOf(const Graph& graph, const char* input) {
    return forecastCost(Inventory(graph), 0, {parseTypes(input)});
  }

  /// Adds a model's lines to the list for the packages that it needs.
  static void addToLists(const std::string& name,
                         std::map<std::vector<std::string>, std::string>& lists) {
    const Checkpoint model = modelOf(name);
    const std::string file = scratchFile("model.t7");
    writeT7File(model.graph(), {}, file);
    const NodeId node = model.inventory().modules()[0].node;
    for (const layers::Types& input : inputsFor(name, model.inventory())) {
      Graph data;
      const layers::Trace trace = layers::trace(model.graph(), node, input,
                                                {layers::naturalPrecision(model.graph(), node)});
      data.roots = {layers::addTensors(data, randomInput(trace, 1))};
      const std::string inputFile = scratchFile("input.t7");
      writeT7File(data, {}, inputFile);
      lists[model.inventory().packages()] +=
          fmt::format("{}|{}\t{}\t{}\n", name, formatTypes(input), file, inputFile);
    }
  }

private slots:
  /// With WICK_RECORD set, it writes the file in place of comparing with it.
  void theRecordIsWhatTorch7Holds() {
    WICK_NEEDS_TORCH7();
    WICK_NEEDS_CORPUS();
    std::map<std::vector<std::string>, std::string> lists;
    for (const std::string& name : allModels()) addToLists(name, lists);
    QStringList rows;
    for (const auto& [packages, list] : lists) {
      std::vector<std::string> arguments{scratchFile("list.tsv")};
      writeBytes(arguments[0], list);
      std::ranges::copy(packages, std::back_inserter(arguments));
      const WickResult run = runTorch7("measure_memory.lua", arguments);
      const Torch7Checks checks(run);
      QCOMPARE(checks.names().size(), std::ranges::count(list, '\n'));
      for (const QString& name : checks.names()) {
        const auto [status, message] = checks.outcomeOf(name);
        if (status == "skip") QSKIP(qPrintable(message));
        QVERIFY2(status == "ok", qPrintable(name + ": " + message));
      }
      for (const QString& line : run.out.split('\n').filter(QRegularExpression("^bytes\t")))
        rows << line.mid(6).replace('|', '\t');
    }
    rows.sort();
    if (qEnvironmentVariableIsSet("WICK_RECORD"))
      writeBytes(dataFile("memory.tsv"),
                 ("model\tinput\tinference_bytes\ttraining_bytes\n" + rows.join('\n') + '\n')
                     .toStdString());
    QStringList kept;
    for (const QStringList& row : recorded()) kept << row.join('\t');
    QCOMPARE(rows, kept);
  }

  void matchesTheRecord_data() {
    QTest::addColumn<QString>("name");
    for (const std::string& name : allModels()) QTest::newRow(name.c_str()) << name.c_str();
  }
  void matchesTheRecord() {
    QFETCH(QString, name);
    if (name == "ENet") {
      WICK_NEEDS_CORPUS();
    }
    const Checkpoint model = modelOf(name.toStdString());
    const double tolerance = name.contains('/') ? 0.05 : 0.02;
    QList<QStringList> rows = recorded();
    rows.removeIf([&](const QStringList& row) { return row[0] != name; });
    QCOMPARE(rows.size(), std::ssize(inputsFor(name.toStdString(), model.inventory())));
    for (const QStringList& row : rows) {
      const Cost cost = costOf(model.graph(), qPrintable(row[1]));
      for (const auto& [found, wanted] : {std::pair(cost.total.inferenceBytes, row[2].toDouble()),
                                          {cost.total.trainingBytes, row[3].toDouble()}}) {
        QVERIFY2(std::abs(static_cast<double>(found) - wanted) <= tolerance * wanted,
                 fmt::format("{} is forecast as {} and {}", row.join(' ').toStdString(),
                             cost.total.inferenceBytes, cost.total.trainingBytes)
                     .c_str());
      }
    }
  }

  void everyRuleIsWellFormed() {
    for (const ClassInfo& info : allClasses()) {
      for (const BufferRule& rule : info.memory)
        QVERIFY(rule.count([](std::string_view) { return 2; }) >= 0);
    }
    QCOMPARE(BufferRule::parse("<a=(x>1)*(10-x)/2:long").count([](std::string_view) { return 4; }),
             3);
  }

  void countsParametersAndArithmetic() {
    const Cost resnet = costOf(bench::makeResNet50(), "1x3x224x224");
    QCOMPARE(resnet.total.parameters, 25'557'032U);
    QCOMPARE(resnet.total.flops, uint64_t{2} * 4'089'184'256);
    NetBuilder net;
    const NodeId first = net.linear(3, 3);
    const NodeId tied =
        net.set(net.linear(3, 3), {{"weight", net.graph.field(first, "weight").id()}});
    const Cost cost = costOf(net.file(net.chain({first, tied, first})), "5x3");
    QCOMPARE(cost.total.parameters, 9U + 3 + 3);
    QCOMPARE(cost.total.flops, 3U * 2 * 5 * 9);
  }

  void isTheSameForAUsedAClearedAndAStrippedFile() {
    const Checkpoint used = Checkpoint::open(checkpointFile("sequencer-lstm"));
    const char* const input = "2x5,2x5,2x5";
    const Cost cost = costOf(used.graph(), input);
    const Cost stripped =
        costOf(used.edit({{ClearState}, {StripGradients}}).checkpoint.graph(), input);
    QCOMPARE(stripped.total.trainingBytes, cost.total.trainingBytes);
    QVERIFY(stripped.total.inferenceBytes < cost.total.inferenceBytes);
    QVERIFY(cost.sharedTrainingBytes < cost.total.trainingBytes);
  }

  void saysWhenItIsOfOneTimeStep() {
    const auto isOfOneStep = [](const char* name, const char* input) {
      return costOf(Checkpoint::open(checkpointFile(name)).graph(), input).isOfOneStep;
    };
    QVERIFY(isOfOneStep("opennmt-preallocated-clones", "2x5,2x5,2"));
    QVERIFY(!isOfOneStep("sequencer-lstm", "2x5,2x5,2x5"));
    QVERIFY(!isOfOneStep("seqlstm", "4x2x5"));
    QVERIFY(!costOf(bench::makeResNet50(), "1x3x224x224").isOfOneStep);
  }

  void findsTheLargestBatch() {
    const Inventory inventory(bench::makeResNet50());
    const uint64_t budget = parseBytes("8GB");
    const auto at = [&](int64_t batch) {
      return forecastCost(inventory, 0, {layers::realType({batch, 3, 224, 224})});
    };
    const LargestBatches batches = findLargestBatches(inventory, at(1), budget);
    QVERIFY(at(batches.training).total.trainingBytes <= budget &&
            at(batches.training + 1).total.trainingBytes > budget);
    QVERIFY(at(batches.sharedInference).sharedInferenceBytes <= budget &&
            at(batches.sharedInference + 1).sharedInferenceBytes > budget);
    QVERIFY(batches.training < batches.inference &&
            5 * batches.inference < batches.sharedInference);
    QCOMPARE(findLargestBatches(inventory, at(1), parseBytes("100 mb")).inference, 0);
  }

  void takesTheBatchOfASequenceFromBehindItsSteps() {
    const Checkpoint file = modelOf("checkpoints/seqlstm");
    QCOMPARE(formatTypes(Batching::find(file.inventory(), 0, parseTypes("4x2x5"))->withBatch(9)),
             "4x9x5");
  }

  void givesASingleSampleABatch() {
    NetBuilder net;
    const Inventory inventory(net.file(net.linear(3, 2)));
    QCOMPARE(formatTypes(Batching::find(inventory, 0, parseTypes("3"))->withBatch(9)), "9x3");
  }

  void readsAmountsOfMemory() {
    QCOMPARE(parseBytes("1.5 GiB"), 3U << 29U);
    QCOMPARE(parseBytes("500m"), 500'000'000U);
    QCOMPARE(parseBytes("4096"), 4096U);
    for (const char* wrong : {"", "GB", "-1GB", "8 gigs", "8,5GB", "1e30", "nan"})
      WICK_VERIFY_CONTAINS(messageOf([&] { parseBytes(wrong); }), "not an amount of memory");
  }
};

QTEST_GUILESS_MAIN(CostTest)
#include "cost_test.moc"
