#include <algorithm>
#include <numeric>

#include "engine/model/inventory.h"
#include "engine/model/survey.h"

namespace wick {

/// The second half of making an Inventory: gives each module its one place in the tree, and
/// orders everything by it.
class InventoryBuilder {
public:
  InventoryBuilder(Inventory& inventory, Survey survey)
      : out_(inventory), survey_(std::move(survey)), placed_(survey_.scopes.size()) {}

  void build() {
    out_.positions_ = SparseArray<uint32_t>(out_.graph_.size());
    const bool isDense = survey_.views.size() > out_.graph_.size() / 8;
    const std::jthread clearing = isDense ? out_.positions_.expectDense() : std::jthread();
    placeModules();
    out_.places_ = std::move(survey_.places);
    // Each step frees what the next no longer needs: a large file has its peak of memory here.
    const std::vector<Survey::Run> runs = listModules();
    survey_.scopes = decltype(survey_.scopes)();
    survey_.mentions = decltype(survey_.mentions)();
    listViews(runs);
    survey_.views = decltype(survey_.views)();
    indexStorages();
    out_.functions_ = std::move(survey_.functions);
    listPackages();
  }

private:
  std::span<Mention> mentionsOf(uint32_t scope) {
    const Survey::Run run = survey_.scopes[scope].mentions;
    return std::span(survey_.mentions).subspan(run.first, run.end - run.first);
  }

  /// A module's best place is as a child. Next come the top level of the file, an unknown field,
  /// and last a list of clones.
  void placeModules() {
    std::vector<bool> isChild(survey_.scopes.size());
    for (const Mention& mention : survey_.mentions) {
      if (mention.kind == Mention::Kind::Child) isChild[mention.module] = true;
    }
    for (Mention& mention : mentionsOf(0)) {
      if (!isChild[mention.module]) placeWithChildren(mention);
    }
    placeDeferred();
    // What remains contains itself.
    for (Mention& mention : mentionsOf(0)) {
      placeWithChildren(mention);
      placeDeferred();
    }
  }

  void placeDeferred() {
    while (nextReference_ < references_.size() || nextClone_ < clones_.size()) {
      placeWithChildren(nextReference_ < references_.size() ? *references_[nextReference_++]
                                                            : *clones_[nextClone_++]);
    }
  }

  void placeWithChildren(Mention& first) {
    pending_.push_back(&first);
    while (!pending_.empty()) {
      Mention& mention = *pending_.back();
      pending_.pop_back();
      if (placed_[mention.module]) continue;
      placed_[mention.module] = true;
      mention.isLink = false;
      survey_.places.set(survey_.scopes[mention.module].node, mention.slot);
      const size_t firstChild = pending_.size();
      for (Mention& inner : mentionsOf(mention.module)) {
        const bool isClone = inner.kind == Mention::Kind::Clone;
        (inner.kind == Mention::Kind::Child ? pending_
         : isClone                          ? clones_
                                            : references_)
            .push_back(&inner);
      }
      std::reverse(pending_.begin() + static_cast<ptrdiff_t>(firstChild), pending_.end());
    }
  }

  /// In the order of the tree. Returns where the survey has the views of the file, and of each.
  std::vector<Survey::Run> listModules() {
    std::vector<Survey::Run> runs;
    reserveLarge(runs, survey_.scopes.size());
    reserveLarge(out_.modules_, survey_.scopes.size());
    reserveLarge(out_.mentions_, survey_.mentions.size());
    const std::jthread clearing =
        clearAhead(out_.modules_.data(), survey_.scopes.size() * sizeof(Module));
    out_.mentionStarts_.reserve(survey_.scopes.size() + 1);
    std::vector<std::pair<const Mention*, ModuleIndex>> stack;
    const auto append = [&](uint32_t scope, ModuleIndex module) {
      out_.mentionStarts_.push_back(out_.mentions_.size());
      runs.push_back(survey_.scopes[scope].views);
      const std::span<Mention> mentions = mentionsOf(scope);
      out_.mentions_.insert(out_.mentions_.end(), mentions.begin(), mentions.end());
      for (size_t i = mentions.size(); i-- > 0;) {
        if (!mentions[i].isLink) stack.emplace_back(&mentions[i], module);
      }
    };
    append(0, noModule);
    while (!stack.empty()) {
      const auto [mention, parent] = stack.back();
      stack.pop_back();
      append(mention->module, addModule(*mention, parent));
    }
    out_.mentionStarts_.push_back(out_.mentions_.size());

    for (Mention& mention : out_.mentions_) {
      mention.module = out_.positions_[survey_.scopes[mention.module].node] - 1;
    }
    for (size_t i = out_.modules_.size(); i-- > 0;) {
      const Module& module = out_.modules_[i];
      if (module.parent == noModule) continue;
      out_.modules_[module.parent].end = std::max(out_.modules_[module.parent].end, module.end);
    }
    return runs;
  }

