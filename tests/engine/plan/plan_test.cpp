// Which buffers clones may share, and which outputs may share a storage for inference.

#include <QTest>
#include <set>

#include "engine/model/dataflow/routing.h"
#include "engine/plan/model_plan.h"
#include "tests/engine/plan/backward_reads.h"
#include "tests/engine/plan/models.h"
#include "tests/support/messages.h"

using namespace wick;
using test::ModelSketch;
using test::readCheckpoint;

namespace {

ModelPlan planOf(const Graph& graph, const RunSettings& settings = {}) {
  return planModels(Inventory(graph), settings).at(0);
}

/// "shareable", or the reason why not.
QString verdictOn(const Graph& graph, std::string_view path,
                  BufferField field = BufferField::Output) {
  const ModelPlan plan = planOf(graph);
  for (const StepPlan& step : plan.clones.steps) {
    for (const PlannedBuffer& buffer : step.buffers) {
      if (buffer.module != test::nodeAt(graph, path) || buffer.field != field) continue;
      return buffer.isShareable() ? "shareable" : QString::fromStdString(buffer.reason);
    }
  }
  return "not planned";
}

/// The pools as sorted paths: "modules[1] modules[3] | modules[2] modules[4]".
QString poolsOf(const Graph& graph) {
  const Inventory inventory(graph);
  QStringList pools;
  const InferencePlan plan = planInference(inventory, inventory.models());
  for (const BufferPool& pool : plan.pools) {
    QStringList paths;
    for (const BufferPlace& place : pool.places)
      paths << QString::fromStdString(inventory.pathOf(place.module));
    paths.sort();
    pools << paths.join(' ');
  }
  pools.sort();
  return pools.join(" | ");
}

}  // namespace

class PlanTest : public QObject {
  Q_OBJECT

private slots:
  void theCatalogReadsWhatTorch7Reads() {
    // These classes read more with other settings, or did in earlier versions of nn.
    const std::set<std::string> stricter{"LookupTable", "LookupTable-padding", "Power",
                                         "SpatialBatchNormalization-plain"};
    const auto rows = test::measuredReads();
    QCOMPARE(rows.size(), 141U);
    QStringList wrong;
    for (const test::MeasuredReads& row : rows) {
      const Graph graph = readT7(test::dataFile("layers/" + row.name + ".t7")).graph;
      const NodeId model = test::nodeAt(graph, "model");
      const ClassInfo& info = *classOf(graph, model);
      const Routing routing = routingOf(graph, model, info);
      // What is built from children is judged by them, or taken to read and view everything.
      if (routing >= Routing::Sequential) continue;
      const Reads reads = backwardReadsOf(graph, model, info);
      bool input = reads == Reads::Input || reads == Reads::Both;
      bool output = reads == Reads::Output || reads == Reads::Both;
      const bool views = routing != Routing::Computes;
      if (row.outputViewsInput) input = output = input || output;
      const bool covers =
          input >= row.readsInput && output >= row.readsOutput && views >= row.outputViewsInput;
      const bool exact =
          input == row.readsInput && output == row.readsOutput && views == row.outputViewsInput;
      if (!covers || exact == stricter.contains(row.name)) wrong << row.name.c_str();
    }
    QCOMPARE(wrong.join(' '), "");
  }

  void aBufferIsReadThroughItsProducerOrItsConsumer() {
    ModelSketch sketch;
    const Graph graph =
        sketch.rootedAt(sketch.chain({"nn.Copy", "nn.Sigmoid", "nn.Copy", "nn.CMul", "nn.Copy"}));
    QCOMPARE(verdictOn(graph, "modules[1]"), "shareable");
    QCOMPARE(verdictOn(graph, "modules[2]"),
             "read by the backward pass of nn.Sigmoid at modules[2]");
    QCOMPARE(verdictOn(graph, "modules[3]"), "read by the backward pass of nn.CMul at modules[4]");
    QCOMPARE(verdictOn(graph, "modules[4]"), "shareable");
    QCOMPARE(verdictOn(graph, "modules[5]"), "visible outside the clone");
    QCOMPARE(verdictOn(graph, "modules[1]", BufferField::GradInput), "visible outside the clone");
    QCOMPARE(verdictOn(graph, "modules[2]", BufferField::GradInput), "shareable");
  }

