// Every deliberate edit, at many places in every reference checkpoint and in two real models. Wick
// must refuse it or verify it, and a real Torch7 must then compute what was promised.

#include <fmt/format.h>

#include "engine/edits/table.h"
#include "engine/model/clones.h"
#include "engine/run/probe.h"
#include "io/checkpoint/checkpoint.h"
#include "io/t7/t7.h"
#include "tests/support/files.h"
#include "tests/support/torch7.h"

using namespace wick;
using namespace wick::test;
using enum EditKind;
namespace fs = std::filesystem;

class DeliberateSweepTest : public QObject {
  Q_OBJECT

  static constexpr size_t placesInEach = 7;

  std::map<EditKind, size_t> made_;

  static std::vector<Edit> editsFor(const Inventory& inventory, ModuleIndex model) {
    std::vector<Edit> edits{{Evaluate},
                            {EditKind::Training},
                            {RemoveDropout},
                            {FoldBatchNorm},
                            {Gpu, {}, {}, {Scalar::Float, Residence::Cuda}}};
    std::vector<std::string> paths;
    bool hasSet = false;
    for (ModuleIndex index = model + 1; index < inventory.modules()[model].end; ++index) {
      const Module& module = inventory.modules()[index];
      if (module.inClone) continue;
      paths.push_back(inventory.pathOf(module.node));
      if (module.info->is(Trait::Dropout) && !std::exchange(hasSet, true))
        edits.push_back({.kind = Set, .path = paths.back() + ".p", .value = "0.25"});
    }
    const size_t step = paths.size() / placesInEach + 1;
    for (size_t i = 0; i < paths.size(); i += step) {
      edits.push_back({CutAfter, paths[i]});
      edits.push_back({Remove, paths[i]});
    }
    return edits;
  }

  static fs::path write(const Graph& graph) {
    fs::path file = scratchFile("model.t7");
    writeT7File(graph, {}, file);
    return file;
  }

  static fs::path writeInput(const Graph& graph, const Probe& probe) {
    const layers::TraceOptions options{layers::naturalPrecision(graph, probe.module)};
    Graph data;
    data.roots = {layers::addTensors(
        data, randomInput(layers::trace(graph, probe.module, probe.input.types, options), 1))};
    return write(data);
  }

  /// Gives each edit that is made, with its result.
  void forEachEdit(const Checkpoint& file, ModuleIndex model,
                   const std::function<void(const Edit&, const Checkpoint&)>& use) {
    for (const Edit& edit : editsFor(file.inventory(), model)) {
      std::optional<EditedCheckpoint> edited;
      try {
        edited = file.edit({edit});
      } catch (const RequestError& refusal) {
        QVERIFY2(edit.kind == CutAfter || edit.kind == Remove, refusal.what());
      }
      if (edited && edited->changed) use(edit, edited->checkpoint);
    }
  }

  static void addFiles() {
    QTest::addColumn<QString>("name");
    for (const std::string& name : modelNames("checkpoints"))
      QTest::newRow(name.c_str()) << name.c_str();
    QTest::newRow("ENet") << "ENet-training/model-best.net";
    QTest::newRow("a real char-rnn") << "stock/lm_lstm_epoch18.18_2.2153.t7";
  }

  static Checkpoint open(const QString& name) {
    return Checkpoint::open(name.contains('/') ? corpusFile(name.toStdString())
                                               : checkpointFile(name.toStdString()));
  }

  static std::optional<ModuleIndex> firstModel(const Inventory& inventory) {
    const std::vector<ModuleIndex> models = withoutClones(inventory, inventory.models());
    return models.empty() ? std::nullopt : std::optional(models.front());
  }

private slots:
  void isVerified_data() { addFiles(); }
  void isVerified() {
    QFETCH(QString, name);
    if (name.contains('/')) {
      WICK_NEEDS_CORPUS();
    }
    const Checkpoint file = open(name);
    const std::optional<ModuleIndex> model = firstModel(file.inventory());
    if (!model) {
      QVERIFY(!file.edit({{Evaluate}, {RemoveDropout}, {FoldBatchNorm}}).changed);
      return;
    }
    forEachEdit(file, *model, [&](const Edit& edit, const Checkpoint& result) {
      const Verification verdict = result.verify({});
      QVERIFY2(verdict.verdict != Verdict::Differs,
               (titleOf(edit) + ": " + explain(verdict).front()).c_str());
      made_[edit.kind] += verdict.verdict == Verdict::Verified ? 1 : 0;
    });
  }

  void eachKindWasVerified() {
    for (const EditKind kind :
         {Evaluate, EditKind::Training, Set, CutAfter, Remove, RemoveDropout, FoldBatchNorm, Gpu})
      QVERIFY2(made_[kind] > 0, titleOf({kind}).c_str());
  }

  void torch7ComputesWhatWasPromised_data() { addFiles(); }
  void torch7ComputesWhatWasPromised() {
    WICK_NEEDS_TORCH7();
    QFETCH(QString, name);
    if (name.contains('/')) {
      WICK_NEEDS_CORPUS();
    }
    const Checkpoint file =
        open(name).edit({{DropFunctions}, {Cpu}, {RestoreGradients}}).checkpoint;
    const Inventory& inventory = file.inventory();
    const std::optional<ModuleIndex> model = firstModel(inventory);
    const std::optional<Probe> probe = model ? probeAround(inventory, *model) : std::nullopt;
    if (!probe) QSKIP("it has no model that Wick can make an input for");
    const fs::path original = write(file.graph());
    const fs::path input = writeInput(file.graph(), *probe);
    // Torch7's gradient is not the true one where a module writes over what a later one reads.
    const bool isExact =
        layers::trace(file.graph(), probe->module, probe->input.types).staleReads.empty();
    std::string list;
    forEachEdit(file, *model, [&](const Edit& edit, const Checkpoint& result) {
      const std::string path = edit.path.value_or("");
      list += fmt::format(
          "{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\n", titleOf(edit), rowOf(edit).name,
          inventory.pathOf(probe->module),
          edit.kind == Set ? path.substr(0, path.size() - 2) : path, original.string(),
          write(edit.kind == Gpu ? result.edit({{Cpu}}).checkpoint.graph() : result.graph())
              .string(),
          input.string(), isExact);
    });
    std::vector<std::string> arguments{scratchFile("list.tsv")};
    writeBytes(arguments[0], list);
    std::ranges::copy(inventory.packages(), std::back_inserter(arguments));
    const Torch7Checks checks(runTorch7("run_deliberate.lua", arguments));
    QCOMPARE(checks.names().size(), std::ranges::count(list, '\n'));
    QStringList failures;
    for (const QString& check : checks.names()) {
      const auto [status, message] = checks.outcomeOf(check);
      if (status == "skip") QSKIP(qPrintable(message));
      if (status != "ok") failures << check + ": " + message;
    }
    QCOMPARE(failures.join('\n'), "");
  }
};

QTEST_GUILESS_MAIN(DeliberateSweepTest)
#include "deliberate_sweep_test.moc"