  void listViews(const std::vector<Survey::Run>& runs) {
    const Graph& graph = out_.graph_;
    reserveLarge(out_.views_, survey_.views.size());
    const std::jthread clearing =
        clearAhead(out_.views_.data(), survey_.views.size() * sizeof(View));
    out_.viewStarts_.reserve(runs.size() + 1);
    ModuleIndex module = noModule;
    for (const Survey::Run run : runs) {
      out_.viewStarts_.push_back(out_.views_.size());
      for (uint32_t i = run.first; i < run.end; ++i) {
        const auto [slot, role] = survey_.views[i];
        const NodeId node = valueAt(graph, slot).id();
        const Tensor* tensor = graph.tensor(node);
        out_.views_.push_back({node, tensor ? tensor->storage : node, slot, module, role});
        const Residence residence = (tensor ? tensor->type : graph.storage(node)->type).residence;
        if (residence != Residence::Host) noteDevice(out_.views_.back(), residence);
      }
      ++module;
    }
    out_.viewStarts_.push_back(out_.views_.size());
  }

  void noteDevice(const View& view, Residence residence) {
    survey_.packages.insert(residence == Residence::Cuda ? "cutorch" : "cltorch");
    // An nn module loads with cutorch alone, but runs on the GPU only with cunn.
    if (residence == Residence::Cuda && view.node != view.storage && view.role != Role::Other &&
        out_.modules_[view.module].info->package != "cudnn")
      survey_.packages.insert("cunn");
  }

  ModuleIndex addModule(const Mention& mention, ModuleIndex parent) {
    const Survey::Scope& scope = survey_.scopes[mention.module];
    const auto index = static_cast<ModuleIndex>(out_.modules_.size());
    Module module{.node = scope.node,
                  .parent = parent,
                  .end = index + 1,
                  .inClone = mention.kind == Mention::Kind::Clone,
                  .info = scope.info};
    if (parent != noModule) {
      module.depth = out_.modules_[parent].depth + 1;
      module.inClone = module.inClone || out_.modules_[parent].inClone;
    }
    out_.modules_.push_back(module);
    out_.positions_[scope.node] = index + 1;
    return index;
  }

  void indexStorages() {
    std::vector<uint32_t>& starts = out_.storageStarts_;
    reserveLarge(starts, out_.views_.size() + 1);
    reserveLarge(out_.storages_, out_.views_.size());
    for (const View& view : out_.views_) {
      if (view.storage == noNode) continue;
      uint32_t& position = out_.positions_[view.storage];
      if (position == 0) {
        out_.storages_.push_back(view.storage);
        position = out_.storages_.size();
        starts.push_back(0);
        if (view.node != view.storage && out_.places_[view.storage] == Slot() &&
            out_.graph_.roots[0].id() != view.storage)
          out_.places_.set(view.storage, {view.node, 0});
      }
      ++starts[position - 1];
    }
    // Counts become ends, and filling backwards turns the ends into starts.
    starts.push_back(0);
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    reserveLarge(out_.viewsByStorage_, starts.back());
    out_.viewsByStorage_.resize(starts.back());
    for (size_t i = out_.views_.size(); i-- > 0;) {
      const NodeId storage = out_.views_[i].storage;
      if (storage != noNode) out_.viewsByStorage_[--starts[out_.positions_[storage] - 1]] = i;
    }
  }

  void listPackages() {
    std::set<std::string_view>& packages = survey_.packages;
    packages.erase("torch");
    if (!out_.modules_.empty() && !out_.graph_.isPython()) packages.insert("nn");
    out_.packages_.assign(packages.begin(), packages.end());
  }

  Inventory& out_;
  Survey survey_;
  std::vector<bool> placed_;
  std::vector<Mention*> pending_;
  std::vector<Mention*> references_;
  std::vector<Mention*> clones_;
  size_t nextReference_ = 0;
  size_t nextClone_ = 0;
};

Inventory::Inventory(Graph graph, const Progress& progress) : graph_(std::move(graph)) {
  InventoryBuilder(
      *this, graph_.isPython() ? surveyPython(graph_, progress) : surveyGraph(graph_, progress))
      .build();
}

}  // namespace wick