  void viewsAreFollowed() {
    ModelSketch sketch;
    const Graph graph =
        sketch.rootedAt(sketch.chain({"nn.View", "nn.Copy", "nn.Reshape", "nn.Identity",
                                      "nn.Linear", "nn.Copy", "nn.SplitTable"}));
    QCOMPARE(verdictOn(graph, "modules[2]"),
             "read by the backward pass of nn.Linear at modules[5]");
    QCOMPARE(verdictOn(graph, "modules[6]"), "visible outside the clone");
    QCOMPARE(verdictOn(graph, "modules[2]", BufferField::GradInput), "visible outside the clone");
  }

  void inPlaceModulesAreFollowed() {
    ModelSketch sketch;
    const Graph graph = sketch.rootedAt(sketch.container(
        "nn.Sequential",
        {sketch.module("nn.Copy"), sketch.inPlace("nn.ELU"), sketch.module("nn.Copy"),
         sketch.module("nn.ELU"), sketch.module("nn.Copy"), sketch.inPlace("nn.MulConstant")}));
    QCOMPARE(verdictOn(graph, "modules[1]"), "read by the backward pass of nn.ELU at modules[2]");
    QCOMPARE(verdictOn(graph, "modules[3]"), "shareable");
    QCOMPARE(verdictOn(graph, "modules[5]"), "visible outside the clone");
  }

  void anUnknownClassReadsEverything() {
    ModelSketch sketch;
    const Graph graph =
        sketch.rootedAt(sketch.chain({"nn.Copy", "nn.Copy", "nn.Custom", "nn.Copy"}));
    const QString reason =
        "taken to be read by the backward pass of nn.Custom at modules[3], an unknown class";
    QCOMPARE(verdictOn(graph, "modules[1]"), "shareable");
    QCOMPARE(verdictOn(graph, "modules[2]"), reason);
    QCOMPARE(verdictOn(graph, "modules[3]"), reason);
  }

  void aConvolutionReadsItsInputOnlyOnAGpu() {
    for (const auto& [className, residence] : {std::pair{"nn.SpatialConvolution", Residence::Host},
                                               {"nn.SpatialConvolution", Residence::Cuda},
                                               {"cudnn.SpatialConvolution", Residence::Cuda}}) {
      ModelSketch sketch;
      const NodeId convolution = sketch.module(
          className, {{"weight", sketch.tensor({1, 1, 1, 1}, {Scalar::Float, residence})}});
      const Graph graph = sketch.rootedAt(
          sketch.container("nn.Sequential", {sketch.module("nn.Copy"), convolution}));
      QCOMPARE(verdictOn(graph, "modules[1]") == "shareable", residence == Residence::Host);
      QCOMPARE(planOf(graph).notes.size(), residence == Residence::Host ? 1U : 0U);
    }
  }

  void aModuleThatRunsTwiceStaysPrivate() {
    ModelSketch sketch;
    const NodeId twice = sketch.module("nn.Copy");
    const Graph graph = sketch.rootedAt(sketch.container(
        "nn.Sequential", {twice, sketch.module("nn.Copy"), twice, sketch.module("nn.Copy")}));
    QVERIFY(verdictOn(graph, "modules[1]") != "shareable");
    QCOMPARE(poolsOf(graph), "");
  }

  void aModelThatContainsItselfIsPlanned() {
    ModelSketch sketch;
    const NodeId loop = sketch.module("nn.Sequential");
    sketch.set(loop, "modules", sketch.list({sketch.module("nn.Copy"), loop}));
    QVERIFY(verdictOn(sketch.rootedAt(loop), "modules[1]") != "shareable");
  }

  void whatFeedsThePeepholesStaysPrivate() {
    const Graph graph = readCheckpoint("peephole-lstm");
    // The previous cell, an input, feeds two CMuls, and the next cell feeds the third.
    QCOMPARE(verdictOn(graph, "modules[7]"), "visible outside the clone");
    QCOMPARE(verdictOn(graph, "modules[20]"),
             "read by the backward pass of nn.CMul at modules[21]");
    QCOMPARE(verdictOn(graph, "modules[21]"), "shareable");
  }

  void openNmtsMarksAreAllInThePlan() {
    const StepPlan step = planOf(readCheckpoint("opennmt-preallocated-clones")).clones.steps.at(0);
    uint64_t markedBytes = 0;
    for (const PlannedBuffer& buffer : step.buffers) {
      if (!buffer.marked) continue;
      QVERIFY2(buffer.isShareable(), buffer.reason.c_str());
      markedBytes += buffer.bytes;
    }
    // OpenNMT reports 2,960 bytes: it books one gradInput of 96 under a container that names it.
    QCOMPARE(markedBytes, 2960U + 96);
    QCOMPARE(step.shareableBytes(), markedBytes);
  }

