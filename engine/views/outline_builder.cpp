#include <algorithm>
#include <unordered_map>
#include <utility>

#include "engine/graph/node_map.h"
#include "engine/views/names.h"
#include "engine/views/outline.h"
#include "engine/views/outline_bonds.h"

namespace wick {
namespace {

/// Fewer tensors or modules than this under one field get a row each, beside the other fields.
constexpr size_t leastInTable = 4;
/// What lies deeper under a field is listed beside it.
constexpr int mostSteps = 16;
constexpr size_t rowsPerReport = 16384;

/// Names the field of a view in every snapshot. Its slot will not do, for removing a field shifts
/// the slots after it.
using FieldKey = std::tuple<NodeId, std::string_view, int64_t>;

FieldKey fieldOf(const Inventory& inventory, const View& view) {
  // The edits of a PyTorch file keep every tensor's node, though they may change its key.
  if (inventory.graph().isPython()) return {view.node, {}, 0};
  const Value key = keyOf(inventory.graph(), view.slot);
  if (key.isString()) return {view.slot.holder, key.text(), 0};
  return {view.slot.holder, {}, key.toInteger().value_or(INT64_MIN + view.slot.index)};
}

/// The views that `in` has for a module of `from`.
std::span<const View> viewsOfSame(const Inventory& from, ModuleIndex module, const Inventory& in) {
  if (module == noModule) return in.viewsIn(noModule);
  const ModuleIndex same = in.moduleAt(from.modules()[module].node);
  return same == noModule ? std::span<const View>() : in.viewsIn(same);
}

uint64_t storageBytes(const Graph& graph, const View& view) {
  return view.storage == noNode ? 0 : graph.storage(view.storage)->bytes();
}

}  // namespace

class OutlineBuilder {
public:
  OutlineBuilder(Outline& outline, const Progress& progress)
      : out_(outline), inventory_(outline.inventory_), progress_(progress) {}

  void build(const Outline* original, const OutlineOptions& options) {
    if (countInClones() > options.mostInClones) unfolded_ = &options.unfolded;
    listRows(options.grouping == Grouping::Module ? contentsOf(noModule)
                                                  : listCategories(options.grouping));
    markAliases();
    out_.bonds_ = bindRows(out_, out_.rows_, progress_);
    weighViews(true);
    sumUp();
    if (original) compareWith(*original);
  }

  void buildBriefly() {
    const std::set<NodeId> none;
    unfolded_ = &none;
    listRows(contentsOf(noModule));
    weighViews(false);
    sumUp();
  }

private:
  using Rows = std::vector<Row>;

  size_t countInClones() const {
    size_t count = 0;
    for (ModuleIndex index = 0; index < inventory_.modules().size();) {
      const Module& module = inventory_.modules()[index];
      if (module.inClone) count += module.end - index + inventory_.viewsUnder(index).size();
      index = module.inClone ? module.end : index + 1;
    }
    return count;
  }

  void listRows(Rows top) {
    out_.moduleRows_.assign(inventory_.modules().size(), noRow);
    out_.viewRows_.assign(inventory_.views().size(), noRow);
    push(std::move(top), noRow);
    while (!pending_.empty()) {
      const auto index = static_cast<RowIndex>(out_.rows_.size());
      if (index % rowsPerReport == 0)
        progress_.report("Listing", index, out_.moduleRows_.size() + out_.viewRows_.size());
      Row row = pending_.back();
      pending_.pop_back();
      row.end = index + 1;
      out_.rows_.push_back(row);
      if (row.kind == Row::Kind::View) out_.viewRows_[row.subject] = index;
      if (row.kind == Row::Kind::Module) listModule(index);
      if (row.isGroup()) {
        out_.groupRows_.emplace(out_.groups_[row.subject].key, index);
        push(std::move(members_[row.subject]), index);
      }
    }
  }

  void listModule(RowIndex index) {
    Row& row = out_.rows_[index];
    const Module& module = inventory_.modules()[row.subject];
    row.isFolded = unfolded_ && module.inClone && !inventory_.modules()[module.parent].inClone &&
                   !unfolded_->contains(module.node);
    if (row.isFolded) {
      const std::span<const View> views = inventory_.viewsUnder(row.subject);
      std::fill_n(out_.moduleRows_.begin() + row.subject, module.end - row.subject, index);
      std::fill_n(out_.viewRows_.begin() + (views.data() - inventory_.views().data()), views.size(),
                  index);
      return;
    }
    out_.moduleRows_[row.subject] = index;
    noteNames(module);
    push(contentsOf(row.subject), index);
  }

