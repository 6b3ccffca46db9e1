#include "engine/model/duplicates.h"

#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "engine/graph/elements.h"

namespace wick {
namespace {

constexpr int64_t blockElements = int64_t{1} << 18;

/// The parameters that view the same elements in the same way.
struct Candidate {
  Tensor tensor;
  std::vector<ViewIndex> views;
  /// Only those of one family are copies of each other.
  std::pair<ModuleIndex, std::string_view> family;
};

/// Reads views a block at a time, in their own type.
class BlockReader {
public:
  BlockReader(const Graph& graph, const Progress& progress) : graph_(graph), progress_(progress) {}

  std::vector<std::byte> read(const Tensor& view, int64_t first, int64_t most) const {
    progress_.throwIfCancelled();
    const int64_t count = std::min(most, view.count() - first);
    std::vector<std::byte> bytes(count * widthOf(view.type.scalar));
    readElements(graph_, view, first, count, view.type.scalar, bytes.data());
    return bytes;
  }

  /// Nothing for a fill with one constant or two, such as an identity matrix or the bias of an
  /// LSTM.
  std::optional<uint64_t> hash(const Tensor& view) const {
    const size_t width = widthOf(view.type.scalar);
    uint64_t hash = 0;
    // Up to the first that no fill has.
    std::vector<uint64_t> distinct;
    const size_t mostInFill = view.count() > 2 ? 2 : 1;
    for (int64_t first = 0; first < view.count(); first += blockElements) {
      const std::vector<std::byte> block = read(view, first, blockElements);
      hash = XXH3_64bits_withSeed(block.data(), block.size(), hash);
      for (size_t at = 0; at < block.size() && distinct.size() <= mostInFill; at += width) {
        uint64_t bits = 0;
        std::memcpy(&bits, block.data() + at, std::min(width, sizeof bits));
        if (std::ranges::count(distinct, bits) == 0) distinct.push_back(bits);
      }
    }
    return distinct.size() <= mostInFill ? std::nullopt : std::optional(hash);
  }

  bool equal(const Tensor& a, const Tensor& b) const {
    if (a.size != b.size) return false;
    for (int64_t first = 0; first < a.count(); first += blockElements) {
      const auto left = read(a, first, blockElements);
      const auto right = read(b, first, blockElements);
      if (std::memcmp(left.data(), right.data(), left.size()) != 0) return false;
    }
    return true;
  }

private:
  const Graph& graph_;
  const Progress& progress_;
};

/// By module: whether it is a copy by design. Those are the replicas of a DataParallelTable, and
/// the helpers that a normalisation makes of its kernel or its weights.
std::vector<bool> markReplicas(const Inventory& inventory) {
  const std::vector<Module>& modules = inventory.modules();
  std::vector<bool> isReplica(modules.size());
  for (ModuleIndex index = 0; index < modules.size(); ++index) {
    const ModuleIndex parent = modules[index].parent;
    if (parent == noModule) continue;
    const ClassInfo& holder = *modules[parent].info;
    isReplica[index] = isReplica[parent] || holder.is(Trait::CopiesIntoHelpers) ||
                       (holder.is(Trait::ParallelWrapper) && index != parent + 1);
  }
  return isReplica;
}

std::vector<Candidate> findCandidates(const Inventory& inventory) {
  const std::vector<bool> isReplica = markReplicas(inventory);
  std::vector<Candidate> candidates;
  std::map<std::tuple<NodeId, int64_t, Shape, Shape>, size_t> positions;
  ModuleIndex model = 0;
  for (const View& view : inventory.views()) {
    while (view.module != noModule && view.module >= inventory.modules()[model].end)
      model = inventory.modules()[model].end;
    const Tensor* tensor = inventory.graph().tensor(view.node);
    if (view.role != Role::Parameter || tensor == nullptr || isReplica[view.module]) continue;
    // The values of these mean nothing without the other arguments of their call.
    const Table* holder = inventory.graph().table(view.slot.holder);
    if (inventory.graph().isPython() && (!holder || holder->isSequence())) continue;
    // An expanded view repeats its elements, and is no copy of anything.
    if (tensor->count() < 2 || tensor->count() > tensor->span()) continue;
    const auto [at, isNew] = positions.try_emplace(
        {tensor->storage, tensor->offset, tensor->size, tensor->stride}, candidates.size());
    if (isNew) candidates.push_back({*tensor, {}, {}});
    // PyTorch's checkpoints often hold a model twice by design, as an average or as the best so
    // far.
    if (isNew && inventory.graph().isPython())
      candidates.back().family = {model,
                                  inventory.graph().storage(tensor->storage)->location.text()};
    candidates[at->second].views.push_back(inventory.indexOf(view));
  }
  return candidates;
}

using Group = std::vector<const Candidate*>;

/// By what a transpose leaves alone: the type, the sizes, and the first and last elements.
std::vector<Group> groupByEnds(const std::vector<Candidate>& candidates,
                               const BlockReader& reader) {
  using Key = std::tuple<decltype(Candidate::family), Scalar, Residence, Shape,
                         std::vector<std::byte>, std::vector<std::byte>>;
  std::map<Key, size_t> positions;
  std::vector<Group> groups;
  for (const Candidate& candidate : candidates) {
    const Tensor& tensor = candidate.tensor;
    Shape size = tensor.size;
    if (size.size() == 2 && size[0] > size[1]) std::swap(size[0], size[1]);
    const auto [at, isNew] = positions.try_emplace(
        {candidate.family, tensor.type.scalar, tensor.type.residence, size,
         reader.read(tensor, 0, 1), reader.read(tensor, tensor.count() - 1, 1)},
        groups.size());
    if (isNew) groups.emplace_back();
    groups[at->second].push_back(&candidate);
  }
  return groups;
}

size_t countStorages(const Group& group) {
  std::set<NodeId> storages;
  for (const Candidate* candidate : group) storages.insert(candidate->tensor.storage);
  return storages.size();
}

/// Splits a group into sets of equal content.
class Matcher {
public:
  explicit Matcher(const BlockReader& reader) : reader_(reader) {}

