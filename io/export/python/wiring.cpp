#include "io/export/python/wiring.h"

#include <fmt/ranges.h>

#include <deque>

#include "engine/graph/path.h"
#include "engine/model/ties.h"
#include "io/export/names.h"

namespace wick::python {
namespace {

/// Where a part or a tensor is, after "self" or "model", and in the state_dict.
struct Place {
  std::string path;
  std::string key;

  Place operator/(const std::string& name) const {
    return name.empty() ? *this : Place{path + "." + name, joinName(key, name)};
  }
  Place ofMember(const Part& holder, size_t i) const {
    if (holder.kind != Part::Kind::Sequence) return *this / holder.members[i].attribute;
    return {fmt::format("{}[{}]", path, i), joinName(key, std::to_string(i))};
  }
};

/// How many of its modules are in evaluation and in training, of those for which that matters.
std::array<size_t, 2> countModes(const Part& part) {
  std::array<size_t, 2> counts{};
  if (part.training) ++counts.at(*part.training ? 1 : 0);
  for (const Part& member : part.members) {
    const std::array<size_t, 2> inner = countModes(member);
    counts = {counts[0] + inner[0], counts[1] + inner[1]};
  }
  return counts;
}

void setModes(const Part& part, const Place& place, std::optional<bool> inherited, bool fallback,
              std::vector<std::string>& statements) {
  const auto [evaluating, training] = countModes(part);
  if (inherited && (*inherited ? evaluating : training) == 0) return;
  const bool mode =
      part.training.value_or(training == evaluating ? fallback : training > evaluating);
  if (mode != inherited)
    statements.push_back(fmt::format("model{}.{}()", place.path, mode ? "train" : "eval"));
  for (size_t i = 0; i < part.members.size(); ++i)
    setModes(part.members[i], place.ofMember(part, i), mode, mode, statements);
}

/// The expression for a tensor in terms of `w`, whose elements are those of the storage from
/// `origin` on.
std::string viewFunction(const Binding& tensor, const Shape& baseShape, int64_t origin) {
  std::vector<std::string> pieces;
  for (const Tensor& piece : tensor.pieces) {
    const bool transposes = baseShape.size() == 2 && piece.offset == origin &&
                            piece.size == Shape{baseShape[1], baseShape[0]} &&
                            piece.stride == Shape{1, baseShape[1]};
    pieces.push_back(transposes ? "w.T"
                                : fmt::format("w.as_strided({}, {}, {})", Literal(piece.size),
                                              Literal(piece.stride), piece.offset - origin));
  }
  std::string text =
      pieces.size() == 1 ? pieces[0] : fmt::format("torch.cat([{}])", fmt::join(pieces, ", "));
  if (tensor.pieces[0].size != tensor.shape)
    text += fmt::format(".reshape({})", Literal(tensor.shape));
  return "lambda w: " + text + (tensor.isFrozen ? ".detach()" : "");
}

class Wirer {
public:
  explicit Wirer(const Inventory& inventory) : inventory_(inventory) {}

  Wiring wire(const Part& model, Scalar real) && {
    if (real == Scalar::Double) out_.statements.emplace_back("self.double()");
    visit(model, {});
    tieOverlaps();
    for (const Entry& entry : entries_) {
      if (entry.original != nullptr) continue;
      if (entry.tensor.isFrozen && entry.tensor.isParameter)
        out_.statements.push_back(fmt::format("self{}.requires_grad_(False)", entry.place.path));
    }
    for (const Entry& entry : entries_) {
      const Entry& held = entry.original ? *entry.original : entry;
      if (entry.original && held.function.empty())
        out_.statements.push_back(
            fmt::format("self{} = self{}", entry.place.path, held.place.path));
      if (!held.function.empty()) {
        derive(entry.place, held);
        continue;
      }
      out_.tensors.push_back(Binding(held.tensor).as(entry.place.key));
    }
    copyAliases();
    linkUnpoolings();
    out_.ties = tied_.size();
    return std::move(out_);
  }

private:
  struct Entry {
    Place place;
    Binding tensor;
    /// An earlier entry that is the same tensor.
    const Entry* original = nullptr;
    /// Makes it out of `base`, if it is only a view of another parameter.
    std::string function;
    const Entry* base = nullptr;
  };

  void visit(const Part& part, const Place& place) {
    if (part.isModule() && (part.holdsTensors() || part.node != noNode)) {
      const auto [first, isNew] = modules_.try_emplace(part.identity(), place);
      if (!isNew) {
        aliases_.emplace_back(place, first->second);
        if (part.holdsTensors()) tied_.insert(first->second.key);
        return;
      }
    }
    if (part.source != noNode) unpoolings_.emplace_back(place, &part);
    if (part.memory == Part::Memory::Indices) poolings_.emplace(part.node, place);
    for (const Binding& tensor : part.tensors) {
      Entry& entry = entries_.emplace_back(Entry{place / tensor.name, tensor});
      const auto [first, isNew] = tensors_.try_emplace(tensor.identity(), &entry);
      if (isNew) continue;
      entry.original = first->second;
      tied_.insert(first->second->place.key);
    }
    for (size_t i = 0; i < part.members.size(); ++i)
      visit(part.members[i], place.ofMember(part, i));
  }