  Rows listCategories(Grouping grouping) {
    out_.categories_ = std::make_unique<const Category>(
        categorise(inventory_, out_.accounting_, grouping, progress_));
    return contentsOf(*out_.categories_, "");
  }

  /// `names` are those that lead to the category.
  Rows contentsOf(const Category& category, const std::string& names) {
    Rows rows;
    for (const Category& part : category.parts) {
      const std::string inner = names + '\n' + part.name;
      const uint64_t hash = std::hash<std::string>()(inner);
      const RowKey key{Row::Kind::Category, static_cast<NodeId>(hash),
                       static_cast<uint32_t>(hash >> 32U)};
      Row& row = rows.emplace_back(makeGroup(key, {}, contentsOf(part, inner)));
      Outline::Group& group = out_.groups_[row.subject];
      group.category = &part;
      if (group.children > 0) continue;
      group.bytes = part.bytes;
      row.viewed = row.keptAlive = part.bytes.total();
    }
    for (const ViewIndex view : category.views)
      rows.push_back(
          {.kind = Row::Kind::View, .subject = view, .slot = inventory_.views()[view].slot});
    return rows;
  }

  void markAliases() {
    for (Row& row : out_.rows_) {
      if (row.kind == Row::Kind::View && isAlias(inventory_, out_.accounting_, row.subject))
        row.sharing = BondKind::Alias;
    }
  }

  void noteNames(const Module& module) {
    if (module.inClone || module.info->routing != Routing::Graph) return;
    const Graph& graph = inventory_.graph();
    for (const NodeId data : graphNodeData(graph, module.node)) {
      std::string name = annotatedName(graph, data);
      if (!name.empty()) out_.names_.emplace(graph.field(data, "module").id(), std::move(name));
    }
  }

  void push(Rows rows, RowIndex parent) {
    if (rows.size() > Outline::mostChildren) rows = paginate(rows, parent);
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
      pending_.emplace_back(*row).parent = parent;
    }
  }

  Rows paginate(const Rows& rows, RowIndex parent) {
    const Slot slot = parent == noRow ? Slot() : out_.rows_[parent].slot;
    const bool isCategory = parent != noRow && out_.rows_[parent].kind == Row::Kind::Category;
    const NodeId node =
        isCategory ? out_.keyOf(parent).node : valueAt(inventory_.graph(), slot).id();
    Rows pages;
    for (size_t first = 0; first < rows.size(); first += Outline::pageSize) {
      const size_t end = std::min(first + Outline::pageSize, rows.size());
      pages.push_back(makeGroup({Row::Kind::Page, node, static_cast<uint32_t>(first)}, slot,
                                Rows(rows.begin() + first, rows.begin() + end)));
    }
    return pages;
  }

  Row makeGroup(RowKey key, Slot slot, Rows members) {
    Outline::Group group{.key = key, .children = static_cast<uint32_t>(members.size())};
    for (const Row& member : members) {
      if (member.isGroup()) {
        group.modules += out_.groups_[member.subject].modules;
        group.tensors += out_.groups_[member.subject].tensors;
      } else {
        ++(member.kind == Row::Kind::View ? group.tensors : group.modules);
      }
    }
    out_.groups_.push_back(group);
    members_.push_back(std::move(members));
    return {.kind = key.kind, .subject = static_cast<uint32_t>(members_.size() - 1), .slot = slot};
  }