  void theRnnPackageAccumulatesAfterAllSteps() {
    const Graph graph = readCheckpoint("sequencer-lstm");
    const SharingPlan plan = planOf(graph).clones;
    QCOMPARE(plan.steps.size(), 3U);
    QVERIFY(std::ranges::any_of(plan.steps[1].buffers, [](const PlannedBuffer& buffer) {
      return buffer.field == BufferField::GradInput &&
             buffer.reason.find("accGradParameters") != std::string::npos;
    }));
  }

  void memoryFollowsTheShapeAndTheSteps() {
    const Graph graph = readCheckpoint("autoencoder-tied-transposed");
    const SharingPlan plan = planOf(graph, {.shape = parseTypes("7x12")}).clones;
    // Linear(12, 5), Sigmoid, Linear(5, 12): two tensors of 7x12 and four of 7x5, three of them
    // shareable.
    const uint64_t shared = 3UL * 7 * 5 * 4;
    const uint64_t kept = 2UL * 7 * 12 * 4 + 7UL * 5 * 4;
    QCOMPARE(plan.steps.at(0).sizes, SizeSource::Traced);
    QCOMPARE(plan.bytesBefore(10), 10 * (shared + kept));
    QCOMPARE(plan.bytesAfter(10), shared + 10 * kept);
    QCOMPARE(plan.bytesAfter(1), plan.bytesBefore(1));
  }

  void tracedSizesAreThoseThatTorch7Cached() {
    const Inventory inventory(readCheckpoint("peephole-lstm"));
    const StepPlan cached = planSharing(inventory, 0).steps.at(0);
    const StepPlan traced = planModels(inventory, {}).at(0).clones.steps.at(0);
    QCOMPARE(cached.sizes, SizeSource::Cached);
    QCOMPARE(traced.sizes, SizeSource::Traced);
    QCOMPARE(traced.totalBytes(), cached.totalBytes());
    QCOMPARE(traced.shareableBytes(), cached.shareableBytes());
  }

  void theShapeMayBeThatOfTheStep() {
    const ModelPlan plan =
        planOf(readCheckpoint("opennmt-preallocated-clones"), {.shape = parseTypes("8x5,8x5,8")});
    QCOMPARE(plan.clones.steps.at(0).shareableBytes(), 2U * 3056);
  }

  void aShapeThatDoesNotFitIsRefused() {
    WICK_VERIFY_CONTAINS(test::messageOf<RequestError>([] {
                           planOf(readCheckpoint("convnet"), {.shape = parseTypes("1x5")});
                         }),
                         "the input does not fit: modules[1]");
  }

  void aChainNeedsTwoStorages() {
    ModelSketch sketch;
    QCOMPARE(poolsOf(sketch.rootedAt(sketch.chain(std::vector<std::string_view>(5, "nn.Linear")))),
             "modules[1] modules[3] | modules[2] modules[4]");
  }

  void elementWiseModulesOverwriteASpentInput() {
    ModelSketch sketch;
    QCOMPARE(poolsOf(sketch.rootedAt(sketch.chain({"nn.Linear", "nn.Tanh", "nn.Linear"}))),
             "modules[1] modules[2]");
    QCOMPARE(poolsOf(sketch.rootedAt(
                 sketch.chain({"nn.Linear", "nn.Replicate", "nn.Tanh", "nn.Linear"}))),
             "");
  }

  void aSkipConnectionKeepsItsBufferAlive() {
    ModelSketch sketch;
    const NodeId fork = sketch.container(
        "nn.ConcatTable",
        {sketch.chain({"nn.Linear", "nn.Linear", "nn.Linear"}), sketch.module("nn.Identity")});
    const Graph graph = sketch.rootedAt(sketch.container(
        "nn.Sequential", {sketch.module("nn.Linear"), fork, sketch.module("nn.CMulTable")}));
    QCOMPARE(poolsOf(graph), "modules[2].modules[1].modules[1] modules[2].modules[1].modules[3]");
  }

  void anUnknownClassMayGiveItsInputBack() {
    ModelSketch sketch;
    QCOMPARE(poolsOf(sketch.rootedAt(
                 sketch.chain({"nn.Linear", "nn.Custom", "nn.Linear", "nn.Linear"}))),
             "");
  }

  void modelsDoNotShareWithEachOther() {
    ModelSketch sketch;
    const auto model = [&] { return sketch.chain({"nn.Linear", "nn.Linear"}); };
    QCOMPARE(poolsOf(sketch.rootedAt(sketch.table({{"a", model()}, {"b", model()}}))), "");
  }
};

QTEST_APPLESS_MAIN(PlanTest)
#include "plan_test.moc"
