// What stands between a PyTorch file and a safe, successful load.

#include "engine/model/python/loading.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "engine/base/text.h"
#include "engine/findings/checkup.h"

namespace wick {
namespace {

constexpr size_t mostNamed = 8;

std::string listSome(const std::vector<std::string>& items) {
  return printable(fmt::format(
      "{}{}", fmt::join(std::span(items).first(std::min(items.size(), mostNamed)), ", "),
      items.size() > mostNamed ? fmt::format(" and {} more", items.size() - mostNamed) : ""));
}

bool isEditable(const Checkup& checkup) {
  return checkup.graph.python->kind != PythonFile::Kind::TorchScript;
}

void reportCalls(Checkup& checkup, const std::vector<ForeignGlobal>& foreign) {
  for (const ForeignGlobal& global : foreign) {
    if (global.isData) continue;
    Finding& finding = checkup.add(FindingKind::CallsOnLoad, Severity::Warning, 0);
    for (const Slot slot : global.places) addPlace(finding, slot);
    finding.message = fmt::format(
        "Loading the file with weights_only=False would {} {}, and so run whatever code has that "
        "name. "
        "Wick has run nothing.",
        global.isCalled ? "call" : "import", printable(global.name));
  }
  const std::vector<std::string>& hidden = checkup.graph.python->hiddenCalls;
  if (hidden.empty()) return;
  checkup.add(FindingKind::CallsOnLoad, Severity::Warning, 0).message = fmt::format(
      "Loading the file with weights_only=False would call or import {}, and throw the result "
      "away. "
      "torch.save never writes that, so do not trust the file. Wick has run nothing.",
      listSome(hidden));
}

void reportWeightsOnly(Checkup& checkup, const std::vector<ForeignGlobal>& foreign) {
  std::vector<std::string> causes = findRefusedSpellings(checkup.inventory);
  std::ranges::copy(checkup.graph.python->hiddenCalls, std::back_inserter(causes));
  if (causes.empty() && foreign.empty()) return;
  Finding& finding = checkup.add(FindingKind::NotWeightsOnly, Severity::Warning, 0);
  std::set<std::pair<NodeId, uint32_t>> listed;
  for (const ForeignGlobal& global : foreign) {
    causes.push_back(global.name);
    for (const Slot slot : global.places) {
      if (listed.emplace(slot.holder, slot.index).second) addPlace(finding, slot);
    }
  }
  finding.message = fmt::format(
      "torch.load refuses the file with weights_only=True, its default since PyTorch 2.6, because "
      "of {}.",
      listSome(causes));
  if (isEditable(checkup)) finding.remedy = Remedy{"weights-only"};
}

void reportDevices(Checkup& checkup) {
  std::set<std::string> tags;
  std::vector<Slot> places;
  uint64_t bytes = 0;
  for (const NodeId id : checkup.inventory.storages()) {
    const Storage& storage = *checkup.graph.storage(id);
    if (!isOnDevice(storage)) continue;
    tags.emplace(storage.location.text().substr(0, 40));
    places.push_back(checkup.view(checkup.inventory.viewsOf(id)[0]).slot);
    bytes += storage.bytes();
  }
  if (places.empty()) return;
  Finding& finding = checkup.add(FindingKind::NeedsGpu, Severity::Warning, bytes);
  for (const Slot slot : places) addPlace(finding, slot);
  finding.message = fmt::format(
      "The file tags {} for {}. Without such a device, torch.load fails unless it is given a "
      "map_location.",
      plural(places.size(), "storage"), listSome({tags.begin(), tags.end()}));
  if (isEditable(checkup)) finding.remedy = Remedy{"cpu"};
}

}  // namespace

void checkPythonLoading(Checkup& checkup) {
  const PythonFile& file = *checkup.graph.python;
  // The classes of TorchScript are in the file, and only torch.jit.load reads it.
  const std::vector<ForeignGlobal> foreign =
      isEditable(checkup) ? findForeignGlobals(checkup.inventory) : std::vector<ForeignGlobal>();
  reportCalls(checkup, foreign);
  reportWeightsOnly(checkup, foreign);
  reportDevices(checkup);
  if (!isEditable(checkup)) {
    checkup.add(FindingKind::CallsOnLoad, Severity::Warning, 0).message =
        "The file is TorchScript: it holds code, which torch.jit.load compiles and may run. Wick "
        "has run nothing.";
  }
  for (const PythonFile::ShardFlaw& flaw : file.shardFlaws) {
    checkup
        .add(flaw.isMissing ? FindingKind::MissingShard : FindingKind::StaleShard,
             flaw.isMissing ? Severity::Error : Severity::Warning, 0)
        .message = flaw.message;
  }
  if (!file.isDeflated) return;
  Finding& finding = checkup.add(FindingKind::UnusualFormat, Severity::Warning, 0);
  finding.message =
      "The file has been zipped again, with compression. torch.load reads it, but with mmap=True "
      "gives wrong values.";
  if (isEditable(checkup))
    finding.remedy = Remedy{.edit = "compact", .label = "Store it uncompressed"};
}

void checkChecksums(Checkup& checkup) {
  if (!checkup.graph.isPython()) return;
  for (const PythonFile::Checksum* damaged : findDamage(checkup.inventory, checkup.progress)) {
    Finding& finding = checkup.add(FindingKind::WrongCrc, Severity::Error, damaged->content.size);
    const std::span<const ViewIndex> views = checkup.inventory.viewsOf(damaged->storage);
    for (const ViewIndex view : views) addPlace(finding, checkup.view(view).slot);
    finding.message = fmt::format(
        "The bytes of {} ({}) fail their CRC, so they have changed since they were saved. "
        "PyTorch does not check that, and would load them as they are.",
        views.empty() ? "the pickle" : checkup.pathOf(checkup.view(views[0])),
        printable(damaged->name));
  }
}

}  // namespace wick