  /// A module's own tensors, its children, the other modules that it holds, and its clones. The
  /// file has its modules before its tensors.
  Rows contentsOf(ModuleIndex module) {
    Rows views;
    for (const View& view : inventory_.viewsIn(module)) {
      views.push_back(
          {.kind = Row::Kind::View, .subject = inventory_.indexOf(view), .slot = view.slot});
    }
    Rows children;
    Rows references;
    Rows clones;
    for (const Mention& mention : inventory_.mentionsIn(module)) {
      const Row row{.kind = mention.isLink ? Row::Kind::Link : Row::Kind::Module,
                    .subject = mention.module,
                    .slot = mention.slot};
      if (mention.kind == Mention::Kind::Child) children.push_back(row);
      if (mention.kind == Mention::Kind::Reference) references.push_back(row);
      // The first in a list of clones is the original, which says nothing new.
      if (mention.kind == Mention::Kind::Clone && !mention.isLink) clones.push_back(row);
    }
    const auto append = [](Rows& rows, const Rows& more) {
      rows.insert(rows.end(), more.begin(), more.end());
    };
    const Graph& graph = inventory_.graph();
    if (module == noModule) {
      append(references, views);
      if (references.empty()) return {};
      return gather(std::move(references),
                    graph.roots.size() == 1 ? holderIn(graph.roots[0].id()) : noNode);
    }
    const NodeId node = inventory_.modules()[module].node;
    Rows rows = gather(std::move(views), holderIn(node));
    append(rows, children);
    append(rows, gather(std::move(references), holderIn(node)));
    if (!clones.empty()) {
      const Slot field = slotIn(holderIn(node), clones[0].slot).value_or(clones[0].slot);
      rows.push_back(makeGroup({Row::Kind::Clones, node}, field, std::move(clones)));
    }
    return rows;
  }

  /// The node whose slots hold the contents of `node`.
  NodeId holderIn(NodeId node) const {
    const NodeId fields = inventory_.graph().fieldsOf(node);
    return fields == noNode ? node : fields;
  }

  /// The slot of `holder` on the way to `slot`.
  std::optional<Slot> slotIn(NodeId holder, Slot slot) const {
    for (int step = 0; slot.holder != holder; ++step) {
      if (step == mostSteps || slot.holder == noNode) return {};
      slot = inventory_.placeOf(slot.holder);
    }
    return slot;
  }

  /// Puts the rows under each well-filled field of `holder` into a table, where the first was.
  Rows gather(Rows rows, NodeId holder) {
    const auto fieldOfRow = [&](const Row& row) {
      // A pickled module's dict of parameters is no field that a user would name.
      const Table* table = inventory_.graph().table(row.slot.holder);
      const bool isOwn =
          row.slot.holder == holder || (table && table->kind == Table::Kind::Members);
      return isOwn ? std::nullopt : slotIn(holder, row.slot);
    };
    if (rows.size() < leastInTable) return rows;
    std::unordered_map<uint32_t, Rows> byField;
    for (const Row& row : rows) {
      if (const auto field = fieldOfRow(row)) byField[field->index].push_back(row);
    }
    if (byField.empty()) return rows;
    Rows result;
    for (const Row& row : rows) {
      const auto field = fieldOfRow(row);
      Rows* members = field ? &byField[field->index] : nullptr;
      if (members && members->size() >= leastInTable) {
        const NodeId node = valueAt(inventory_.graph(), *field).id();
        Rows inner = gather(std::exchange(*members, {}), holderIn(node));
        result.push_back(inner.size() == 1
                             ? inner[0]
                             : makeGroup({Row::Kind::Table, node}, *field, std::move(inner)));
      } else if (!members || !members->empty()) {
        result.push_back(row);
      }
    }
    return result;
  }

  /// Each view adds its storage to its row, and takes it off again where the path to the top meets
  /// that of the storage's previous view. Sums over subtrees then count a storage once.
  void weighViews(bool withFolded) {
    const Graph& graph = inventory_.graph();
    Rows& rows = out_.rows_;
    out_.vacant_.resize(rows.size());
    NodeMap previousRows(graph.size());
    std::vector<RowIndex> ancestors;
    const auto keepAlive = [&](const View& view) {
      const uint64_t bytes = storageBytes(graph, view);
      if (bytes == 0) return;
      rows[ancestors.back()].keptAlive += bytes;
      const RowIndex previous = previousRows[view.storage];
      previousRows.set(view.storage, ancestors.back());
      if (previous == noRow || previous < ancestors.front()) return;
      rows[std::upper_bound(ancestors.begin(), ancestors.end(), previous)[-1]].keptAlive -= bytes;
    };
    for (RowIndex index = 0; index < rows.size(); ++index) {
      Row& row = rows[index];
      while (!ancestors.empty() && ancestors.back() != row.parent) ancestors.pop_back();
      ancestors.push_back(index);
      if (row.kind == Row::Kind::View) {
        const View& view = inventory_.views()[row.subject];
        row.viewed = viewedBytes(graph, view);
        out_.vacant_[index] = storageBytes(graph, view) == 0;
        keepAlive(view);
      } else if (row.isFolded && withFolded) {
        row.viewed = out_.accounting_.viewedBy(row.subject);
        std::ranges::for_each(inventory_.viewsUnder(row.subject), keepAlive);
      }
    }
  }

