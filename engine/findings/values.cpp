// mixed-types and non-finite.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/base/text.h"
#include "engine/findings/breaches/breaches.h"
#include "engine/findings/checkup.h"
#include "engine/model/footprints.h"

namespace wick {
namespace {

struct TypeUse {
  TensorType type;
  std::vector<const View*> views;
  uint64_t bytes = 0;
};

/// The floating types of a model's parameters, gradients and state, the commonest first.
std::vector<TypeUse> typesIn(const Checkup& checkup, ModuleIndex model) {
  std::vector<TypeUse> uses;
  for (const View& view : checkup.inventory.viewsUnder(model)) {
    const Tensor* tensor = checkup.graph.tensor(view.node);
    if (tensor == nullptr || tensor->isEmpty() || !isFloating(tensor->type.scalar)) continue;
    const bool isStatistic =
        view.role == Role::State && keyOf(checkup.graph, view.slot).text().starts_with("running_");
    if (view.role != Role::Parameter && view.role != Role::Gradient && !isStatistic) continue;
    auto use = std::find_if(uses.begin(), uses.end(),
                            [&](const TypeUse& each) { return each.type == tensor->type; });
    if (use == uses.end()) use = uses.insert(use, {tensor->type, {}, 0});
    use->views.push_back(&view);
    use->bytes += checkup.accounting.ofView(checkup.inventory.indexOf(view))[view.role];
  }
  // cuDNN keeps the batch normalisation of a half model in float.
  const auto isHalf = [](const TypeUse& use) { return use.type.scalar == Scalar::Half; };
  if (std::any_of(uses.begin(), uses.end(), isHalf)) {
    std::erase_if(uses, [&](const TypeUse& use) {
      return use.type == TensorType{Scalar::Float, Residence::Cuda} &&
             std::all_of(use.views.begin(), use.views.end(), [&](const View* view) {
               return checkup.inventory.modules()[view->module].info->is(Trait::SingleUnderHalf);
             });
    });
  }
  std::stable_sort(uses.begin(), uses.end(),
                   [](const TypeUse& a, const TypeUse& b) { return a.bytes > b.bytes; });
  return uses;
}

Remedy castFor(const std::vector<TypeUse>& uses) {
  if (std::any_of(uses.begin(), uses.end(),
                  [](const TypeUse& use) { return use.type.residence != Residence::Host; })) {
    return {"cpu"};
  }
  return {"type", uses.front().type.scalar == Scalar::Double ? "double" : "float"};
}

/// Reads each element of a storage at most once, however many views cover it.
class Scanner {
public:
  Scanner(const Storage& storage, const Progress& progress)
      : storage_(storage), progress_(progress) {}

  /// Among the elements that no earlier call has covered.
  NonFinite scan(const Ranges& ranges) {
    NonFinite found;
    for (Range range : ranges) {
      auto next = done_.lower_bound(range.begin);
      Range whole = range;
      for (; next != done_.end() && next->second <= range.end; next = done_.erase(next)) {
        count({range.begin, next->second}, found);
        range.begin = std::max(range.begin, next->first);
        whole = {std::min(whole.begin, next->second), std::max(whole.end, next->first)};
      }
      count(range, found);
      done_.emplace(whole.end, whole.begin);
    }
    return found;
  }

private:
  void count(Range range, NonFinite& found) {
    constexpr int64_t blockElements = int64_t{1} << 18;
    const size_t width = widthOf(storage_.type.scalar);
    for (int64_t first = range.begin; first < range.end; first += blockElements) {
      progress_.throwIfCancelled();
      block_.resize(std::min(blockElements, range.end - first) * width);
      storage_.data.read(first * width, block_);
      countNonFinite(storage_.type.scalar, block_.data(), block_.size() / width, found);
    }
  }

  const Storage& storage_;
  const Progress& progress_;
  /// The start of each range that has been read, by its end.
  std::map<int64_t, int64_t> done_;
  std::vector<std::byte> block_;
};

/// Gradients, buffers and unknown fields of modules may be memory that was never written.
std::vector<ViewIndex> meaningfulViews(const Checkup& checkup, NodeId storage) {
  std::vector<ViewIndex> views;
  for (const Role role : {Role::Parameter, Role::State, Role::Optimizer, Role::Other}) {
    for (const ViewIndex index : checkup.viewsOf(storage, role)) {
      if (role != Role::Other || checkup.view(index).module == noModule) views.push_back(index);
    }
  }
  return views;
}

void reportNonFinite(Checkup& checkup, const View& view, const NonFinite& found) {
  const size_t width = widthOf(checkup.graph.storage(view.storage)->type.scalar);
  const Tensor* tensor = checkup.graph.tensor(view.node);
  // Early batch normalisation keeps 1 / deviation, which is infinite for a constant channel.
  const bool spoils = view.role == Role::Parameter || (view.role != Role::Other && found.nans > 0);
  // Training loops start their best loss at infinity.
  if (!spoils && found.nans == 0 && tensor && tensor->marks.isScalar) return;
  Finding& finding =
      checkup.add(FindingKind::NonFinite, spoils ? Severity::Error : Severity::Warning,
                  (found.nans + found.infinities) * width);
  addPlace(finding, view.slot);
  finding.message = fmt::format(
      "{} holds {} and {}.{}", checkup.pathOf(view), plural(found.nans, "NaN"),
      plural(found.infinities, "infinity", "infinities"),
      spoils ? " They spread to whatever is computed from them: training has probably diverged, or "
               "a cast to half overflowed."
             : "");
}

}  // namespace

void checkTypes(Checkup& checkup) {
  for (const ModuleIndex model : checkup.inventory.models()) {
    const std::vector<TypeUse> uses = typesIn(checkup, model);
    if (uses.size() < 2) continue;
    const bool onPurpose = convertsTypes(checkup.inventory, model);
    Finding& finding =
        checkup.add(FindingKind::MixedTypes, onPurpose ? Severity::Info : Severity::Warning, 0);
    for (auto use = uses.begin() + 1; use != uses.end(); ++use) {
      finding.bytes += use->bytes;
      for (const View* view : use->views) addPlace(finding, view->slot);
    }
    finding.message = fmt::format(
        "The model at {} is mostly {}, but {} is a {}. {}",
        checkup.pathOf(checkup.inventory.modules()[model].node), uses[0].type.tensorClass(),
        checkup.pathOf(*uses[1].views.front()), uses[1].type.tensorClass(),
        onPurpose ? "It has a module that converts types, so that may be meant."
                  : "Torch7 stops with an error where two types meet.");
    if (!onPurpose) finding.remedy = castFor(uses);
  }
}

void checkValues(Checkup& checkup) {
  FootprintFinder finder(checkup.inventory);
  const std::vector<NodeId>& storages = checkup.inventory.storages();
  for (size_t i = 0; i < storages.size(); ++i) {
    checkup.progress.report("Reading values", i, storages.size());
    const Storage& storage = *checkup.graph.storage(storages[i]);
    if (!isFloating(storage.type.scalar) && !componentOf(storage.type.scalar)) continue;
    const std::vector<ViewIndex> views = meaningfulViews(checkup, storages[i]);
    const Footprints footprints = finder.find(views);
    Scanner scanner(storage, checkup.progress);
    for (size_t at = 0, next = 0; at < views.size(); ++at) {
      if (footprints.ofView[at] != next) continue;
      const NonFinite found = scanner.scan(footprints.ranges[next++]);
      if (found.nans + found.infinities > 0)
        reportNonFinite(checkup, checkup.view(views[at]), found);
    }
  }
}

}  // namespace wick
