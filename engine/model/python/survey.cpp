// Finds the modules of a PyTorch file, and infers the roles of its tensors.

#include "engine/model/survey.h"

#include <unordered_map>

#include "engine/graph/key_groups.h"
#include "engine/model/python/kinds.h"

namespace wick {
namespace {

/// Longer keys, and the parts of a key past this depth, make no modules.
constexpr size_t longestKey = 1000;
constexpr size_t deepestGroup = 32;

/// Wick runs no module of PyTorch's, so one entry serves them all.
const ClassInfo& pythonModule() {
  static const ClassInfo info{.traits = {Trait::AnyStrides}, .routing = Routing::Opaque};
  return info;
}

/// A slot to look at, and what the things in it are taken for.
struct Place {
  Slot slot;
  Role role = Role::Other;
  Mention::Kind mention = Mention::Kind::Reference;
};

class Surveyor {
public:
  Surveyor(Graph& graph, const Progress& progress) : graph_(graph), progress_(progress) { grow(); }

  Survey run() {
    survey_.scopes.emplace_back();
    survey_.fill(0, [&] {
      for (uint32_t root = 0; root < graph_.roots.size(); ++root) search({{noNode, root}});
    });
    for (size_t scope = 1; scope < survey_.scopes.size(); ++scope) {
      if (scope % 1024 == 0) progress_.report("Finding modules", scope, survey_.scopes.size());
      survey_.fill(scope, [&] { searchModule(survey_.scopes[scope].node); });
    }
    return std::move(survey_);
  }

private:
  static constexpr uint32_t unmet = UINT32_MAX;

  void grow() {
    survey_.places.grow(graph_.size());
    scopeOf_.resize(graph_.size(), unmet);
  }

  bool meet(Slot slot, NodeId id) {
    if (id == noNode || scopeOf_[id] != unmet) return false;
    scopeOf_[id] = 0;
    survey_.places.set(id, slot);
    return true;
  }

  void addScope(NodeId id) {
    scopeOf_[id] = survey_.scopes.size();
    survey_.scopes.push_back({id, &pythonModule()});
  }

  void searchModule(NodeId module) {
    if (!keyGroupOf(graph_, module)) {
      const NodeId table = graph_.fieldsOf(module);
      // Of two objects with one table, the first has its contents.
      if (table == module || meet({module, 0}, table)) {
        isPickledModule(graph_, module) ? listAttributes(module, table) : listKeys(module, table);
      }
      for (uint32_t index = 1; table != module && index < slotCount(graph_, module); ++index)
        contents_[module].push_back({{module, index}});
    }
    const auto contents = contents_.extract(module);
    if (!contents) return;
    for (const Place& place : contents.mapped()) search(place);
  }

  Role roleOfEntry(const Entry& entry) const {
    if (!isTensorLike(graph_, entry.value.id())) return Role::Other;
    const Tensor* tensor = graph_.tensor(entry.value.id());
    if (!tensor) return Role::Parameter;
    const Scalar scalar = tensor->type.scalar;
    const bool isLearned = (isFloating(scalar) || componentOf(scalar)) &&
                           !namesState(entry.key.text().substr(0, longestKey));
    return tensor->marks.isParameter || isLearned ? Role::Parameter : Role::State;
  }

  void listAttributes(NodeId module, NodeId table) {
    std::vector<Place>& places = contents_[module];
    const auto& entries = graph_.table(table)->entries;
    const bool isScript = graph_.python->kind == PythonFile::Kind::TorchScript;
    for (uint32_t i = 0; i < entries.size(); ++i) {
      Place place{Slot::ofEntry(table, i)};
      const std::string_view name = entries[i].key.text();
      if (name == "_parameters") place.role = Role::Parameter;
      if (name == "_buffers") place.role = Role::State;
      if (isScript) place.role = roleOfEntry(entries[i]);
      if (name == "_modules" || isScript) place.mention = Mention::Kind::Child;
      places.push_back({{table, 2 * i}});
      places.push_back(place);
    }
    std::ranges::stable_sort(
        places, {}, [](const Place& place) { return std::pair(place.role, place.mention); });
  }

