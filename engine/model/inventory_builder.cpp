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
    placeModules();
    out_.places_ = std::move(survey_.places);
    out_.positions_.assign(out_.graph_.size(), UINT32_MAX);
    listInTreeOrder();
    survey_.views = {};
    indexStorages();
    out_.functions_ = std::move(survey_.functions);
    listPackages();
  }

private:
  std::span<Mention> mentionsOf(uint32_t scope) {
    return {survey_.mentions.data() + survey_.scopes[scope].firstMention,
            survey_.mentions.data() + survey_.scopes[scope + 1].firstMention};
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
      survey_.places[survey_.scopes[mention.module].node] = mention.slot;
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

  void listInTreeOrder() {
    out_.modules_.reserve(survey_.scopes.size());
    out_.mentions_.reserve(survey_.mentions.size());
    out_.views_.reserve(survey_.views.size());
    std::vector<std::pair<const Mention*, ModuleIndex>> stack;
    const auto append = [&](uint32_t scope, ModuleIndex module) {
      out_.mentionStarts_.push_back(out_.mentions_.size());
      out_.viewStarts_.push_back(out_.views_.size());
      const std::span<Mention> mentions = mentionsOf(scope);
      out_.mentions_.insert(out_.mentions_.end(), mentions.begin(), mentions.end());
      for (uint32_t i = survey_.scopes[scope].firstView; i < survey_.scopes[scope + 1].firstView;
           ++i) {
        out_.views_.emplace_back(survey_.views[i]).module = module;
      }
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
    out_.viewStarts_.push_back(out_.views_.size());

    for (Mention& mention : out_.mentions_) {
      mention.module = out_.positions_[survey_.scopes[mention.module].node];
    }
    for (size_t i = out_.modules_.size(); i-- > 0;) {
      const Module& module = out_.modules_[i];
      if (module.parent == noModule) continue;
      out_.modules_[module.parent].end = std::max(out_.modules_[module.parent].end, module.end);
    }
  }

  ModuleIndex addModule(const Mention& mention, ModuleIndex parent) {
    const Survey::Scope& scope = survey_.scopes[mention.module];
    const auto index = static_cast<ModuleIndex>(out_.modules_.size());
    Module module{scope.node, parent,     index + 1,
                  0,          scope.info, mention.kind == Mention::Kind::Clone};
    if (parent != noModule) {
      module.depth = out_.modules_[parent].depth + 1;
      module.inClone = module.inClone || out_.modules_[parent].inClone;
    }
    out_.modules_.push_back(module);
    return out_.positions_[scope.node] = index;
  }

  void indexStorages() {
    std::vector<uint32_t>& starts = out_.storageStarts_;
    for (const View& view : out_.views_) {
      if (view.storage == noNode) continue;
      uint32_t& position = out_.positions_[view.storage];
      if (position == UINT32_MAX) {
        position = out_.storages_.size();
        out_.storages_.push_back(view.storage);
        starts.push_back(0);
      }
      ++starts[position];
    }
    // Counts become ends, and filling backwards turns the ends into starts.
    starts.push_back(0);
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    out_.viewsByStorage_.resize(starts.back());
    for (size_t i = out_.views_.size(); i-- > 0;) {
      const NodeId storage = out_.views_[i].storage;
      if (storage != noNode) out_.viewsByStorage_[--starts[out_.positions_[storage]]] = i;
    }
  }

  void listPackages() {
    std::set<std::string_view>& packages = survey_.packages;
    packages.erase("torch");
    if (!out_.modules_.empty() && !out_.graph_.isPython()) packages.insert("nn");
    // An nn module loads with cutorch alone, but runs on the GPU only with cunn.
    const bool runsOnGpu =
        std::any_of(out_.views_.begin(), out_.views_.end(), [&](const View& view) {
          const Tensor* tensor = out_.graph_.tensor(view.node);
          return tensor && tensor->type.residence == Residence::Cuda && view.role != Role::Other &&
                 out_.modules_[view.module].info->package != "cudnn";
        });
    if (runsOnGpu) packages.insert("cunn");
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
