#include "engine/model/survey.h"

#include <algorithm>
#include <unordered_set>

#include "engine/base/error.h"
#include "engine/catalog/packages.h"

namespace wick {
namespace {

/// What the things inside a field are taken for.
struct Context {
  Role role = Role::Other;
  Mention::Kind mention = Mention::Kind::Reference;

  /// A table is searched once for each context in which it is met, and no more.
  uint8_t bit() const {
    // Torch7's files have no bytes in the role of an optimiser, so Other takes that bit.
    if (mention == Mention::Kind::Reference)
      return 1U << static_cast<unsigned>(std::min(role, Role::Optimizer));
    return mention == Mention::Kind::Child ? 1U << 5U : 1U << 6U;
  }
};

/// The node has its place.
constexpr uint8_t metBit = 1U << 7U;

Context contextOf(FieldKind kind) {
  switch (kind) {
    case FieldKind::Parameter:
      return {Role::Parameter};
    case FieldKind::Gradient:
      return {Role::Gradient};
    case FieldKind::State:
    case FieldKind::CachedSize:
      return {Role::State};
    case FieldKind::Buffer:
    case FieldKind::Transient:
    case FieldKind::Steps:
      return {Role::Buffer};
    case FieldKind::Child:
      return {Role::Other, Mention::Kind::Child};
    case FieldKind::Clones:
      return {Role::Other, Mention::Kind::Clone};
    case FieldKind::Unknown:
      break;
  }
  return {};
}

class Surveyor {
public:
  Surveyor(const Graph& graph, const Progress& progress)
      : graph_(graph), progress_(progress), marks_(graph.size()), scopeOf_(graph.size()) {
    survey_.places.resize(graph.size());
  }

  Survey run() {
    survey_.scopes.emplace_back();
    for (uint32_t root = 0; root < graph_.roots.size(); ++root) search({noNode, root}, {});
    for (scope_ = 1; scope_ < survey_.scopes.size(); ++scope_) {
      if (scope_ % 1024 == 0) progress_.report("Finding modules", met_, graph_.size());
      beginScope(survey_.scopes[scope_]);
      searchModule(survey_.scopes[scope_].node, *survey_.scopes[scope_].info);
    }
    beginScope(survey_.scopes.emplace_back());
    return std::move(survey_);
  }

private:
  struct Field {
    /// Children in the catalog's order, the other known fields likewise, then the unknown ones.
    size_t rank;
    Slot slot;
    FieldKind kind;
  };

  void beginScope(Survey::Scope& scope) const {
    scope.firstMention = survey_.mentions.size();
    scope.firstView = survey_.views.size();
  }

  void searchModule(NodeId module, const ClassInfo& info) {
    const NodeId table = graph_.fieldsOf(module);
    if (table != module) meet({module, 0}, table);
    listFields(table, info);
    auto next = fields_.begin();
    for (; next != fields_.end() && next->kind != FieldKind::Unknown; ++next) {
      search(next->slot, contextOf(next->kind));
    }
    if (info.routing == Routing::Graph) searchGraphNodes(module);
    for (; next != fields_.end(); ++next) search(next->slot, {});
    for (uint32_t extra = 1; table != module && extra < slotCount(graph_, module); ++extra) {
      search({module, extra}, {});
    }
  }

  void listFields(NodeId table, const ClassInfo& info) {
    fields_.clear();
    const std::vector<Entry>& entries = graph_.table(table)->entries;
    spend(entries.size());
    for (uint32_t i = 0; i < entries.size(); ++i) {
      if (entries[i].key.isNode()) fields_.push_back({info.fields.size(), {table, 2 * i}, {}});
      if (!entries[i].value.isNode()) continue;
      const std::string_view name = entries[i].key.text();
      const auto known = std::find_if(info.fields.begin(), info.fields.end(),
                                      [&](const auto& field) { return field.first == name; });
      fields_.push_back({static_cast<size_t>(known - info.fields.begin()), Slot::ofEntry(table, i),
                         known == info.fields.end() ? FieldKind::Unknown : known->second});
    }
    std::sort(fields_.begin(), fields_.end(), [](const Field& a, const Field& b) {
      return std::pair(a.rank, a.slot.index) < std::pair(b.rank, b.slot.index);
    });
  }

  /// nngraph's nodes reach each other in many ways. Their `data` is taken first, by way of
  /// `forwardnodes`, so that it has readable paths and its buffers their role.
  void searchGraphNodes(NodeId module) {
    const std::optional<Slot> list = findField(graph_, module, "forwardnodes");
    const NodeId nodes = list ? valueAt(graph_, *list).id() : noNode;
    if (!graph_.table(nodes)) return;
    meet(*list, nodes);
    spend(slotCount(graph_, nodes));
    std::vector<std::pair<Slot, FieldKind>> slots;
    for (const Slot item : arraySlots(graph_, nodes)) {
      const NodeId node = valueAt(graph_, item).id();
      const std::optional<Slot> field = findField(graph_, node, "data");
      const NodeId data = field ? valueAt(graph_, *field).id() : noNode;
      if (!graph_.object(node) || !graph_.table(data) || classOf(graph_, node)) continue;
      meet(item, node);
      meet({node, 0}, field->holder);
      meet(*field, data);
      if (!markSearched(data, {})) continue;
      for (uint32_t index = 0; index < slotCount(graph_, data); ++index) {
        slots.emplace_back(Slot{data, index},
                           kindOfGraphNodeField(keyOf(graph_, {data, index}).text()));
      }
    }
    std::stable_partition(slots.begin(), slots.end(),
                          [](const auto& slot) { return slot.second != FieldKind::Unknown; });
    for (const auto& [slot, kind] : slots) search(slot, contextOf(kind));
  }

