// Which module of one file stands for which of the other.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engine/catalog/cudnn_rnn.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/model/dataflow/composition.h"
#include "engine/verify/compare/alignment.h"
#include "engine/verify/compare/walk.h"

namespace wick {
namespace {

using Kind = Difference::Kind;
using TensorsByName = std::map<std::string, std::vector<ViewIndex>>;

std::string_view classNameOf(const Inventory& inventory, ModuleIndex module) {
  return inventory.graph().className(inventory.modules()[module].node);
}

int versionOf(const Inventory& inventory, ModuleIndex module) {
  const Object* object = inventory.graph().object(inventory.modules()[module].node);
  return object ? std::max(object->version, 1) : 1;
}

int64_t countOf(const Inventory& inventory, ViewIndex view) {
  return inventory.graph().tensor(inventory.views()[view].node)->count();
}

int64_t totalOf(const Inventory& inventory, const std::vector<ViewIndex>& views) {
  int64_t total = 0;
  for (const ViewIndex view : views) total = checkedAdd(total, countOf(inventory, view));
  return total;
}

/// The tensors under a module that are neither scratch nor gradients, in the order of the tree.
/// With `packs`, they have the names and the order that one of cudnn's recurrent networks gives
/// them.
TensorsByName tensorsUnder(const Inventory& inventory, ModuleIndex top, bool packs) {
  TensorsByName tensors;
  for (const View& view : inventory.viewsUnder(top)) {
    const Tensor* tensor = inventory.graph().tensor(view.node);
    const Module& module = inventory.modules()[view.module];
    if (!tensor || tensor->isEmpty() || module.inClone || view.role == Role::Buffer ||
        view.role == Role::Gradient)
      continue;
    const std::string name = inventory.pathWithin(view.module, view.slot);
    if (std::ranges::count(module.info->contract.derived, name) == 0)
      tensors[name].push_back(inventory.indexOf(view));
  }
  if (!packs) return tensors;
  const auto append = [&](const std::string& from, const std::string& to) {
    if (const auto moved = tensors.extract(from))
      std::ranges::copy(moved.mapped(), std::back_inserter(tensors[to]));
  };
  append("bias", "weight");
  for (const auto& [field, name] : cudnnRnnStates) {
    if (!startsFrom(inventory.graph(), inventory.modules()[top].node, field))
      tensors.erase(std::string(field));
    append(std::string(name), std::string(field));
  }
  return tensors;
}

/// Whether each parameter under a clone is the very view that its original has.
bool sharesParameters(const Inventory& inventory, ModuleIndex original, ModuleIndex clone) {
  const auto placesUnder = [&](ModuleIndex top) {
    std::vector<std::tuple<NodeId, int64_t, Shape>> places;
    for (const View& view : inventory.viewsUnder(top)) {
      const Tensor* tensor = inventory.graph().tensor(view.node);
      if (view.role == Role::Parameter && tensor)
        places.emplace_back(view.storage, tensor->offset, tensor->stride);
    }
    std::ranges::sort(places);
    places.erase(std::unique(places.begin(), places.end()), places.end());
    return places;
  };
  // Part of the original may have its place elsewhere in the tree, under its parent.
  const ModuleIndex parent = inventory.modules()[original].parent;
  const auto theirs = placesUnder(clone);
  if (std::ranges::includes(placesUnder(original), theirs)) return true;
  return parent != noModule && std::ranges::all_of(theirs, [&](const auto& place) {
           return std::ranges::any_of(inventory.viewsOf(std::get<0>(place)), [&](ViewIndex index) {
             const View& view = inventory.views()[index];
             return view.role == Role::Parameter && !inventory.modules()[view.module].inClone &&
                    (view.module < clone || view.module >= inventory.modules()[clone].end);
           });
         });
}

}  // namespace

size_t Walk::pairModules(ModuleIndex a, ModuleIndex b) {
  const auto [place, isNew] = pairs_.try_emplace(uint64_t{a} << 32U | b, c_.pairs.size());
  if (isNew) {
    if (c_.pairs.size() > 1000 + 16 * (c_.before.modules().size() + c_.after.modules().size())) {
      throw LimitError("the two files share modules in too many different ways to be compared");
    }
    c_.pairs.push_back({a, b});
    pendingPairs_.push_back(place->second);
  }
  return place->second;
}

void Walk::addChild(size_t pair, ModuleIndex a, ModuleIndex b) {
  const size_t child = pairModules(a, b);
  if (!c_.before.modules()[a].inClone) c_.pairs[pair].children.push_back(child);
}

void Walk::comparePair(size_t pair) {
  const ModuleIndex a = c_.pairs[pair].before;
  const ModuleIndex b = c_.pairs[pair].after;
  const Module& ours = c_.before.modules()[a];
  const Module& theirs = c_.after.modules()[b];
  const bool isSameClass = classNameOf(c_.before, a) == classNameOf(c_.after, b) &&
                           versionOf(c_.before, a) == versionOf(c_.after, b);
  if (!isSameClass) c_.builtDifferently = true;
  if (!isSameClass && unwrap(pair)) return;
  // Two subclasses of one class have one normal form, and may still do anything.
  const bool areSubclasses =
      ours.info->is(Trait::PacksParameters) && theirs.info->is(Trait::PacksParameters);
  const bool areTwins = !isSameClass && !areSubclasses && forms_.areTwins(c_.pairs[pair]);
  if (!areTwins && renest(pair)) return;
  identify(ours.node, theirs.node, a);
  if (isSameClass && compareUnevenChildren(pair)) return;
  if (isSameClass) return compareFields(pair, false);

  const bool isBuiltUp = !ours.info->twin.empty() != !theirs.info->twin.empty() &&
                         (ours.info->isCriterion || ours.info->routing != theirs.info->routing);
  if (areTwins && !isBuiltUp) {
    c_.explain(Rule::Twin, a);
    return compareFields(pair, true);
  }
  // nn makes a container of what cudnn does in one module, such as a convolution in groups.
  const bool isSame =
      areTwins && haveSameForm(forms_.normal(false), ours.node, forms_.normal(true), theirs.node);
  if (isSame) {
    c_.explain(Rule::Twin, a);
    if (ours.info->is(Trait::KnownByFields) || theirs.info->is(Trait::KnownByFields))
      c_.skip(a,
              "only one file has this subclass of cudnn.RNN, and Wick cannot see whether it "
              "replaces a method");
  } else {
    c_.differ(
        Kind::Structure, a,
        classNameOf(c_.before, a) == classNameOf(c_.after, b)
            ? fmt::format("version {} of its class became version {}", versionOf(c_.before, a),
                          versionOf(c_.after, b))
            : fmt::format("{} became {}", classNameOf(c_.before, a), classNameOf(c_.after, b)));
    c_.contrast(classNameOf(c_.before, a), classNameOf(c_.after, b));
  }
  matchInOrder(a, b, isSame);
}

/// Pairs what a parallel container holds with the other file's module. False if neither is one.
bool Walk::unwrap(size_t pair) {
  const ModulePair both = c_.pairs[pair];
  for (const bool inSecond : {false, true}) {
    const Inventory& inventory = inSecond ? c_.after : c_.before;
    const ModuleIndex index = inSecond ? both.after : both.before;
    const Module& wrapper = inventory.modules()[index];
    if (!wrapper.info->is(Trait::ParallelWrapper)) continue;
    const std::vector<ModuleIndex> children = compositionOf(inventory, index).children;
    if (children.empty() || children[0] == index) continue;
    c_.explain(Rule::Unwrapped, both.before);
    if (!isBare(inventory.graph(), wrapper)) {
      c_.skip(both.before,
              fmt::format("only the {} file has this {}, with fields that its class does not make",
                          inSecond ? "second" : "first", wrapper.info->name));
    }
    addChild(pair, inSecond ? both.before : children[0], inSecond ? children[0] : both.after);
    return true;
  }
  return false;
}

/// Pairs the layers of two chains that nest them differently. False if their children pair as they
/// are.
bool Walk::renest(size_t pair) {
  const ModuleIndex a = c_.pairs[pair].before;
  const ModuleIndex b = c_.pairs[pair].after;
  const bool oursIsChain = Forms::isChain(c_.before, a);
  const bool theirsIsChain = Forms::isChain(c_.after, b);
  if (!oursIsChain && !theirsIsChain) return false;
  if (oursIsChain && theirsIsChain) {
    const auto countsIn = [&](const Inventory& inventory, ModuleIndex chain) {
      std::vector<size_t> counts;
      for (const ModuleIndex child : compositionOf(inventory, chain).children)
        counts.push_back(forms_.countLayers(inventory, child));
      return counts;
    };
    const std::vector<size_t> ours = countsIn(c_.before, a);
    const std::vector<size_t> theirs = countsIn(c_.after, b);
    const bool sameTotal =
        std::reduce(ours.begin(), ours.end()) == std::reduce(theirs.begin(), theirs.end());
    if (ours == theirs || (ours.size() == theirs.size() && !sameTotal)) return false;
    identify(c_.before.modules()[a].node, c_.after.modules()[b].node, a);
    for (const EntryPair& field : pairEntries(ours_, ours_.fieldsOf(c_.before.modules()[a].node),
                                              theirs_, theirs_.fieldsOf(c_.after.modules()[b].node))
                                      .plain) {
      if (field.key.text() != "modules") compareField(pair, field, false);
    }
  } else if (!(oursIsChain ? isBare(ours_, c_.before.modules()[a])
                           : isBare(theirs_, c_.after.modules()[b]))) {
    return false;
  }
  c_.builtDifferently = true;
  c_.explain(Rule::Nesting, a);
  compareLayers(pair, forms_.layersOf(c_.before, a), forms_.layersOf(c_.after, b), true);
  return true;
}

/// A container with branches or nodes that has gained or lost some differs anyway. Pairing them by
/// their positions would blame every later one.
bool Walk::compareUnevenChildren(size_t pair) {
  const ModulePair both{c_.pairs[pair].before, c_.pairs[pair].after};
  const Module& module = c_.before.modules()[both.before];
  if (module.info->routing < Routing::ConcatTable || module.info->routing > Routing::Graph)
    return false;
  const Composition ours = compositionOf(c_.before, both.before);
  const Composition theirs = compositionOf(c_.after, both.after);
  if (!ours.isCertain || !theirs.isCertain || ours.children.size() == theirs.children.size())
    return false;
  c_.builtDifferently = true;
  constexpr std::string_view links[]{"modules", "forwardnodes", "backwardnodes", "fg",
                                     "bg",      "innode",       "outnode"};
  for (const EntryPair& field : pairEntries(ours_, ours_.fieldsOf(module.node), theirs_,
                                            theirs_.fieldsOf(c_.after.modules()[both.after].node))
                                    .plain) {
    if (std::ranges::count(links, field.key.text()) == 0) compareField(pair, field, false);
  }
  compareLayers(pair, ours.children, theirs.children, false);
  return true;
}

/// How sure it is that one stands for the other, from 0. After edits, that is known.
int Walk::likenessOf(ModuleIndex ours, ModuleIndex theirs) const {
  const Module& a = c_.before.modules()[ours];
  const Module& b = c_.after.modules()[theirs];
  if (c_.isEdit) return c_.originOf(b.node) == a.node ? 1 : 0;
  if (ours_.className(a.node) != theirs_.className(b.node))
    return a.info->twin == b.info->name || b.info->twin == a.info->name ? 2 : 0;
  return describeSettings(ours_, a.node) == describeSettings(theirs_, b.node) ? 3 : 2;
}

/// Only a chain may gain a module that does nothing but copy.
void Walk::compareLayers(size_t pair, const std::vector<ModuleIndex>& ours,
                         const std::vector<ModuleIndex>& theirs, bool isChain) {
  const auto copies = [&](const Inventory& inventory, ModuleIndex layer) {
    return isChain && Forms::onlyCopies(inventory, layer);
  };
  const auto countIn = [&](const Inventory& inventory, const std::vector<ModuleIndex>& layers) {
    return std::ranges::count_if(layers,
                                 [&](ModuleIndex layer) { return !copies(inventory, layer); });
  };
  const bool areEven = countIn(c_.before, ours) == countIn(c_.after, theirs);
  const std::vector<size_t> partners =
      areEven ? std::vector<size_t>() : align(ours.size(), theirs.size(), [&](size_t a, size_t b) {
        return likenessOf(ours[a], theirs[b]);
      });
  for (size_t a = 0, b = 0; a < ours.size() || b < theirs.size();) {
    const bool oursCopies = a < ours.size() && copies(c_.before, ours[a]);
    const bool theirsCopies = b < theirs.size() && copies(c_.after, theirs[b]);
    if (a < ours.size() && b < theirs.size() &&
        (areEven ? oursCopies == theirsCopies : partners[a] == b)) {
      addChild(pair, ours[a++], theirs[b++]);
    } else if (a < ours.size() && (areEven ? oursCopies : partners[a] == noPartner)) {
      const std::string_view name = classNameOf(c_.before, ours[a]);
      c_.differ(Kind::Structure, ours[a++], fmt::format("the second file lacks this {}", name));
      c_.contrast(name, "");
    } else if (theirsCopies) {
      ++b;
    } else {
      const std::string_view name = classNameOf(c_.after, theirs[b]);
      const std::string path = c_.after.pathOf(c_.after.modules()[theirs[b++]].node);
      c_.differ(Kind::Structure, c_.pairs[pair].before,
                fmt::format("only the second file has the {} at {}", name, displayPath(path)));
      c_.contrast("", name, path);
    }
  }
}

/// A list whose items from `firstClone` on are made when they are needed. Each that the second file
/// holds is compared with the same one of the first, or else with its own original.
void Walk::compareClones(size_t pair, const EntryPair& field, size_t firstClone) {
  const ModulePair both = c_.pairs[pair];
  const NodeId ourList = valueAt(ours_, field.ours).id();
  const NodeId theirList = valueAt(theirs_, field.theirs).id();
  const bool mayBeAbsent = c_.after.modules()[both.after].info->clonesAreTransient;
  if ((field.ours && !ours_.table(ourList)) ||
      (field.theirs ? !theirs_.table(theirList) : !mayBeAbsent)) {
    return steps_.push_back({field.ours, field.theirs, {pair}});
  }
  const std::vector<ModuleIndex> children = compositionOf(c_.after, both.after).children;
  for (const EntryPair& item : pairEntries(ours_, ourList, theirs_, theirList).plain) {
    const bool isClone = std::cmp_greater_equal(item.key.toInteger().value_or(0), firstClone);
    const ModuleIndex clone = c_.after.moduleAt(valueAt(theirs_, item.theirs).id());
    if (clone != noModule && c_.after.modules()[clone].inClone) c_.mayShareBetweenClones = true;
    if (!isClone || (item.ours && item.theirs) || (item.theirs && clone == noModule)) {
      steps_.push_back({item.ours, item.theirs, {pair, field.key.text() == "modules"}});
      continue;
    }
    const auto isOriginal = [&](ModuleIndex child) {
      return haveSameForm(theirs_, c_.after.modules()[child].node, theirs_,
                          c_.after.modules()[clone].node) &&
             sharesParameters(c_.after, child, clone);
    };
    if (!item.theirs || std::ranges::any_of(children, isOriginal)) {
      c_.explain(Rule::Clones, both.before);
    } else {
      differ(Kind::Tie, {{}, item.theirs, {pair}},
             "in the second file, this clone is not like its original, or does not share its "
             "parameters");
    }
  }
}

/// Modules that are built differently should still hold the same tensors in the same order.
void Walk::matchInOrder(ModuleIndex a, ModuleIndex b, bool mustFit) {
  const bool packs = c_.before.modules()[a].info->is(Trait::PacksParameters) ||
                     c_.after.modules()[b].info->is(Trait::PacksParameters);
  TensorsByName theirs = tensorsUnder(c_.after, b, packs);
  for (const auto& [name, ours] : tensorsUnder(c_.before, a, packs)) {
    const std::vector<ViewIndex>& others = theirs[name];
    if (totalOf(c_.before, ours) != totalOf(c_.after, others)) {
      if (mustFit)
        c_.differ(Kind::Structure, a,
                  fmt::format("{} has {} values in the first file and {} in the second", name,
                              totalOf(c_.before, ours), totalOf(c_.after, others)));
      continue;
    }
    // Cuts both lists wherever they have come to the same number of values.
    for (size_t i = 0, j = 0; i < ours.size();) {
      TensorMatch& match = c_.matches.emplace_back();
      int64_t ahead = 0;
      do {
        if (ahead <= 0) {
          ahead += countOf(c_.before, match.before.emplace_back(ours[i++]));
        } else {
          ahead -= countOf(c_.after, match.after.emplace_back(others[j++]));
        }
      } while (ahead != 0);
    }
  }
}

}  // namespace wick