  void add(const Candidate& candidate) {
    const Tensor& tensor = candidate.tensor;
    const std::optional<uint64_t> hash = reader_.hash(tensor);
    if (!hash || join(candidate, *hash, false)) return;
    if (tensor.size.size() == 2 && !sets_.empty() &&
        join(candidate, reader_.hash(transposeOf(tensor)).value_or(0), true)) {
      return;
    }
    positions_.try_emplace(*hash, sets_.size());
    sets_.emplace_back();
    addTo(sets_.back(), candidate, false);
  }

  void moveTo(std::vector<Duplicates>& found) {
    for (Set& set : sets_) {
      const size_t storages = countStorages(set.group);
      if (storages < 2) continue;
      set.duplicates.bytes = (storages - 1) * set.group.front()->tensor.viewedBytes();
      found.push_back(std::move(set.duplicates));
    }
  }

private:
  struct Set {
    Group group;
    Duplicates duplicates;
  };

  static void addTo(Set& set, const Candidate& candidate, bool transposed) {
    set.group.push_back(&candidate);
    for (const ViewIndex view : candidate.views)
      set.duplicates.members.push_back({view, transposed});
  }

  bool join(const Candidate& candidate, uint64_t hash, bool transposed) {
    const auto found = positions_.find(hash);
    if (found == positions_.end()) return false;
    Set& set = sets_[found->second];
    const Tensor tensor = transposed ? transposeOf(candidate.tensor) : candidate.tensor;
    if (!reader_.equal(set.group.front()->tensor, tensor)) return false;
    addTo(set, candidate, transposed);
    return true;
  }

  const BlockReader& reader_;
  std::vector<Set> sets_;
  std::map<uint64_t, size_t> positions_;
};

}  // namespace

std::vector<Duplicates> findDuplicates(const Inventory& inventory, const Progress& progress) {
  const BlockReader reader(inventory.graph(), progress);
  const std::vector<Candidate> candidates = findCandidates(inventory);
  const std::vector<Group> groups = groupByEnds(candidates, reader);
  std::vector<Duplicates> found;
  for (size_t i = 0; i < groups.size(); ++i) {
    progress.report("Comparing parameters", i, groups.size());
    if (countStorages(groups[i]) < 2) continue;
    Matcher matcher(reader);
    for (const Candidate* candidate : groups[i]) matcher.add(*candidate);
    matcher.moveTo(found);
  }
  return found;
}

}  // namespace wick
