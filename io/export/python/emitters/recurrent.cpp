// The rnn package: modules that take one time step per call, and the sequencers that call them.

#include "engine/layers/families/layer.h"
#include "io/export/python/emitters/emitter.h"

namespace wick::python {
namespace {

NodeId stepOf(Site& site) {
  return site.has("recurrentModule") ? site.child("recurrentModule") : site.firstChild();
}

Part stepPart(Site& site, const std::vector<std::string>& arguments) {
  Part step = site.partOf(stepOf(site), arguments);
  if (step.kind == Part::Kind::Generated) step.type = classNameOf(site.info().name) + "Step";
  return step;
}

/// `sizes` are the fields with the width of the output and of the cell.
Emitter::Layer cell(const std::vector<const char*>& sizes) {
  return [=](Site& site) {
    const std::array userFields{"userPrevOutput", "userPrevCell"};
    std::optional<Part> step =
        sizes.size() == 2 ? lstmOfStep(site, stepOf(site), true) : std::nullopt;
    if (!step)
      step = stepPart(site, sizes.size() == 2 ? std::vector<std::string>{"x", "h", "c"}
                                              : std::vector<std::string>{"x", "h"});
    Shape widths;
    std::optional<Shape> start;
    for (size_t i = 0; i < sizes.size(); ++i) {
      widths.push_back(site.positive(sizes[i]));
      if (site.holdsElements(userFields.at(i))) start = site.storedTensor(userFields.at(i)).size;
    }
    Part layer = Part(start ? "StartedCell" : "Cell")
                     .holding("step", std::move(*step))
                     .keeping(Part::Memory::Steps, site.module());
    if (!start) return Part(std::move(layer).given("sizes", widths));
    std::vector<Literal> shapes;
    for (size_t i = 0; i < sizes.size(); ++i) {
      start->back() = widths[i];
      shapes.emplace_back(*start);
      const char* field = userFields.at(i);
      Binding state = site.holdsElements(field) ? site.tensor(field, *start)
                                                : site.tensors().filled("", *start, 0);
      state.isParameter = false;
      layer.tensors.push_back(std::move(state).as(fmt::format("start{}", i)));
    }
    return Part(std::move(layer).given(
        "shapes", Literal::code(fmt::format("[{}]", fmt::join(shapes, ", ")))));
  };
}

/// A tuple for a size, and a list for a table of sizes.
std::string sizeLiteral(const Site& site, Value size, size_t depth = 0) {
  const std::vector<Value> items = site.graph().array(size.id());
  if (items.empty() || items.front().isNumber())
    return Literal(site.sizesIn(size, "outputSize")).text;
  if (depth == 3 || items.size() > 64) unsupported("its state has too many tables");
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const Value item : items) parts.push_back(sizeLiteral(site, item, depth + 1));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

Part recurrenceLayer(Site& site) {
  if (site.graph().table(site.field("userPrevOutput").id()))
    unsupported("its first state is a table");
  const bool isStarted = site.holdsElements("userPrevOutput");
  Part layer = Part(isStarted ? "StartedCell" : "Recurrence")
                   .holding("step", stepPart(site, {"x", "h"}))
                   .keeping(Part::Memory::Steps, site.module());
  if (isStarted) {
    const Binding state = site.tensor("userPrevOutput").as("start0");
    return std::move(layer)
        .given("shapes", Literal::code(fmt::format("[{}]", Literal(state.shape))))
        .with(state);
  }
  return std::move(layer)
      .given("size", Literal::code(sizeLiteral(site, site.field("outputSize"))))
      .named("rank", site.nonNegative("nInputDim"), 1);
}

Part recurrentLayer(Site& site) {
  return Part("Recurrent")
      .holding("first", site.partOf(site.child("initialModule")))
      .holding("step", stepPart(site, {"x", "h"}))
      .keeping(Part::Memory::Steps, site.module());
}

NodeId sequencedOf(Site& site) {
  const std::string_view name = site.has("module") ? "module" : "rnn";
  return site.has(name) ? site.child(name) : site.firstChild();
}

/// An nn.LSTM, if all that is sequenced is a plain LSTM that starts from zeros.
std::optional<Part> wholeLstm(Site& site) {
  const NodeId module = sequencedOf(site);
  const ClassInfo* info = classOf(site.graph(), module);
  const layers::Settings settings(site.graph(), module);
  if (!info || info->recurrentStates != 2 || settings.has("userPrevOutput") ||
      settings.has("userPrevCell") || layers::hasOwnForward(site.graph(), module, *info)) {
    return std::nullopt;
  }
  return lstmOfStep(site, recurrentStepOf(site.graph(), module).id(), false);
}

Part sequencer(Site& site) {
  return Part("Sequencer")
      .holding("step", site.partOf(sequencedOf(site)))
      .keeping(Part::Memory::Forgets, noNode);
}

Symbol sequencerFormula(Site& site, const Symbol& steps) {
  if (site.has("_remember") && site.text("_remember") != "neither")
    site.note("A Sequencer remembered its state between calls. Here each call starts anew.");
  const std::optional<bool> takesTable = steps.isTable() ? true : site.takesTable();
  std::optional<Part> lstm = takesTable ? wholeLstm(site) : std::nullopt;
  if (!lstm) return site.call(sequencer(site), {steps});
  const Symbol outputs =
      site.call(std::move(*lstm), {*takesTable ? code("torch.stack({})", steps) : steps});
  return code("{}[0]{}", outputs, *takesTable ? ".unbind()" : "");
}

Symbol repeaterFormula(Site& site, const Symbol& input) {
  return site.call(sequencer(site), {code("[{}] * {}", input,
                                          site.positive(site.has("seqlen") ? "seqlen" : "rho"))});
}

Symbol biSequencerLmFormula(Site& site, const Symbol& steps) {
  const Symbol past = site.run(site.child("_fwd"), site.let(code("{}[:-1]", steps), "earlier"));
  const Symbol future = site.run(site.child("_bwd"), site.let(code("{}[1:]", steps), "later"));
  return site.run(site.child("_merge"),
                  site.let(code("bidirectional_context({}, {})", past, future), "both"));
}

Part maskZeroLayer(Site& site) {
  const bool isLater = site.field("v2").isBoolean();
  const bool isTrim = site.info().id == "nn.TrimZero";
  const bool masksOutput = isTrim || !isLater || site.has("maskoutput");
  const Literal none = Literal::code("None");
  return Part("MaskZero")
      .holding("layer", site.partOf(site.firstChild()))
      .named("rank", isLater ? none : site.nonNegative("nInputDim"), none)
      .named("masks_input", !isTrim && isLater && site.has("maskinput"), false)
      .named("masks_output", masksOutput, true)
      .named(
          "leaks",
          !isTrim && masksOutput && layers::finalLinear(site.graph(), site.firstChild()) != noNode,
          false);
}

}  // namespace

Emitters recurrentEmitters() {
  return {
      {.classes = "nn.BiSequencer nn.ReverseUnreverse nn.SeqBGRU nn.SeqBLSTM nn.SeqBRNN",
       .inner = firstChildOf},
      {"nn.BiSequencerLM", {}, biSequencerLmFormula},
      {"nn.FastLSTM nn.LSTM@rnn", cell({"outputSize", "outputSize"})},
      {"nn.GRU nn.MuFuRu", cell({"outputSize"})},
      {"nn.LinearRNN nn.LookupRNN nn.Recurrence", recurrenceLayer},
      // With `v2`, the mask is not the model's: the caller sets one for each batch.
      {.classes = "nn.MaskZero",
       .layer = maskZeroLayer,
       .inner = [](Site& site) { return site.has("v2") ? site.firstChild() : noNode; }},
      {"nn.RecGRU", cell({"outputsize"})},
      {"nn.RecLSTM", cell({"outputsize", "hiddensize"})},
      {"nn.Recurrent", recurrentLayer},
      {.classes = "nn.Recursor", .inner = stepOf},
      {"nn.Repeater", {}, repeaterFormula},
      {"nn.Sequencer", {}, sequencerFormula},
      {"nn.TrimZero", maskZeroLayer},
  };
}

}  // namespace wick::python
