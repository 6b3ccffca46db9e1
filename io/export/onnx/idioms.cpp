#include "io/export/onnx/idioms.h"

#include <algorithm>

#include "engine/catalog/catalog.h"

namespace wick::onnx {

using namespace compute;
using layers::ModuleCall;
using layers::Trace;

namespace {

enum class Idiom : uint8_t { None, Nearest, Linear, PixelShuffle, InstanceNorm };

/// The normalisation among the operations of a call. Some instance normalisations have none.
const BatchNorm* normalisationIn(const Trace& trace, const ModuleCall& call) {
  const auto scope = static_cast<Scope>(&call - trace.calls.data());
  const auto& operations = trace.program->operations();
  for (size_t i = trace.program->producer(call.output.tensor().id()) + 1; i-- > 0;) {
    if (operations[i].scope != scope) break;
    if (const auto* found = std::get_if<BatchNorm>(&operations[i].primitive)) return found;
  }
  return nullptr;
}

bool hasDerivedWeight(const Trace& trace, const ModuleCall& call) {
  return call.parent != layers::noCall &&
         classOf(*trace.graph, trace.calls[call.parent].module)->is(Trait::DerivesChildWeight);
}

Idiom idiomOf(const Trace& trace, const ModuleCall& call) {
  if (call.input.isTable() || call.output.isTable() || call.input.tensor().isIndex() ||
      call.input.tensor() == call.output.tensor()) {
    return Idiom::None;
  }
  const ClassInfo& info = *classOf(*trace.graph, call.module);
  if (info.is(Trait::NearestUpsampling) && info.is(Trait::LinearUpsampling)) {
    return trace.graph->field(call.module, "mode").text() == "nearest" ? Idiom::Nearest
                                                                       : Idiom::Linear;
  }
  if (info.is(Trait::NearestUpsampling)) return Idiom::Nearest;
  if (info.is(Trait::LinearUpsampling)) return Idiom::Linear;
  if (info.is(Trait::PixelShuffle)) return Idiom::PixelShuffle;
  // Under a WeightNorm, the stored weight is not the one in use.
  if (info.is(Trait::InstanceNorm) && !hasDerivedWeight(trace, call) &&
      normalisationIn(trace, call)) {
    return Idiom::InstanceNorm;
  }
  return Idiom::None;
}

/// The whole factor that each axis grows by, if there is one that holds in all samples.
std::optional<std::vector<double>> scalesOf(const Sizes& from, const Sizes& to) {
  std::vector<double> scales;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    const int64_t factor = to[axis].front() / from[axis].front();
    if (!std::equal(from[axis].begin(), from[axis].end(), to[axis].begin(),
                    [&](int64_t before, int64_t after) { return before * factor == after; })) {
      return std::nullopt;
    }
    scales.push_back(static_cast<double>(factor));
  }
  return scales;
}

std::string resize(Translator& t, const std::string& x, const Sizes& from, const Sizes& to,
                   Idiom idiom) {
  Builder& builder = t.builder();
  const Attributes attributes =
      idiom == Idiom::Nearest
          ? Attributes{{"mode", "nearest"},
                       {"coordinate_transformation_mode", "asymmetric"},
                       {"nearest_mode", "floor"}}
          : Attributes{{"mode", "linear"}, {"coordinate_transformation_mode", "align_corners"}};
  if (const auto scales = scalesOf(from, to)) {
    const HostTensor factors({Element::Float, {std::ssize(*scales)}}, *scales);
    return builder.node("Resize", {x, "", builder.constant(factors)}, attributes);
  }
  return builder.node("Resize", {x, "", "", t.integers(to)}, attributes);
}

std::string instanceNorm(Translator& t, const std::string& x, const ModuleCall& call) {
  const Trace& trace = t.samples().lead();
  const Shape planes{call.input.tensor().size(1)};
  const auto parameter = [&](std::string_view field, double ifAbsent) {
    if (!trace.graph->field(call.module, field).isTrue()) return t.builder().real(ifAbsent, planes);
    return t.initializers().field(call.module, field, planes);
  };
  return t.builder().node("InstanceNormalization",
                          {x, parameter("weight", 1), parameter("bias", 0)},
                          {{"epsilon", static_cast<float>(normalisationIn(trace, call)->epsilon)}});
}

}  // namespace

std::unordered_map<ValueId, const ModuleCall*> findIdioms(const Trace& trace) {
  std::unordered_map<ValueId, const ModuleCall*> calls;
  for (const ModuleCall& call : trace.calls) {
    if (idiomOf(trace, call) != Idiom::None) calls.emplace(call.output.tensor().id(), &call);
  }
  return calls;
}

std::string translateIdiom(Translator& t, const ModuleCall& call) {
  Builder& builder = t.builder();
  const Idiom idiom = idiomOf(t.samples().lead(), call);
  std::string x = t.nameOf(call.input.tensor().id());
  if (idiom == Idiom::InstanceNorm) return instanceNorm(t, x, call);

  Sizes from = t.samples().shapeOf(call.input.tensor().id());
  Sizes to = t.outputShape();
  const bool isOneImage = from.size() == 3;
  if (isOneImage) {
    x = builder.node("Unsqueeze", {x, builder.integers({0})});
    from.insert(from.begin(), t.fixed(1));
    to.insert(to.begin(), t.fixed(1));
  }
  const std::string y =
      idiom == Idiom::PixelShuffle
          ? builder.node("DepthToSpace", {x},
                         {{"blocksize", to.back().front() / from.back().front()}, {"mode", "CRD"}})
          : resize(t, x, from, to, idiom);
  return isOneImage ? builder.node("Squeeze", {y, builder.integers({0})}) : y;
}

}  // namespace wick::onnx