  /// Breadth first from one field, stopping at modules.
  void search(Slot start, Context context) {
    ++search_;
    queue_.clear();
    visit(start, context);
    // Two containers may share one table of children, and both must list them.
    const NodeId first = valueAt(graph_, start).id();
    if (queue_.empty() && context.mention == Mention::Kind::Child && graph_.table(first) &&
        scopeOf_[first] == 0) {
      queue_.push_back(first);
    }
    for (size_t next = 0; next < queue_.size();) {
      const NodeId holder = queue_[next++];
      const Table* table = graph_.table(holder);
      const uint32_t count = slotCount(graph_, holder);
      spend(count);
      if (table && !isInOrder(*table)) {
        for (const uint32_t index : slotsInOrder(*table)) visit({holder, index}, context);
      } else {
        for (uint32_t index = 0; index < count; ++index) visit({holder, index}, context);
      }
    }
  }

  /// Users index by position, and Lua may write a list in any order.
  static double positionOf(const Entry& entry) {
    return static_cast<double>(entry.key.toInteger().value_or(INT64_MAX));
  }

  static bool isInOrder(const Table& table) {
    return std::is_sorted(
        table.entries.begin(), table.entries.end(),
        [](const Entry& a, const Entry& b) { return positionOf(a) < positionOf(b); });
  }

  static std::vector<uint32_t> slotsInOrder(const Table& table) {
    std::vector<uint32_t> slots(2 * table.entries.size());
    for (uint32_t i = 0; i < slots.size(); ++i) slots[i] = i;
    std::stable_sort(slots.begin(), slots.end(), [&](uint32_t a, uint32_t b) {
      return positionOf(table.entries[a / 2]) < positionOf(table.entries[b / 2]);
    });
    return slots;
  }

  void visit(Slot slot, Context context) {
    const NodeId id = valueAt(graph_, slot).id();
    if (id == noNode) return;
    const bool isNew = meet(slot, id);
    if (const Tensor* tensor = graph_.tensor(id)) {
      if (tensor->storage != noNode) meet({id, 0}, tensor->storage);
      addView({id, tensor->storage, slot, noModule, context.role}, tensor->type);
      return;
    }
    if (const Storage* storage = graph_.storage(id)) {
      addView({id, id, slot, noModule, context.role}, storage->type);
      return;
    }
    if (isNew) classify(id);
    if (scopeOf_[id] != 0) {
      addMention(scopeOf_[id], slot, context.mention);
    } else if (markSearched(id, context)) {
      queue_.push_back(id);
    }
  }

  void classify(NodeId id) {
    if (graph_.function(id)) survey_.functions.push_back(id);
    const ClassInfo* info = classOf(graph_, id);
    if (info) {
      scopeOf_[id] = survey_.scopes.size();
      survey_.scopes.push_back({id, info});
    }
    if (info && info->known) {
      if (classesMet_.insert(info).second) survey_.packages.insert(info->package);
    } else if (const std::string_view name = graph_.className(id); !name.empty()) {
      if (classesMet_.insert(name.data()).second) survey_.packages.insert(packageOf(graph_, id));
    }
  }

  void addView(const View& view, TensorType type) {
    survey_.views.push_back(view);
    if (type.residence != Residence::Host) {
      survey_.packages.insert(type.residence == Residence::Cuda ? "cutorch" : "cltorch");
    }
  }

  /// A class often keeps one child in several fields. Only the first field mentions it.
  void addMention(uint32_t target, Slot slot, Mention::Kind kind) {
    lastMention_.resize(survey_.scopes.size());
    auto& [scope, search] = lastMention_[target];
    if (scope_ != 0 && scope == scope_ && search != search_) return;
    lastMention_[target] = {scope_, search_};
    survey_.mentions.push_back({target, slot, kind, true});
  }

  bool meet(Slot slot, NodeId id) {
    if ((marks_[id] & metBit) != 0) return false;
    marks_[id] |= metBit;
    survey_.places[id] = slot;
    ++met_;
    return true;
  }

  bool markSearched(NodeId id, Context context) {
    if ((marks_[id] & context.bit()) != 0) return false;
    marks_[id] |= context.bit();
    return true;
  }

  /// Shared tables of fields or children are searched again for each owner, which a hostile file
  /// could make quadratic.
  void spend(size_t slots) {
    constexpr uint64_t searchesPerSlot = 4;
    constexpr uint64_t allowance = 1 << 20;
    spent_ += slots;
    if (spent_ <= allowance) return;
    if (budget_ == 0) {
      for (NodeId id = 0; id < graph_.size(); ++id) budget_ += slotCount(graph_, id);
    }
    if (spent_ > allowance + budget_ * searchesPerSlot) {
      throw LimitError("too many modules share one table of fields or children");
    }
  }

  const Graph& graph_;
  const Progress& progress_;
  Survey survey_;
  std::vector<uint8_t> marks_;
  /// By node: its scope, or 0 if it is no module.
  std::vector<uint32_t> scopeOf_;
  /// By scope: the scope and the search that mentioned it last.
  std::vector<std::pair<uint32_t, uint32_t>> lastMention_;
  std::unordered_set<const void*> classesMet_;
  std::vector<Field> fields_;
  std::vector<NodeId> queue_;
  uint32_t scope_ = 0;
  uint32_t search_ = 0;
  uint64_t met_ = 0;
  uint64_t spent_ = 0;
  uint64_t budget_ = 0;
};

}  // namespace

Survey surveyGraph(const Graph& graph, const Progress& progress) {
  return Surveyor(graph, progress).run();
}

}  // namespace wick
