// The fields of two paired modules. A field counts unless a rule here explains its change.

#include <fmt/format.h>

#include <algorithm>

#include "engine/catalog/packages.h"
#include "engine/findings/breaches/breaches.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/verify/compare/walk.h"

namespace wick {
namespace {

bool lists(const std::vector<std::string_view>& fields, std::string_view name) {
  return std::ranges::find(fields, name) != fields.end();
}

bool hasElements(const Graph& graph, Value value) {
  return graph.tensor(value.id()) && !graph.tensor(value.id())->isEmpty();
}

/// The nearest module above that runs its children over time steps, or null.
const Module* sequencerAbove(const Inventory& inventory, const Module& module) {
  constexpr int mostLevels = 64;
  ModuleIndex index = module.parent;
  for (int level = 0; index != noModule && level < mostLevels; ++level) {
    const Module& above = inventory.modules()[index];
    if (above.info->is(Trait::Recurrent) && !above.info->is(Trait::ClonesItsStep)) return &above;
    index = above.parent;
  }
  return nullptr;
}

/// Whether the next pass goes on from what the last one left.
bool remembers(const Inventory& inventory, const Module& module) {
  if (!module.info->is(Trait::Recurrent)) return false;
  const Graph& graph = inventory.graph();
  const Module* keeper =
      module.info->is(Trait::ClonesItsStep) ? sequencerAbove(inventory, module) : &module;
  if (!keeper) return true;
  const Value mode = graph.field(keeper->node, "_remember");
  return graph.field(keeper->node, "remember_states").isTrue() ||
         (mode.isString() && mode.text() != "neither");
}

bool namesItsType(const Inventory& inventory, ModuleIndex module, std::string_view name) {
  constexpr size_t mostViews = 64;
  const std::optional<TensorType> named = TensorType::ofTensorClass(name);
  std::span<const View> views = inventory.viewsUnder(module);
  views = views.first(std::min(views.size(), mostViews));
  const auto tensorOf = [&](const View& view) {
    const Tensor* tensor = inventory.graph().tensor(view.node);
    return tensor && isFloating(tensor->type.scalar) ? tensor : nullptr;
  };
  return named && (std::ranges::none_of(views, tensorOf) ||
                   std::ranges::any_of(views, [&](const View& view) {
                     return tensorOf(view) && tensorOf(view)->type == *named;
                   }));
}

}  // namespace

void Walk::compareFields(size_t pair, bool areTwins) {
  const NodeId a = c_.before.modules()[c_.pairs[pair].before].node;
  const NodeId b = c_.after.modules()[c_.pairs[pair].after].node;
  PairedEntries entries = pairEntries(ours_, ours_.fieldsOf(a), theirs_, theirs_.fieldsOf(b));
  if (areTwins) {
    // One class may spell out a setting that the other leaves to its default.
    const Graph& ours = forms_.normal(false);
    const Graph& theirs = forms_.normal(true);
    for (const EntryPair& field :
         pairEntries(ours, ours.fieldsOf(a), theirs, theirs.fieldsOf(b)).plain) {
      const std::string_view name = field.key.text();
      if (field.key.isString() && ours_.field(a, name).isNil() && theirs_.field(b, name).isNil())
        entries.plain.push_back({field.key});
    }
  }
  for (const EntryPair& field : entries.plain) compareField(pair, field, areTwins);
  compareHeaders(a, b, {pair});
  if (!entries.ourNodeKeys.empty() || !entries.theirNodeKeys.empty()) {
    waiting_.push_back({std::move(entries.ourNodeKeys), std::move(entries.theirNodeKeys), {pair}});
  }
}

void Walk::compareField(size_t pair, const EntryPair& field, bool areTwins) {
  const ModulePair both{c_.pairs[pair].before, c_.pairs[pair].after};
  const Module& ours = c_.before.modules()[both.before];
  const Module& theirs = c_.after.modules()[both.after];
  const std::string_view name = field.key.text();
  FieldKind kind = ours.info->kindOf(name);
  if (kind == FieldKind::Unknown) kind = theirs.info->kindOf(name);
  Value was = valueAt(ours_, field.ours);
  Value is = valueAt(theirs_, field.theirs);
  Step step{field.ours, field.theirs, {pair, kind == FieldKind::Child || !ours.info->known}};

  if (isScratch(kind))
    return areTwins ? c_.explain(Rule::Twin, both.before) : compareScratch(pair, field, kind);
  if (kind == FieldKind::Clones)
    return compareClones(
        pair, field,
        ours.info->is(Trait::ClonesItsStep) && ours_.field(ours.node, "recurrentModule").isNode()
            ? 2
            : 1);
  if (name == "modules" && ours.info->is(Trait::MapsOneChild) &&
      ours_.field(ours.node, "shared").isTrue()) {
    return compareClones(pair, field, 2);
  }
  if (kind == FieldKind::Gradient) {
    // compareGradients judges those that go with a parameter.
    const auto fields = std::ranges::find(ours.info->parameters, name, &ParameterFields::gradient);
    const bool hasParameter = fields != ours.info->parameters.end() &&
                              hasElements(ours_, ours_.field(ours.node, fields->value));
    const bool areTensors = ours_.tensor(was.id()) && theirs_.tensor(is.id());
    if (areTensors && ours_.tensor(was.id())->type != theirs_.tensor(is.id())->type)
      c_.explain(Rule::Cast, both.before);
    if (hasParameter && (was.isNil() || ours_.tensor(was.id())) &&
        (is.isNil() || theirs_.tensor(is.id())))
      return;
    if (areTensors) return c_.explain(Rule::GradientValues, both.before);
  }
  if (lists(theirs.info->contract.derived, name) && isRecomputed(both, name, was, is)) {
    if (!lookAlike(ours_, was, theirs_, is)) c_.explain(Rule::Recomputed, both.before);
    if (kind == FieldKind::State) compareBuffers(step, false);
    return;
  }

  if (areTwins && field.key.isString()) {
    const Value ourForm = forms_.normal(false).field(ours.node, name);
    const Value theirForm = forms_.normal(true).field(theirs.node, name);
    if (name == "running_var") {
      // Before version 2, batch normalisation kept a deviation.
      if (!step.ours) step.ours = findField(ours_, ours.node, "running_std");
      if (!step.theirs) step.theirs = findField(theirs_, theirs.node, "running_std");
    }
    if (ourForm.isNil() && theirForm.isNil()) return;
    if (name == "weight" && hasElements(ours_, was) && hasElements(theirs_, is) &&
        ours_.tensor(was.id())->size != theirs_.tensor(is.id())->size &&
        haveSameForm(forms_.normal(false), ourForm.id(), forms_.normal(true), theirForm.id())) {
      return c_.matches.push_back(
          {{ourViews_.at(*field.ours).value()}, {theirViews_.at(*field.theirs).value()}});
    }
    if (!ourForm.isNode() && !theirForm.isNode() && name != "train") {
      if (isSameScalar(ourForm, theirForm) || ruleForPlain(both, name, ourForm, theirForm)) return;
      return c_.differ(Difference::Kind::Setting, both.before,
                       fmt::format("{} was {} and is {}", name, describeValue(ours_, ourForm),
                                   describeValue(theirs_, theirForm)));
    }
  }
  if (!was.isNode() && !is.isNode() &&
      (step.ours.has_value() == field.ours.has_value() &&
       step.theirs.has_value() == field.theirs.has_value())) {
    if (isSameScalar(was, is)) return;
    if (const auto rule = ruleForPlain(both, name, was, is)) return c_.explain(*rule, both.before);
  }
  if (name == "__gradParamsInfo" && is.isNil())
    return c_.explain(Rule::GradientsRestored, both.before);
  if (ours.info->is(Trait::TypedCopy) && ours_.function(was.id()) == nullptr &&
      theirs_.function(is.id()) && was.isNil()) {
    return c_.skip(both.before,
                   fmt::format("only the second file has a saved Lua function for its {}", name));
  }
  steps_.push_back(step);
}

void Walk::compareScratch(size_t pair, const EntryPair& field, FieldKind kind) {
  const ModulePair both{c_.pairs[pair].before, c_.pairs[pair].after};
  const Module& ours = c_.before.modules()[both.before];
  const Module& theirs = c_.after.modules()[both.after];
  const std::string_view name = field.key.text();
  const Value was = valueAt(ours_, field.ours);
  const Value is = valueAt(theirs_, field.theirs);
  const Step step{field.ours, field.theirs, {pair}};
  const bool isOutput = name == "output" || name == "gradInput";

  const bool isGradient = name.find("rad") != std::string_view::npos;
  const bool isRemembered =
      !isGradient && remembers(c_.before, ours) && remembers(c_.after, theirs);

  // In the middle of a sequence, the next step reads what the earlier ones left. Only the first
  // step gives the zero state its size.
  const std::optional<double> time = ours_.field(ours.node, "step").toNumber();
  const bool isOfSequence = kind == FieldKind::Steps || lists(ours.info->contract.zeros, name);
  if (isOfSequence && isRemembered && time > 1 &&
      time == theirs_.field(theirs.node, "step").toNumber())
    return steps_.push_back(step);

  bool isExplained = true;
  if (was.isBoolean() || is.isBoolean() || was.isString() || is.isString()) {
    // A false in place of a tensor is a setting: `zeroMask = false` turns masking off.
    isExplained = isSameScalar(was, is);
  } else if (is.isNil() && name == "gradInput" && ours.info->routing == Routing::Computes &&
             ours.info->known && !theirs.info->contract.needOf(name)) {
    // A layer that can do without it passes nil back, which the module before it may not take.
    isExplained = false;
  } else if (is.isNil()) {
    // Only nn's contracts are complete. Some classes make all their scratch at once, if one is
    // absent.
    const auto isLeft = [&](const Entry& entry) {
      return theirs.info->kindOf(entry.key.text()) == FieldKind::Transient &&
             hasElements(theirs_, entry.value);
    };
    isExplained =
        kind == FieldKind::Transient
            ? !ours_.tensor(was.id()) || name == ours.info->flatGradients ||
                  std::ranges::none_of(theirs_.table(theirs_.fieldsOf(theirs.node))->entries,
                                       isLeft)
            : theirs.info->contract.needOf(name) ||
                  (kind == FieldKind::Buffer && !ours.info->isCriterion &&
                   (ours.info->package == "nn" || !ours.info->known || name.starts_with('_')));
  } else if (is.isNumber() || was.isNumber()) {
    isExplained = was.isNil() ? kind == FieldKind::Transient : is.isNumber() && was.isNumber();
  } else if (ours_.storage(was.id()) && theirs_.storage(is.id())) {
    isExplained = kind == FieldKind::CachedSize ||
                  ours_.storage(was.id())->count == theirs_.storage(is.id())->count;
  } else if (was.isNode() && ours_.kindOf(was.id()) != theirs_.kindOf(is.id())) {
    // The first pass puts a table in place of the tensor that a module starts with, or the reverse.
    isExplained = isOutput && (ours_.table(was.id()) || theirs_.table(is.id()));
  }
  // What a class carries over has another size only after another input, or after clearing.
  if (lists(ours.info->contract.carried, name) && hasElements(ours_, was) &&
      !lookAlike(ours_, was, theirs_, is)) {
    const auto sizeOf = [](const Graph& graph, Value value) {
      return graph.tensor(value.id()) ? graph.tensor(value.id())->size.get() : Shape();
    };
    const Shape output = sizeOf(theirs_, theirs_.field(theirs.node, "output"));
    const bool isForSameInput =
        !output.empty() && output == sizeOf(ours_, ours_.field(ours.node, "output"));
    if (isForSameInput && sizeOf(ours_, was) != sizeOf(theirs_, is)) isExplained = false;
  }
  if (!isExplained) return reportChange(step);
  compareBuffers(step, name == "gradInput" && ours.info->routing == Routing::Computes);

  if (was.isNode() && is.isNode() && (lists(ours.info->contract.carried, name) || isRemembered)) {
    return steps_.push_back({field.ours, field.theirs, {.pair = pair, .isCarried = true}});
  }
  if (!lookAlike(ours_, was, theirs_, is)) c_.explain(Rule::Buffers, both.before);
}

/// The tensors in a buffer may hold anything, but must keep their module's type, and are matched so
/// that compareOverlaps can see what they share.
void Walk::compareBuffers(const Step& whole, bool mustKeepItems) {
  constexpr size_t mostItems = 4096;
  const ModulePair both{c_.pairs[whole.place.pair].before, c_.pairs[whole.place.pair].after};
  std::vector<Step> steps{whole};
  for (size_t next = 0; next < std::min(steps.size(), mostItems); ++next) {
    const Step step = steps[next];
    const NodeId a = valueAt(ours_, step.ours).id();
    const NodeId b = valueAt(theirs_, step.theirs).id();
    if (ours_.table(a) && theirs_.table(b) && !theirs_.table(b)->entries.empty()) {
      for (const EntryPair& item : pairEntries(ours_, a, theirs_, b).plain) {
        if (item.ours && item.theirs) steps.push_back({item.ours, item.theirs, step.place});
        // A class that takes a pair makes its gradInput again only if all of it is gone.
        const bool isOfPair = item.key.toInteger() == 1 ||
                              (item.key.toInteger() == 2 && ours_.table(a)->entries.size() == 2);
        if (!item.theirs && mustKeepItems && isOfPair) reportChange({item.ours, {}, step.place});
      }
    }
    const Tensor* was = ours_.tensor(a);
    const Tensor* is = theirs_.tensor(b);
    if (!was || !is) continue;
    // Masks and indices have other types on a GPU.
    const bool areFloating = isFloating(was->type.scalar) && isFloating(is->type.scalar);
    const bool isCast =
        was->type.residence != is->type.residence ||
        (areFloating ? keepsItsType(both, was->type, is->type) : was->type == is->type);
    // Resizing a tensor to its own size keeps its strides, so a write would lay elements on each
    // other.
    const bool beginsToRepeat =
        !was->isEmpty() && was->count() <= was->span() && is->count() > is->span();
    if (!isCast) reportChange(step);
    if (beginsToRepeat)
      differ(Difference::Kind::Structure, step,
             "only in the second file do its strides lay several elements on one");
    const std::optional<ViewIndex> ours =
        was->isEmpty() || is->isEmpty() ? std::nullopt : ourViews_.at(*step.ours);
    const std::optional<ViewIndex> theirs = ours ? theirViews_.at(*step.theirs) : std::nullopt;
    if (theirs) c_.buffers.push_back({{*ours}, {*theirs}});
  }
}

bool Walk::isRecomputed(const ModulePair& pair, std::string_view name, Value was, Value is) const {
  const Module& theirs = c_.after.modules()[pair.after];
  // In evaluation, a class that derives its weight uses the stored one.
  if (name == "weight" && theirs_.field(theirs.node, "train") == Value::boolean(false))
    return false;
  if (theirs.info->kindOf(name) == FieldKind::Unknown)
    return was.isNil() || is.isNil() || was.kind() == is.kind();
  if (!was.isNode()) return true;
  if (!is.isNode() || ours_.kindOf(was.id()) != theirs_.kindOf(is.id())) return false;
  if (const Tensor* from = ours_.tensor(was.id())) {
    const Tensor& to = *theirs_.tensor(is.id());
    const bool mayResize = lists(theirs.info->contract.ones, name) && !to.isEmpty();
    return (from->size == to.size || mayResize) && keepsItsType(pair, from->type, to.type);
  }
  if (name != "batchsize" || !ours_.storage(was.id())) return true;
  // Only its first item is the batch's.
  const Shape first = readIntegers(ours_, was.id());
  const Shape second = readIntegers(theirs_, is.id());
  return !first.empty() && !second.empty() &&
         std::equal(first.begin() + 1, first.end(), second.begin() + 1, second.end());
}

std::optional<Rule> Walk::ruleForPlain(const ModulePair& pair, std::string_view name, Value was,
                                       Value is) {
  const Module& ours = c_.before.modules()[pair.before];
  const Module& theirs = c_.after.modules()[pair.after];
  const ClassInfo& info = *theirs.info;
  const auto field = [&](std::string_view other) { return theirs_.field(theirs.node, other); };
  const bool areFlags = (was.isNil() || was.isBoolean()) && (is.isNil() || is.isBoolean());
  const auto when = [](bool holds, Rule rule) {
    return holds ? std::optional(rule) : std::nullopt;
  };

  if (name == "train") return when(areFlags, Rule::Mode);
  if (std::ranges::count(typeFields, name) > 0) {
    return when(
        TensorType::ofTensorClass(was.text()) && namesItsType(c_.after, pair.after, is.text()),
        Rule::Cast);
  }
  if (name == "datatype" && info.is(Trait::NamesDataType)) {
    const std::optional<TensorType> type = computeTypeOf(theirs_, theirs);
    return when(type && is.text() == cudnnNameOf(type->scalar), Rule::Cast);
  }
  if (name == "inplace" && areFlags) {
    if (was.isTrue() == is.isTrue() || !info.known) return std::nullopt;
    std::vector<bool>& safe = safeInPlace_[was.isTrue()];
    if (safe.empty()) safe = findSafeInPlace(was.isTrue() ? c_.after : c_.before);
    c_.builtDifferently = true;
    return when(safe[was.isTrue() ? pair.after : pair.before], Rule::InPlace);
  }
  if (name == "shared") {
    const bool hadFunction = ours_.function(ours_.field(ours.node, shareMethod).id()) != nullptr;
    return when(is.isTrue() && hadFunction && field(shareMethod).isNil(), Rule::KnownFunction);
  }
  if (name == "__memoryOptimized")
    return is.text() == "inference" ? Rule::SharedForInference : Rule::Buffers;
  if (name == "outputSharedIdx" || name == "gradInputSharedIdx") {
    c_.mayShareBetweenClones = c_.mayShareBetweenClones || !is.isNil();
    return when(is.isNil() || is.isNumber(), Rule::CloneMarks);
  }
  if (name == "flag" && info.is(Trait::Dropout))
    return when(field("lazy").isTrue() && is.isTrue(), Rule::Buffers);
  if (name == "shouldScaleGradByFreq" && info.is(Trait::TakesIndices))
    return when(areFlags && !was.isTrue() && !is.isTrue(), Rule::Recomputed);
  if (name == "step" && is.isNumber() && was.isNumber() && info.is(Trait::ClonesItsStep)) {
    if (!remembers(c_.after, theirs)) return Rule::Recomputed;
    const Table* outputs = theirs_.table(field("outputs").id());
    return when(
        is.toNumber() == 1 || (outputs && outputs->get(Value::number(*is.toNumber() - 1)).isNode()),
        Rule::StepsForgotten);
  }
  if ((name == "step" || name == "nSharedClone") && keepsClones(info))
    return when(is.toNumber() == 1, Rule::Clones);
  // A sequencer tells the modules under it how long each sequence is.
  if ((name == "rho" || name == "seqlen") && info.is(Trait::ClonesItsStep)) {
    return when(is.isNumber() && sequencerAbove(c_.after, theirs), Rule::Recomputed);
  }
  return std::nullopt;
}

std::optional<Rule> Walk::ruleForLostFunction(const ModulePair& pair, std::string_view name) const {
  const Module& ours = c_.before.modules()[pair.before];
  const NodeId theirs = c_.after.modules()[pair.after].node;
  const bool isKnown =
      // nn.Copy gives itself functions that only skip a needless copy.
      (ours.info->is(Trait::TypedCopy) && name.starts_with("update")) ||
      (name == shareMethod && theirs_.field(theirs, "shared").isTrue()) ||
      // optnet blocks these on a model that it has prepared for inference.
      ((name == "getParameters" || name == "updateGradInput") &&
       isForInference(c_.before, pair.before));
  return isKnown ? std::optional(Rule::KnownFunction) : std::nullopt;
}

/// A tensor of the type that its module computed in must be of the type that it computes in now.
bool Walk::keepsItsType(const ModulePair& pair, TensorType was, TensorType is) const {
  const Module& theirs = c_.after.modules()[pair.after];
  const std::optional<TensorType> from = typeAround(c_.before, pair.before);
  const std::optional<TensorType> to = typeAround(c_.after, pair.after);
  if (theirs.info->is(Trait::TypedCopy) || theirs.info->is(Trait::ConvertsTypes))
    return was == is || (from != to && is == to);
  return !from || !to || was != *from || is == *to || theirs.info->is(Trait::SingleUnderHalf);
}

}  // namespace wick
