#include <array>

#include "engine/graph/path.h"
#include "engine/model/accounting.h"
#include "engine/verify/python/verify.h"
#include "engine/views/fields.h"
#include "engine/views/outline.h"
#include "io/checkpoint/checkpoint.h"
#include "tests/fuzz/exercise.h"

namespace wick::fuzz {
namespace {

void show(const Inventory& inventory) {
  const Accounting accounting(inventory);
  const Outline outline(inventory, accounting);
  for (RowIndex row = 0; row < outline.rows().size(); ++row) {
    outline.label(row);
    outline.detail(row);
  }
  const Graph& graph = inventory.graph();
  for (const NodeId id : reachable(graph)) {
    for (const Slot slot : entrySlots(graph, id, 0, entryCount(graph, id))) {
      fieldName(graph, slot);
      detailValue(graph, valueAt(graph, slot));
    }
  }
}

std::vector<Edit> editsFor(const Inventory& inventory, size_t choice) {
  const std::vector<NodeId> nodes = reachable(inventory.graph());
  const std::string path = nodes.empty() ? "" : inventory.pathOf(nodes[choice / 8 % nodes.size()]);
  const std::array<Edit, 8> further{{{EditKind::Drop, path},
                                     {EditKind::Extract, path},
                                     {EditKind::DropOptimizer},
                                     {EditKind::WeightsOnly},
                                     {EditKind::StripPrefix},
                                     {EditKind::Cpu},
                                     {.kind = EditKind::Type, .type = {Scalar::BFloat16}},
                                     {EditKind::TieDuplicates}}};
  return {further[choice % further.size()], {EditKind::Compact}};
}

bool editAndSave(const Checkpoint& file, size_t choice) {
  const std::vector<Edit> edits = editsFor(file.inventory(), choice);
  const Checkpoint edited = file.edit(edits).checkpoint;
  describeReport(edited.report());
  const uint64_t predicted = edited.predictBytes();
  if (predicted > mostWrittenBytes) return false;
  std::string bytes;
  edited.format().write(edited.graph(),
                        [&](std::span<const std::byte> block) {
                          bytes.append(reinterpret_cast<const char*>(block.data()), block.size());
                        },
                        {});
  require(bytes.size() == predicted, "the forecast is exact");
  const Checkpoint copy = Checkpoint::fromContent(bytes);
  return verifyPythonEdit(file.inventory(), edited.graph(), copy.inventory(), {.edits = edits}, {})
             .verdict == Verdict::Verified;
}

}  // namespace

Reach exercisePython(std::string_view bytes) {
  std::optional<Checkpoint> file;
  if (!attempt([&] { file = Checkpoint::fromContent(bytes); }) || !file->graph().isPython())
    return Reach::Refused;
  // An expanded tensor may stand for more values than a fuzzer has time to read.
  const auto isHuge = [&](const View& view) {
    return viewedBytes(file->graph(), view) > mostWrittenBytes / 32;
  };
  if (std::ranges::any_of(file->inventory().views(), isHuge)) return Reach::Read;
  attempt([&] { show(file->inventory()); });
  attempt([&] { file->check(); });
  attempt([&] {
    require(file->compareWith(*file, {.strict = true}).differences.empty(),
            "a file is the same as itself");
  });
  bool isSaved = false;
  attempt([&] { isSaved = editAndSave(*file, std::hash<std::string_view>()(bytes)); });
  return isSaved ? Reach::Ran : Reach::Read;
}

}  // namespace wick::fuzz
