// What two files hold outside all modules.

#include <fmt/format.h>

#include <algorithm>

#include "engine/graph/path.h"
#include "engine/verify/compare/walk.h"

namespace wick {

void Walk::addModels(ModuleIndex ours, ModuleIndex theirs) {
  c_.roots.push_back(pairModules(ours, theirs));
  markAround(c_.before.modules()[ours].node);
}

void Walk::markAround(NodeId node) {
  for (Slot slot = c_.before.placeOf(node); slot.holder != noNode;
       slot = c_.before.placeOf(slot.holder)) {
    if (ours_.table(slot.holder) && !isAroundWhatRemains_.emplace(slot.holder, true).second) return;
  }
}

void Walk::addRoots() {
  const Place top{.isTop = true};
  std::vector<bool> isKept(ours_.roots.size());
  for (uint32_t index = 0; index < theirs_.roots.size(); ++index) {
    const NodeId origin = c_.isEdit ? c_.originOf(theirs_.roots[index].id()) : noNode;
    const bool hasMoved =
        origin < ours_.size() && (index >= ours_.roots.size() || ours_.roots[index].id() != origin);
    if (c_.isEdit && (hasMoved || theirs_.roots.size() != ours_.roots.size())) {
      // An edit has made a part of the file its root, or has dropped one of several roots.
      const auto same = std::ranges::find_if(ours_.roots, [&](const Value& root) {
        return !isKept[&root - ours_.roots.data()] &&
               (origin == noNode ? !root.isNode() && isSameScalar(root, theirs_.roots[index])
                                 : root.id() == origin);
      });
      if (same != ours_.roots.end()) isKept[same - ours_.roots.begin()] = true;
      if (hasMoved && same == ours_.roots.end()) {
        extracted_ = origin;
        markAround(origin);
      }
      // A model has been paired already.
      if (origin < ours_.size() && c_.before.moduleAt(origin) == noModule)
        steps_.push_back({c_.before.placeOf(origin), Slot{noNode, index}});
      continue;
    }
    Step step{.theirs = Slot{noNode, index}, .place = top};
    if (index < ours_.roots.size()) {
      step.ours = Slot{noNode, index};
      isKept[index] = true;
    }
    steps_.push_back(step);
  }
  for (uint32_t index = 0; index < isKept.size(); ++index) {
    const bool isTakenApart = c_.isEdit &&
                              c_.before.moduleAt(ours_.roots[index].id()) != noModule &&
                              ours_.roots.size() == 1;
    if (!isKept[index] && !isTakenApart) steps_.push_back({Slot{noNode, index}, {}, top});
  }
}

/// Dropping a module from a list moves those after it, so after edits these go by what they were.
void Walk::compareBeside(PairedEntries& entries, const Place& place) {
  if (!c_.wasAskedFor(EditKind::Drop)) return;
  std::unordered_multimap<NodeId, EntryPair*> listed;
  for (EntryPair& entry : entries.plain) {
    if (entry.key.isNumber() && entry.ours) listed.emplace(valueAt(ours_, entry.ours).id(), &entry);
  }
  for (EntryPair& entry : entries.plain) {
    const NodeId is = valueAt(theirs_, entry.theirs).id();
    if (!entry.key.isNumber() || is == noNode || c_.originOf(is) == valueAt(ours_, entry.ours).id())
      continue;
    const auto moved = listed.extract(c_.originOf(is));
    if (!moved || !moved.mapped()->ours) continue;
    steps_.push_back(
        {std::exchange(moved.mapped()->ours, {}), std::exchange(entry.theirs, {}), place});
  }
}

/// Whether an edit named this very slot.
bool Walk::wasDropped(const Step& step) const {
  if (!c_.isEdit || !step.ours || step.theirs) return false;
  const std::string path = c_.before.pathOf(*step.ours);
  return std::ranges::any_of(c_.options.edits, [&](const Edit& edit) {
    if (edit.kind != EditKind::Drop || !edit.path) return false;
    try {
      return *edit.path == path || resolvePath(ours_, *edit.path) == *step.ours;
    } catch (const RequestError&) {
      return false;  // It was a path in a later state of the file.
    }
  });
}

void Walk::reportBeside(const Step& step) {
  const Value was = valueAt(ours_, step.ours);
  const Value is = valueAt(theirs_, step.theirs);
  const auto isPaired = [&](auto side, ModuleIndex module) {
    return module != noModule && std::ranges::any_of(c_.roots, [&](size_t root) {
             return c_.pairs[root].*side == module;
           });
  };
  const bool wasModel = isPaired(&ModulePair::before, c_.before.moduleAt(was.id()));
  const bool isModel = isPaired(&ModulePair::after, c_.after.moduleAt(is.id()));
  if (wasModel || isModel) {
    // The model has moved, and has been paired already. What is in its old place stands alone.
    if (!wasModel && !was.isNil()) reportBeside({step.ours, {}, step.place});
    if (!isModel && !is.isNil()) reportBeside({{}, step.theirs, step.place});
    return;
  }
  if (is.isNil() && was.isNode() && was.id() == extracted_) return;
  if (is.isNil() && isAroundWhatRemains_.contains(was.id())) {
    // Name what is gone from around it.
    if (!std::exchange(isAroundWhatRemains_[was.id()], false)) return;
    return compareTables(was.id(), noNode, {.isTop = true});
  }

  const std::string path = step.ours ? c_.before.pathOf(*step.ours) : c_.after.pathOf(*step.theirs);
  const std::string message = is.isNil()    ? "only the first file has this"
                              : was.isNil() ? "only the second file has this"
                                            : fmt::format("{} became {}", describeValue(ours_, was),
                                                          describeValue(theirs_, is));
  const bool isPlain = !was.isNode() && !is.isNode();
  const bool isAsked = is.isNil() && (wasDropped(step) || c_.wasAskedFor(EditKind::Extract));
  // Without a model, the other values are all there is to verify.
  const bool isLenient = !c_.options.strict && (c_.isEdit || !c_.before.models().empty());
  // A vocabulary or a table of options that lacks an entry is no longer the same.
  const bool standsAlone = step.place.isTop || !isPlain;
  if (is.isNil() && ((isLenient && standsAlone) || (isAsked && !c_.options.strict))) {
    c_.explain(Rule::Dropped, *step.ours);
    c_.result.dropped.push_back(displayPath(path));
  } else if (isLenient && !c_.isEdit && (was.isNil() ? standsAlone : isPlain && step.place.isTop)) {
    c_.explain(was.isNil() ? Rule::Added : Rule::TopValue, step.ours.value_or(Slot()));
    if (noted_++ == 0) firstNoted_ = fmt::format("{}: {}", displayPath(path), message);
  } else {
    differ(Difference::Kind::Data, step, message);
    contrast(step);
  }
}

}  // namespace wick
