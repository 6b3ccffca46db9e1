#include "engine/model/survey.h"

#include <algorithm>
#include <array>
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
      : graph_(graph),
        progress_(progress),
        survey_{.places = Places(graph.size())},
        marks_(graph.size()),
        scopeOf_(graph.size()),
        serialKey_(graph.string(serialClassField)) {}

  /// Modules are searched breadth first, and clones one by one after all others. A clone lies in
  /// one piece in memory, where a level of ten thousand clones is spread over all of it.
  Survey run() {
    survey_.scopes.emplace_back();
    survey_.fill(0, [&] {
      for (uint32_t root = 0; root < graph_.roots.size(); ++root) search({noNode, root}, {});
    });
    searchWaiting();
    for (size_t next = 0; next < clones_.size();) {
      waiting_.push_back(clones_[next++]);
      searchWaiting();
    }
    clearing_ = {};
    return std::move(survey_);
  }

private:
  struct Field {
    /// Children in the catalog's order, the other known fields likewise, then the unknown ones.
    size_t rank;
    Slot slot;
    NodeId node;
    FieldKind kind;
  };

  /// What a key means in a module of one class.
  struct Meaning {
    const ClassInfo* info = nullptr;
    Value key;
    size_t rank = 0;
    FieldKind kind = FieldKind::Unknown;
  };

  void searchWaiting() {
    constexpr size_t manyModules = 16384;
    for (size_t next = 0; next < waiting_.size();) {
      scope_ = waiting_[next++];
      if (++searched_ % 1024 == 0) progress_.report("Finding modules", met_, graph_.size());
      if (searched_ == manyModules) expectWholeGraph();
      const Survey::Scope scope = survey_.scopes[scope_];
      survey_.fill(scope_, [&] { searchModule(scope.node, *scope.info); });
    }
    waiting_.clear();
  }

  /// What is reserved takes no memory until it is used.
  void expectWholeGraph() {
    clearing_ = {survey_.places.expectDense(), marks_.expectDense(), scopeOf_.expectDense()};
    reserveLarge(lastMention_, graph_.size() / 4);
    reserveLarge(survey_.views, graph_.size());
    reserveLarge(survey_.scopes, graph_.size() / 4);
    reserveLarge(survey_.mentions, graph_.size() / 4);
  }

  const Meaning& meaningOf(const ClassInfo& info, Value key) {
    const size_t hash = key.hash() + std::bit_cast<size_t>(&info) / sizeof(ClassInfo) * 61;
    Meaning& meaning = meanings_[hash % meanings_.size()];
    if (meaning.info == &info && meaning.key == key) return meaning;
    const auto known = std::ranges::find_if(
        info.fields, [name = key.text()](const auto& field) { return field.first == name; });
    meaning = {&info, key, static_cast<size_t>(known - info.fields.begin()),
               known == info.fields.end() ? FieldKind::Unknown : known->second};
    return meaning;
  }

  void searchModule(NodeId module, const ClassInfo& info) {
    const NodeId table = graph_.fieldsOf(module);
    if (table != module) meet({module, 0}, table);
    listFields(table, info);
    auto next = fields_.begin();
    for (; next != fields_.end() && next->kind != FieldKind::Unknown; ++next) {
      search(next->slot, next->node, contextOf(next->kind));
    }
    if (info.routing == Routing::Graph) searchGraphNodes(module);
    for (; next != fields_.end(); ++next) search(next->slot, next->node, {});
    for (uint32_t extra = 1; table != module && extra < slotCount(graph_, module); ++extra) {
      search({module, extra}, {});
    }
  }

  void listFields(NodeId table, const ClassInfo& info) {
    fields_.clear();
    const auto& entries = graph_.table(table)->entries;
    spend(entries.size());
    for (uint32_t i = 0; i < entries.size(); ++i) {
      if (entries[i].key.isNode())
        fields_.push_back({info.fields.size(), {table, 2 * i}, entries[i].key.id(), {}});
      if (!entries[i].value.isNode()) continue;
      const Meaning& meaning = meaningOf(info, entries[i].key);
      fields_.push_back(
          {meaning.rank, Slot::ofEntry(table, i), entries[i].value.id(), meaning.kind});
    }
    std::ranges::sort(fields_, {},
                      [](const Field& field) { return field.rank << 32U | field.slot.index; });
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
  void search(Slot start, Context context) { search(start, valueAt(graph_, start).id(), context); }

  void search(Slot start, NodeId first, Context context) {
    ++search_;
    queue_.clear();
    visit(start, first, context);
    // Two containers may share one table of children, and both must list them.
    if (queue_.empty() && context.mention == Mention::Kind::Child && graph_.table(first) &&
        scopeOf_[first] == 0) {
      queue_.push_back(first);
    }
    for (size_t next = 0; next < queue_.size();) {
      const NodeId holder = queue_[next++];
      const uint32_t count = slotCount(graph_, holder);
      spend(count);
      if (const Table* table = graph_.table(holder)) {
        visitEntries(holder, *table, context);
        continue;
      }
      for (uint32_t index = 0; index < count; ++index)
        visit({holder, index}, valueAt(graph_, {holder, index}).id(), context);
    }
  }

  /// Users index by position, and Lua may write a list in any order.
  void visitEntries(NodeId holder, const Table& table, Context context) {
    order_.clear();
    for (uint32_t i = 0; i < table.entries.size(); ++i) {
      const Entry& entry = table.entries[i];
      if (entry.key.isNode() || entry.value.isNode())
        order_.emplace_back(entry.key.toInteger().value_or(INT64_MAX), i);
    }
    if (!std::ranges::is_sorted(order_)) std::ranges::sort(order_);
    for (const auto& [position, i] : order_) {
      visit({holder, 2 * i}, table.entries[i].key.id(), context);
      visit(Slot::ofEntry(holder, i), table.entries[i].value.id(), context);
    }
  }

  [[gnu::always_inline]] void visit(Slot slot, NodeId id, Context context) {
    if (id == noNode) return;
    const bool isNew = meet(slot, id);
    const NodeKind kind = graph_.kindOf(id);
    if (kind == NodeKind::Tensor || kind == NodeKind::Storage) {
      survey_.views.push_back({slot, context.role});
      return;
    }
    visitHolder(slot, id, context, isNew);
  }

  void visitHolder(Slot slot, NodeId id, Context context, bool isNew) {
    if (isNew) classify(id, context);
    if (scopeOf_[id] != 0) {
      addMention(scopeOf_[id], slot, context.mention);
    } else if (markSearched(id, context)) {
      queue_.push_back(id);
    }
  }

  void classify(NodeId id, Context context) {
    if (graph_.function(id)) survey_.functions.push_back(id);
    const ClassInfo* info = findClass(id);
    if (!info) return;
    scopeOf_[id] = survey_.scopes.size();
    (context.mention == Mention::Kind::Clone ? clones_ : waiting_).push_back(scopeOf_[id]);
    survey_.scopes.push_back({id, info});
  }

  /// Also notes its package.
  const ClassInfo* findClass(NodeId id) {
    const Table* table = graph_.table(id);
    if (table && std::ranges::count(table->entries, serialKey_, &Entry::key) == 0) return nullptr;
    const Object* object = graph_.object(id);
    Meaning* recent = object && object->fields != noNode
                          ? &classes_[object->className.hash() % classes_.size()]
                          : nullptr;
    if (recent && recent->info && recent->key == object->className) return recent->info;

    const ClassInfo* info = classOf(graph_, id);
    if (info && info->known) {
      if (classesMet_.insert(info).second) survey_.packages.insert(info->package);
      if (recent && namesOneClass(object->className.text())) *recent = {info, object->className};
    } else if (const std::string_view name = graph_.className(id); !name.empty()) {
      if (classesMet_.insert(name.data()).second) survey_.packages.insert(packageOf(graph_, id));
    }
    return info;
  }

  /// A class often keeps one child in several fields. Only the first field mentions it.
  void addMention(uint32_t target, Slot slot, Mention::Kind kind) {
    if (target == lastMention_.size()) lastMention_.emplace_back();
    auto& [scope, search] = lastMention_[target];
    if (scope_ != 0 && scope == scope_ && search != search_) return;
    lastMention_[target] = {scope_, search_};
    survey_.mentions.push_back({target, slot, kind, true});
  }

  bool meet(Slot slot, NodeId id) {
    if ((marks_[id] & metBit) != 0) return false;
    marks_[id] |= metBit;
    survey_.places.set(id, slot);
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
    spent_ += slots;
    if (spent_ > budget_) raiseBudget();
  }

  /// Each slot of the file adds to the budget, but only as many are counted as it takes.
  void raiseBudget() {
    constexpr uint64_t searchesPerSlot = 4;
    while (counted_ < graph_.size() && budget_ < spent_ + spent_ / 64)
      budget_ += searchesPerSlot * slotCount(graph_, counted_++);
    if (spent_ > budget_)
      throw LimitError("too many modules share one table of fields or children");
  }

  const Graph& graph_;
  const Progress& progress_;
  Survey survey_;
  SparseArray<uint8_t> marks_;
  /// By node: its scope, or 0 if it is no module.
  SparseArray<uint32_t> scopeOf_;
  Value serialKey_;
  /// The scopes that are still to be searched.
  std::vector<uint32_t> waiting_;
  std::vector<uint32_t> clones_;
  // Recent answers of the catalog, by a hash of the question.
  std::array<Meaning, 1024> meanings_{};
  std::array<Meaning, 256> classes_{};
  /// Of the table that is being visited: each entry's position as a key, and its place.
  std::vector<std::pair<int64_t, uint32_t>> order_;
  /// By scope: the scope and the search that mentioned it last.
  std::vector<std::pair<uint32_t, uint32_t>> lastMention_{1};
  std::unordered_set<const void*> classesMet_;
  std::vector<Field> fields_;
  std::vector<NodeId> queue_;
  uint32_t scope_ = 0;
  uint32_t search_ = 0;
  uint64_t met_ = 0;
  uint64_t searched_ = 0;
  uint64_t spent_ = 0;
  uint64_t budget_ = 1 << 20;
  NodeId counted_ = 0;
  std::array<std::jthread, 3> clearing_;
};

}  // namespace

Survey surveyGraph(const Graph& graph, const Progress& progress) {
  return Surveyor(graph, progress).run();
}

}  // namespace wick