  void sumUp() {
    Rows& rows = out_.rows_;
    for (auto index = static_cast<RowIndex>(rows.size()); index-- > 0;) {
      const Row& row = rows[index];
      if (row.parent == noRow) continue;
      Row& parent = rows[row.parent];
      parent.end = std::max(parent.end, row.end);
      parent.sharing = std::max(parent.sharing, row.sharing);
      parent.keptAlive += row.keptAlive;
      // Expanded views can claim exabytes each.
      parent.viewed += std::min(row.viewed, UINT64_MAX - parent.viewed);
      if (parent.isGroup()) out_.groups_[parent.subject].bytes += out_.bytes(index);
    }
  }

  void compareWith(const Outline& original) {
    out_.before_.resize(out_.rows_.size());
    for (RowIndex index = 0; index < out_.rows_.size(); ++index) {
      const Row& row = out_.rows_[index];
      if (row.kind == Row::Kind::Module) {
        const ModuleIndex same = original.inventory_.moduleAt(out_.keyOf(index).node);
        if (same != noModule) out_.before_[index] = original.accounting_.ofModule(same).total();
      } else if (row.isGroup()) {
        const RowIndex same = original.find(out_.keyOf(index));
        if (same != noRow) out_.before_[index] = original.bytes(same).total();
      }
    }
    compareViews(original, noModule);
    for (ModuleIndex module = 0; module < inventory_.modules().size(); ++module) {
      if (module % rowsPerReport == 0) progress_.throwIfCancelled();
      compareViews(original, module);
    }
  }

  void compareViews(const Outline& original, ModuleIndex module) {
    const Inventory& earlier = original.inventory_;
    const auto isListed = [&](const View& view) {
      const RowIndex row = out_.rowOfView(inventory_.indexOf(view));
      return row != noRow && !out_.rows_[row].isFolded;
    };
    if (std::ranges::none_of(inventory_.viewsIn(module), isListed)) return;
    fields_.clear();
    for (const View& view : viewsOfSame(inventory_, module, earlier))
      fields_.emplace_back(fieldOf(earlier, view), earlier.indexOf(view));
    std::sort(fields_.begin(), fields_.end());
    for (const View& view : inventory_.viewsIn(module)) {
      const FieldKey field = fieldOf(inventory_, view);
      const auto same = std::lower_bound(fields_.begin(), fields_.end(), std::pair(field, 0U));
      if (!isListed(view) || same == fields_.end() || same->first != field) continue;
      const RowIndex row = out_.rowOfView(inventory_.indexOf(view));
      out_.before_[row] = original.accounting_.ofView(same->second).total();
      // An alias that has been emptied is of no more interest than it was before.
      if (storageBytes(earlier.graph(), earlier.views()[same->second]) > 0 &&
          !isAlias(earlier, original.accounting_, same->second))
        out_.vacant_[row] = false;
    }
  }

  Outline& out_;
  const Inventory& inventory_;
  const Progress& progress_;
  /// Null unless clones are folded.
  const std::set<NodeId>* unfolded_ = nullptr;
  /// The rows still to be listed, the next one last.
  Rows pending_;
  /// Of each group, until it is listed.
  std::vector<Rows> members_;
  std::vector<std::pair<FieldKey, ViewIndex>> fields_;
};

Outline::Outline(const Inventory& inventory, const Accounting& accounting, const Outline* original,
                 const OutlineOptions& options, const Progress& progress)
    : inventory_(inventory), accounting_(accounting) {
  OutlineBuilder(*this, progress).build(original, options);
}

Outline::Outline(const Inventory& inventory, const Accounting& accounting, Brief /*brief*/,
                 const Progress& progress)
    : inventory_(inventory), accounting_(accounting) {
  OutlineBuilder(*this, progress).buildBriefly();
}

std::optional<ViewIndex> counterpartOf(const Inventory& from, ViewIndex view, const Inventory& in) {
  const FieldKey field = fieldOf(from, from.views()[view]);
  for (const View& other : viewsOfSame(from, from.views()[view].module, in)) {
    if ((in.graph().isPython() || other.slot.holder == std::get<0>(field)) &&
        fieldOf(in, other) == field) {
      return in.indexOf(other);
    }
  }
  return {};
}

}  // namespace wick