  void listKeys(NodeId module, NodeId table) {
    std::unordered_map<std::string_view, Slot> known;
    if (const auto index = graph_.keyIndexes.find(table); index != graph_.keyIndexes.end()) {
      const auto& groups = graph_.table(index->second)->entries;
      for (size_t i = 0; i < groups.size(); ++i)
        known.emplace(groups[i].key.text(), Slot::ofEntry(index->second, i));
    }
    for (size_t i = 0; i < graph_.table(table)->entries.size(); ++i) {
      const Entry entry = graph_.table(table)->entries[i];
      const std::string_view key = entry.key.text().size() <= longestKey ? entry.key.text() : "";
      NodeId owner = module;
      for (size_t end = key.find('.'), depth = 0;
           end < key.size() - 1 && end != key.npos && depth < deepestGroup;
           end = key.find('.', end + 1), ++depth) {
        const auto [slot, isNew] = known.try_emplace(key.substr(0, end + 1));
        if (isNew) slot->second = addKeyGroup(graph_, table, slot->first);
        grow();
        const NodeId group = valueAt(graph_, slot->second).id();
        if (meet(slot->second, group)) {
          meet(survey_.places[table], slot->second.holder);
          addScope(group);
          contents_[owner].push_back({slot->second, Role::Other, Mention::Kind::Child});
        }
        owner = group;
      }
      contents_[owner].push_back({Slot::ofEntry(table, i), roleOfEntry(entry)});
    }
  }

  /// Depth first, stopping at modules. Every slot of the file is visited once.
  void search(const Place& start) {
    pending_.push_back(start);
    while (!pending_.empty()) {
      const Place place = pending_.back();
      pending_.pop_back();
      visit(place);
    }
  }

  void visit(Place place) {
    const Value value = valueAt(graph_, place.slot);
    if (value.kind() == Value::Kind::Global) addPackage(value.bytes());
    const NodeId id = value.id();
    if (id == noNode) return;
    const bool isNew = meet(place.slot, id);
    if (const Tensor* tensor = graph_.tensor(id); tensor || graph_.storage(id)) {
      if (tensor) meet({id, 0}, tensor->storage);
      survey_.views.push_back({place.slot, place.role});
      return;
    }
    const bool isContent = graph_.object(place.slot.holder) && place.slot.index == 0;
    if (isNew && !isContent &&
        (isPickledModule(graph_, id) || (place.role == Role::Other && isStateDict(graph_, id)))) {
      addScope(id);
    }
    if (scopeOf_[id] != 0) {
      survey_.mentions.push_back({scopeOf_[id], place.slot, place.mention, true});
    } else if (isNew) {
      if (isOptimizer(graph_, id)) place.role = Role::Optimizer;
      for (uint32_t index = slotCount(graph_, id); index-- > 0;) {
        place.slot = {id, index};
        const Value inner = valueAt(graph_, place.slot);
        if (inner.isNode() || inner.kind() == Value::Kind::Global) pending_.push_back(place);
      }
    }
  }

  void addPackage(std::string_view global) {
    constexpr std::string_view builtIn[]{"__builtin__", "builtins", "collections", "copy_reg",
                                         "copyreg",     "_codecs",  "argparse",    "__torch__"};
    const std::string_view package = global.substr(0, global.find_first_of(".\n"));
    if (std::ranges::count(builtIn, package) == 0) survey_.packages.insert(package);
  }

  Graph& graph_;
  const Progress& progress_;
  Survey survey_;
  /// By node: its scope, 0 if it is no module, or `unmet`.
  std::vector<uint32_t> scopeOf_;
  /// By module, until it has been searched.
  std::unordered_map<NodeId, std::vector<Place>> contents_;
  std::vector<Place> pending_;
};

}  // namespace

Survey surveyPython(Graph& graph, const Progress& progress) {
  return Surveyor(graph, progress).run();
}

}  // namespace wick
