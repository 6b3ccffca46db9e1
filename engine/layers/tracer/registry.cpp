#include "engine/layers/tracer/registry.h"

#include <algorithm>

#include "engine/layers/families/layer.h"

namespace wick::layers {

namespace {

Layers collectLayers() {
  Layers all;
  for (const auto family : {activationLayers,
                            arithmeticLayers,
                            containerLayers,
                            convolutionLayers,
                            criterionLayers,
                            cudnnRnnLayers,
                            decoratorLayers,
                            distanceLayers,
                            gradientLayers,
                            graphLayers,
                            irregularPoolingLayers,
                            linearLayers,
                            localNormalizationLayers,
                            lookupLayers,
                            normalizationLayers,
                            opennmtLayers,
                            paddingLayers,
                            poolingLayers,
                            randomLayers,
                            recurrentLayers,
                            reductionLayers,
                            resamplingLayers,
                            sequenceLayers,
                            shapeLayers,
                            softmaxLayers,
                            sparseConvolutionLayers,
                            tableLayers}) {
    for (const Layer& layer : family()) all.push_back(layer);
  }
  std::sort(all.begin(), all.end(), [](const Layer& a, const Layer& b) { return a.id < b.id; });
  return all;
}

}  // namespace

Values Layer::trace(Call& call, const Values& input) const {
  if (const auto* general = std::get_if<General>(&function)) return (*general)(call, input);
  const auto* ofTensor = std::get_if<OfTensor>(&function);
  const Var output = ofTensor != nullptr ? (*ofTensor)(call, tensorOf(input))
                                         : std::get<ToTensor>(function)(call, input);
  // A function with nothing to do returns its argument, where Torch7 would have copied it.
  const compute::Program& program = call.program();
  const bool isOwn = program.operations()[program.producer(output.id())].scope == program.scope();
  return isOwn || call.isShared(output) ? output : compute::identity(output);
}

const Layers& allLayers() {
  static const Layers all = collectLayers();
  return all;
}

const Layer* findLayer(std::string_view id) {
  const Layers& all = allLayers();
  const auto found = std::partition_point(all.begin(), all.end(),
                                          [&](const Layer& layer) { return layer.id < id; });
  return found != all.end() && found->id == id ? &*found : nullptr;
}

}  // namespace wick::layers