  /// Parameters that share memory, but are not one tensor.
  void tieOverlaps() {
    std::map<NodeId, NodeId> leaders;
    for (const Tie& tie : findTies(inventory_)) {
      for (const ViewIndex view : tie.views)
        leaders[inventory_.views()[view].node] = inventory_.views()[tie.views[0]].node;
    }
    std::map<NodeId, std::vector<Entry*>> groups;
    for (Entry& entry : entries_) {
      const Binding& tensor = entry.tensor;
      if (entry.original || !tensor.isParameter || !leaders.contains(tensor.source)) continue;
      if (tensor.pieces[0].storage != inventory_.graph().tensor(tensor.source)->storage) {
        throw RequestError(fmt::format("{} is tied in a way that PyTorch's layout cannot keep",
                                       displayPath(inventory_.pathOf(tensor.source))));
      }
      groups[leaders[tensor.source]].push_back(&entry);
    }
    for (const auto& [leader, group] : groups) {
      // One tensor of the file may have become several, such as the two weights of an LSTM.
      if (std::ranges::any_of(group, [&first = group[0]->tensor](const Entry* entry) {
            return entry->tensor.module != first.module || entry->tensor.source != first.source;
          })) {
        tieGroup(group);
      }
    }
  }

  void tieGroup(const std::vector<Entry*>& group) {
    int64_t begin = INT64_MAX;
    int64_t end = 0;
    bool isFrozen = true;
    for (const Entry* entry : group) {
      for (const Tensor& piece : entry->tensor.pieces) {
        begin = std::min(begin, piece.offset);
        end = std::max(end, piece.offset + piece.span());
      }
      isFrozen = isFrozen && entry->tensor.isFrozen;
    }
    const auto whole = std::ranges::find_if(group, [&](const Entry* entry) {
      const Tensor& view = entry->tensor.pieces[0];
      return view.isContiguous() && view.count() == end - begin &&
             entry->tensor.isFrozen == isFrozen;
    });
    const Entry* base =
        whole != group.end() ? *whole : &addShared(group[0]->tensor, begin, end, isFrozen);
    tied_.insert(base->place.key);
    for (Entry* entry : group) {
      if (entry == base) continue;
      entry->function = viewFunction(entry->tensor, base->tensor.shape, begin);
      entry->base = base;
      entry->tensor.isFrozen = false;
    }
  }

  /// A parameter of Model for memory that no single tensor covers.
  const Entry& addShared(Binding tensor, int64_t begin, int64_t end, bool isFrozen) {
    const Place place = Place() / fmt::format("shared_{}", ++shared_);
    tensor.pieces.resize(1);
    tensor.pieces[0].offset = begin;
    tensor.pieces[0].size = tensor.shape = {end - begin};
    tensor.pieces[0].stride = {1};
    tensor.isFrozen = isFrozen;
    out_.statements.insert(
        out_.statements.begin(),
        fmt::format("self{} = nn.Parameter(torch.zeros({}))", place.path, end - begin));
    return entries_.emplace_back(Entry{place, std::move(tensor)});
  }

  void derive(const Place& place, const Entry& view) {
    const size_t dot = place.path.rfind('.');
    const std::string name = place.path.substr(dot + 1);
    out_.statements.push_back(fmt::format("tie(self{}, \"{}\", self{}, {})",
                                          place.path.substr(0, dot), name, view.base->place.path,
                                          view.function));
    const std::string holder = place.key.substr(0, place.key.size() - name.size());
    out_.tensors.push_back(
        Binding(view.base->tensor).as(fmt::format("{}parametrizations.{}.original", holder, name)));
  }

  void copyAliases() {
    std::map<std::string, size_t> byName;
    for (size_t i = 0; i < out_.tensors.size(); ++i) byName[out_.tensors[i].name] = i;
    for (const auto& [place, first] : aliases_) {
      out_.statements.push_back(fmt::format("self{} = self{}", place.path, first.path));
      for (auto next = byName.lower_bound(first.key + ".");
           next != byName.end() && next->first.starts_with(first.key + "."); ++next) {
        const std::string name = place.key + next->first.substr(first.key.size());
        out_.tensors.push_back(Binding(out_.tensors[next->second]).as(name));
        byName[name] = out_.tensors.size() - 1;
      }
    }
  }

  void linkUnpoolings() {
    for (const auto& [place, part] : unpoolings_) {
      const auto pooling = poolings_.find(part->source);
      if (pooling == poolings_.end()) {
        throw RequestError(fmt::format("{} needs the indices of a pooling outside the model",
                                       displayPath(inventory_.pathOf(part->node))));
      }
      out_.statements.push_back(
          fmt::format("self{}.source = self{}", place.path, pooling->second.path));
    }
  }

  const Inventory& inventory_;
  Wiring out_;
  std::deque<Entry> entries_;
  /// By their identities.
  std::map<std::string, Place> modules_;
  std::map<std::string, const Entry*> tensors_;
  /// A module, and the earlier one that it is.
  std::vector<std::pair<Place, Place>> aliases_;
  std::vector<std::pair<Place, const Part*>> unpoolings_;
  std::map<NodeId, Place> poolings_;
  std::set<std::string> tied_;
  size_t shared_ = 0;
};

}  // namespace

Wiring wire(const Inventory& inventory, const Part& model, Scalar real, bool isTraining) {
  Wiring wiring = Wirer(inventory).wire(model, real);
  setModes(model, {}, std::nullopt, isTraining, wiring.modes);
  return wiring;
}

}  // namespace wick::python
