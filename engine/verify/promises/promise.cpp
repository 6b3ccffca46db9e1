#include "engine/verify/promises/promise.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/catalog/stock.h"
#include "engine/edits/scope.h"
#include "engine/edits/table.h"
#include "engine/findings/breaches/breaches.h"
#include "engine/graph/path.h"

namespace wick {
namespace {

struct PromiseRow {
  EditKind kind;
  void (*check)(Promise&);
  std::string_view text;
};

constexpr PromiseRow rows[]{
    {EditKind::Evaluate, checkMode, "every module is as evaluate() would leave it"},
    {EditKind::Training, checkMode, "every module is as training() would leave it"},
    {EditKind::Set, checkSet, "the field has that value, in every clone too"},
    {EditKind::CutAfter, checkCut, "the model gives the original's activation at that module"},
    {EditKind::Remove, checkRemove,
     "the model gives what the original would if that module handed its input on"},
    {EditKind::RemoveDropout, checkRemoveDropout,
     "the model gives the original's output in evaluation"},
    {EditKind::FoldBatchNorm, checkFold, "the model gives the original's output in evaluation"},
};

bool isSameNode(const Graph& was, const Graph& is, NodeId id) {
  if (was.kindOf(id) != is.kindOf(id)) return false;
  if (const Tensor* a = was.tensor(id)) {
    const Tensor& b = *is.tensor(id);
    return std::tie(a->type, a->version, a->storage, a->offset, a->size, a->stride) ==
           std::tie(b.type, b.version, b.storage, b.offset, b.size, b.stride);
  }
  if (const Storage* a = was.storage(id)) {
    const Storage& b = *is.storage(id);
    return a->type == b.type && a->count == b.count && a->data == b.data;
  }
  if (const Function* a = was.function(id))
    return a->bytecode == is.function(id)->bytecode && a->upvalues == is.function(id)->upvalues;
  const Object* a = was.object(id);
  return !a || (a->body == is.object(id)->body && a->fields == is.object(id)->fields &&
                a->extra == is.object(id)->extra);
}

/// An edit may stop a module from working in place. Its runs show that nothing relied on that.
void allowLeavingPlace(Promise& p) {
  for (const Module& module : p.c.before.modules()) {
    if (p.was.field(module.node, "inplace").isTrue() &&
        p.is.field(module.node, "inplace") == Value::boolean(false))
      p.allow(module.node, {"inplace", "output", "gradInput"});
  }
}

}  // namespace

Promise::Promise(Comparison& comparison, const Intent& checked)
    : c(comparison),
      intent(checked),
      was(c.before.graph()),
      is(c.after.graph()),
      seating(c.before),
      clones(c.before) {}

bool Promise::isNeutralized(ModuleIndex module) const {
  const ClassInfo* now = classOf(is, moduleBefore(module).node);
  return now && now != moduleBefore(module).info && now->routing == Routing::Identity;
}

std::vector<bool> Promise::markScope() const {
  const Aim& aim = intent.aims.front();
  std::vector<bool> isCovered(c.before.modules().size(), !aim.edit.path);
  if (!aim.edit.path) return isCovered;
  const Scope scope(c.before, aim.value);
  for (ModuleIndex index = 0; index < isCovered.size(); ++index) {
    if (isCovered[index] || !scope.holds(moduleBefore(index).node)) continue;
    for (const ModuleIndex copy : clones.withCopiesOfModule(index)) isCovered[copy] = true;
  }
  return isCovered;
}

void Promise::allow(NodeId node, std::initializer_list<std::string_view> fields) {
  for (const std::string_view field : fields) allow(node, was.string(field));
}

void Promise::allow(NodeId node, Value key) {
  allowed_[was.fieldsOf(node)].push_back(key);
}

void Promise::allowNewClass(ModuleIndex module) {
  const NodeId node = moduleBefore(module).node;
  reclassed_.insert(node);
  allow(node, {"output", "gradInput", "dpnn_typename"});
  for (const Entry& entry : was.table(was.fieldsOf(node))->entries) {
    if (isOwnField(*moduleBefore(module).info, entry.key.text()) &&
        is.field(node, entry.key.text()).isNil())
      allow(node, entry.key);
  }
}

void Promise::fail(ModuleIndex module, const std::string& message) {
  c.differ(Difference::Kind::Structure, module, message);
}

void Promise::checkTable(NodeId id) {
  const auto isSame = [](const Entry& a, const Entry& b) {
    return a.key == b.key && a.value == b.value;
  };
  const Table& ours = *was.table(id);
  const Table& theirs = *is.table(id);
  if (std::ranges::equal(ours.entries, theirs.entries, isSame)) return;
  const std::vector<Value>& allowed = allowed_[id];
  const auto check = [&](Value key) {
    const Value from = ours.get(key);
    const Value to = theirs.get(key);
    if (from == to) return;
    if (std::ranges::count(allowed, key) > 0)
      return c.explain(Rule::Intended, c.before.placeOf(id));
    c.differ(Difference::Kind::Setting, noModule,
             joinPath(c.before.pathOf(id), key.isNode() ? "" : stepFor(key)),
             fmt::format("{} became {}, which the edit was not to do", describeValue(was, from),
                         describeValue(is, to)));
  };
  for (const Entry& entry : ours.entries) check(entry.key);
  for (const Entry& entry : theirs.entries) {
    if (ours.get(entry.key).isNil()) check(entry.key);
  }
}

void Promise::checkRest() {
  if (was.roots != is.roots)
    fail(noModule, "the file holds another value, which the edit was not to do");
  std::vector<bool> wasHeld(was.size());
  for (const NodeId id : reachable(was)) wasHeld[id] = true;
  for (const NodeId id : reachable(is)) {
    if (id >= was.size() || !wasHeld[id]) continue;
    const Object* object = was.object(id);
    const bool keepsClass =
        was.className(id) == is.className(id) &&
        (!object || !is.object(id) || object->version == is.object(id)->version);
    if (!isSameNode(was, is, id) || !(keepsClass || reclassed_.contains(id))) {
      c.differ(Difference::Kind::Data, c.before.moduleAt(id), c.before.pathOf(id),
               fmt::format("this {} has changed, which the edit was not to do",
                           describeValue(was, Value::node(id))));
    } else if (was.table(id)) {
      checkTable(id);
    }
  }
  for (const Breach& breach : findNewBreaches(c.before, c.after, c.progress)) {
    if (breach.mayBeMeant) continue;
    c.differ(Difference::Kind::Structure, noModule,
             c.after.pathOf(c.after.modules()[breach.module].node),
             "only after the edit, it " + breach.message);
  }
}

Verification checkPromise(const Inventory& before, const Inventory& after, const Intent& intent,
                          const VerifyOptions& options, const Progress& progress) {
  Comparison c{before, after, progress, options, true};
  Promise promise(c, intent);
  const PromiseRow& row = *std::ranges::find(rows, intent.kind(), &PromiseRow::kind);
  progress.report("Checking what was promised", 0, 0);
  if (intent.kind() > EditKind::Set) allowLeavingPlace(promise);
  row.check(promise);
  promise.checkRest();

  using enum Intention::Outcome;
  for (const Aim& aim : intent.aims) {
    c.result.intended.push_back({.edit = std::string(rowOf(aim.edit).name),
                                 .title = titleOf(aim.edit),
                                 .path = aim.edit.path.value_or(""),
                                 .promise = std::string(row.text),
                                 .outcome = !c.result.differences.empty() ? Broken
                                            : c.result.notRun.empty()     ? Kept
                                                                          : Unproven,
                                 .error = promise.error,
                                 .restructures = intent.kind() >= EditKind::Set});
  }
  return std::move(c.result);
}

}  // namespace wick
