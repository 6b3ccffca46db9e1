#include "tests/fuzz/exercise.h"

#include <array>
#include <cstdlib>
#include <filesystem>

#include "engine/edits/edit.h"
#include "engine/edits/report.h"
#include "engine/findings/findings.h"
#include "engine/graph/elements.h"
#include "engine/layers/values.h"
#include "engine/model/accounting.h"
#include "engine/plan/plan.h"
#include "engine/run/run_model.h"
#include "engine/verify/diff/diff.h"
#include "engine/verify/verify.h"
#include "io/checkpoint/export.h"
#include "io/npy/npy.h"
#include "io/t7/read_back.h"

namespace wick::fuzz {
namespace {

/// Cancels after a fixed amount of work, as a search for an input that does not exist is long.
Progress impatient() {
  constexpr int mostChecks = 1500;
  return {nullptr, [checks = 0]() mutable { return ++checks > mostChecks; }};
}

void checkReadsBack(const Graph& graph, T7Format format) {
  if (predictT7Bytes(graph, {}) > mostWrittenBytes) return;
  const std::string bytes = writeT7ToMemory(graph, {format});
  try {
    matchReadBack(graph, readT7FromMemory(bytes));
  } catch (const FormatError& error) {
    throw Fault(std::string("what was written does not read back: ") + error.what());
  }
}

void inspect(const Inventory& inventory) {
  uint64_t bytes = 0;
  for (const NodeId id : reachable(inventory.graph())) {
    if (const Storage* storage = inventory.graph().storage(id)) bytes += storage->bytes();
  }
  require(Accounting(inventory).file().total() == bytes, "the roles add up to the storages");
  for (const Module& module : inventory.modules()) describeSettings(inventory.graph(), module.node);
}

/// Cleaning, and one further edit that `choice` picks.
std::vector<Edit> editsFor(size_t choice) {
  const std::array<Edit, 20> further{
      {{EditKind::Compact},
       {EditKind::Compact},
       {EditKind::DropFunctions},
       {EditKind::UnwrapParallel},
       {EditKind::Cpu},
       {.kind = EditKind::Backend, .backend = LayerBackend::Cudnn},
       {.kind = EditKind::Type, .type = {Scalar::Half}},
       {EditKind::StripGradients},
       {EditKind::RestoreGradients},
       {EditKind::TieDuplicates},
       {EditKind::TieGradients},
       {EditKind::ShareBetweenClones},
       {EditKind::ShareForInference},
       {EditKind::Extract, "modules[1]"},
       {EditKind::Evaluate},
       {EditKind::RemoveDropout},
       {EditKind::FoldBatchNorm},
       {EditKind::CutAfter, "modules[2]"},
       {EditKind::Remove, "modules[2]"},
       {.kind = EditKind::Set, .path = "modules[1].train", .value = "false"}}};
  return inCanonicalOrder(
      {{EditKind::ClearState}, further[choice % further.size()], {EditKind::Compact}});
}

void editAndVerify(const Inventory& inventory, size_t choice) {
  const EditResult result = applyEdits(inventory, editsFor(choice));
  const Inventory edited(result.graph);
  checkReadsBack(edited.graph(), T7Format::Binary);
  describeReport(reportEdits(inventory, edited));
  verifyEdited(inventory, edited, {.run = {.device = "cpu"}, .intents = result.intents},
               impatient());
  diffFiles(inventory, edited);
}

void exportSource(const Inventory& inventory) {
  std::string folder = std::filesystem::temp_directory_path() / "wick-XXXXXX";
  require(mkdtemp(folder.data()) != nullptr, "there is a temporary folder");
  attempt([&] {
    exportFile(inventory, {.target = folder + "/m.py", .format = ExportFormat::Python},
               impatient());
  });
  std::filesystem::remove_all(folder);
}

}  // namespace

bool attempt(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void require(bool holds, const std::string& promise) {
  if (!holds) throw Fault(promise);
}

Reach exerciseT7(std::string_view bytes) {
  T7File file;
  if (!attempt([&] { file = readT7FromMemory(bytes); })) return Reach::Refused;
  if (file.encoding.format != T7Format::Ascii) {
    require(writeT7ToMemory(file.graph, file.encoding) == bytes, "a copy has the same bytes");
  }
  // Most mutations keep the length, so the choice rests on the content.
  const size_t choice = std::hash<std::string_view>()(bytes);
  if (choice % 8 == 0) checkReadsBack(file.graph, T7Format::Ascii);

  std::optional<Inventory> inventory;
  if (!attempt([&] { inspect(inventory.emplace(file.graph)); })) return Reach::Read;
  attempt([&] { collectFindings(*inventory); });
  attempt([&] {
    planSteps(*inventory, stepModules(*inventory, inventory->models()), {}, impatient());
  });
  attempt([&] { editAndVerify(*inventory, choice / 8); });
  exportSource(*inventory);
  const std::vector<ModuleIndex> models = inventory->models();
  const bool ran = !models.empty() && attempt([&] {
    const std::string path = inventory->pathOf(inventory->modules()[models[0]].node);
    checkReadsBack(runModel(*inventory, {.module = path, .device = "cpu"}, impatient()).results,
                   T7Format::Binary);
  });
  return ran ? Reach::Ran : Reach::Read;
}

Reach exerciseNpy(std::string_view bytes) {
  Graph graph;
  if (!attempt([&] { graph.roots = {Value::node(readNpyFromMemory(graph, bytes))}; })) {
    return Reach::Refused;
  }
  const NodeId array = graph.roots[0].id();
  require(readDoubles(graph, array).size() <= bytes.size(), "every element comes from the file");
  checkReadsBack(graph, T7Format::Binary);
  inspect(Inventory(graph));

  Graph model;
  model.roots = {Value::node(model.addObject("nn.Tanh"))};
  const bool ran = attempt([&] {
    runModel(Inventory(model),
             {.input = layers::readTensors(graph, graph.roots[0]), .device = "cpu"});
  });
  return ran ? Reach::Ran : Reach::Read;
}

}  // namespace wick::fuzz
