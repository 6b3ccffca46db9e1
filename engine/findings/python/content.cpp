// optimizer-state, ema-copy, key-prefix and mixed-types: what training leaves in a PyTorch file.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "engine/base/text.h"
#include "engine/findings/checkup.h"
#include "engine/graph/key_groups.h"
#include "engine/graph/path.h"
#include "engine/model/python/kinds.h"

namespace wick {
namespace {

void reportOptimizers(Checkup& checkup) {
  std::vector<NodeId> optimizers = reachable(checkup.graph);
  std::erase_if(optimizers, [&](NodeId id) {
    const Slot place = checkup.inventory.placeOf(id);
    const bool isContent = checkup.graph.object(place.holder) && place.index == 0;
    return isContent || !isOptimizer(checkup.graph, id);
  });
  if (optimizers.empty()) return;
  const uint64_t bytes = checkup.accounting.file()[Role::Optimizer];
  Finding& finding = checkup.add(FindingKind::OptimizerState, Severity::Info, bytes);
  for (const NodeId id : optimizers) addPlace(finding, checkup.inventory.placeOf(id));
  finding.message = fmt::format(
      "{} holds the state of an optimiser, with {} of tensors. Only resuming the training needs "
      "it.",
      checkup.pathOf(optimizers[0]), formatBytes(bytes));
  if (optimizers[0] != checkup.graph.roots[0].id()) finding.remedy = Remedy{"drop-optimizer"};
}

/// Whether a path has a word such as the "ema" of `model_ema`.
bool namesAverage(const std::string& path) {
  std::string word;
  for (const char c : path + " ") {
    if (std::isalpha(static_cast<unsigned char>(c)) != 0) {
      word += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    } else if (const std::string last = std::exchange(word, "");
               last == "ema" || last == "swa" || last == "shadow") {
      return true;
    }
  }
  return false;
}

/// Those of the parameters, sorted, since an average may have other keys than its model.
std::vector<Shape> shapesIn(const Checkup& checkup, ModuleIndex module) {
  std::vector<Shape> shapes;
  for (const View& view : checkup.inventory.viewsUnder(module)) {
    const Tensor* tensor = checkup.graph.tensor(view.node);
    if (tensor && view.role == Role::Parameter && !tensor->marks.isScalar)
      shapes.push_back(tensor->size);
  }
  std::ranges::sort(shapes);
  return shapes;
}

/// Among modules with one parent. `mustBeNamed` where equal layouts are usual, as among layers.
void reportCopiesAmong(Checkup& checkup, const std::vector<ModuleIndex>& modules,
                       bool mustBeNamed) {
  const auto nodeOf = [&](ModuleIndex module) { return checkup.inventory.modules()[module].node; };
  const auto isNamed = [&](ModuleIndex module) {
    return namesAverage(checkup.inventory.pathWithin(checkup.inventory.modules()[module].parent,
                                                     checkup.inventory.placeOf(nodeOf(module))));
  };
  if (mustBeNamed && std::ranges::none_of(modules, isNamed)) return;
  std::vector<ModuleIndex> ordered = modules;
  std::ranges::stable_sort(ordered, {}, isNamed);
  std::map<std::vector<Shape>, ModuleIndex> originals;
  for (const ModuleIndex module : ordered) {
    const auto [original, isNew] = originals.try_emplace(shapesIn(checkup, module), module);
    const uint64_t bytes = checkup.accounting.ofModule(module).total();
    if (isNew || original->first.empty() || bytes == 0 || (mustBeNamed && !isNamed(module)))
      continue;
    Finding& finding = checkup.add(FindingKind::EmaCopy, Severity::Info, bytes);
    addPlace(finding, checkup.inventory.placeOf(nodeOf(module)));
    finding.message = fmt::format(
        "{} has parameters of the same shapes as {}, and is {}. To run the model, one of the two "
        "is enough.",
        checkup.pathOf(nodeOf(module)), checkup.pathOf(nodeOf(original->second)),
        isNamed(module) ? "by its name a moving average (EMA) of them"
                        : "perhaps a moving average (EMA) or an earlier copy");
    if (isNamed(module))
      finding.remedy = Remedy{.edit = "drop",
                              .label = "Drop the average",
                              .path = checkup.inventory.pathOf(nodeOf(module))};
  }
}

void reportCopies(Checkup& checkup) {
  const std::vector<ModuleIndex> models = checkup.inventory.models();
  reportCopiesAmong(checkup, models, false);
  for (const ModuleIndex model : models) {
    std::vector<ModuleIndex> children;
    for (const Mention& mention : checkup.inventory.mentionsIn(model)) {
      if (!mention.isLink) children.push_back(mention.module);
    }
    reportCopiesAmong(checkup, children, true);
  }
}

void reportPrefixes(Checkup& checkup) {
  for (const Module& module : checkup.inventory.modules()) {
    const Table* dict =
        keyGroupOf(checkup.graph, module.node) ? nullptr : dictOf(checkup.graph, module.node);
    if (!dict) continue;
    const std::string prefix = wrapperPrefixOf(*dict);
    const auto isWrapped = [&](const Entry& entry) {
      return unwrappedKey(entry.key.text(), prefix) != entry.key.text();
    };
    if (std::ranges::none_of(dict->entries, isWrapped)) continue;
    Finding& finding = checkup.add(FindingKind::KeyPrefix, Severity::Warning, 0);
    addPlace(finding, checkup.inventory.placeOf(module.node));
    finding.message = fmt::format(
        "The keys of {} have \"{}\" in them, from DataParallel or torch.compile. "
        "load_state_dict refuses them for a model that is not wrapped in the same way.",
        checkup.pathOf(module.node), prefix.empty() ? "_orig_mod." : prefix);
    finding.remedy = Remedy{"strip-prefix"};
  }
}

void reportTypes(Checkup& checkup) {
  for (const ModuleIndex model : checkup.inventory.models()) {
    std::map<std::string_view, uint64_t> bytesByType;
    for (const View& view : checkup.inventory.viewsUnder(model)) {
      const Scalar scalar = checkup.graph.storage(view.storage)->type.scalar;
      if (view.role == Role::Parameter && isCastable(scalar) &&
          !keyOf(checkup.graph, view.slot).text().starts_with("q_per_"))
        bytesByType[dtypeOf(scalar)] +=
            checkup.accounting.ofView(checkup.inventory.indexOf(view))[Role::Parameter];
    }
    if (bytesByType.size() < 2) continue;
    std::vector<std::string> parts;
    parts.reserve(bytesByType.size());
    for (const auto& [type, bytes] : bytesByType)
      parts.push_back(fmt::format("{} in {}", formatBytes(bytes), type));
    const NodeId node = checkup.inventory.modules()[model].node;
    Finding& finding = checkup.add(FindingKind::MixedTypes, Severity::Info, 0);
    addPlace(finding, checkup.inventory.placeOf(node));
    finding.message = fmt::format(
        "The parameters of {} have several types: {}. Mixed precision does that on purpose.",
        checkup.pathOf(node), fmt::join(parts, ", "));
  }
}

}  // namespace

void checkPythonContent(Checkup& checkup) {
  reportOptimizers(checkup);
  reportCopies(checkup);
  reportPrefixes(checkup);
  reportTypes(checkup);
}

}  // namespace wick
