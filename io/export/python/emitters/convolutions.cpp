// Convolutions and their transposes.

#include "engine/layers/families/windows.h"
#include "io/export/python/emitters/emitter.h"

namespace wick::python {
namespace {

using compute::Window;
using compute::WindowAxis;

/// The weight as rows x columns x window, whatever the shape that it is stored in.
Binding kernelOf(const Site& site, const Window& window) {
  const Tensor& weight = site.storedTensor("weight");
  const int64_t perColumn = elementCount(layers::kernelShape({weight.size[0]}, window));
  return site.tensor("weight",
                     layers::kernelShape({weight.size[0], weight.count() / perColumn}, window));
}

int64_t groupsOf(const Site& site) {
  return site.info().name.starts_with("cudnn.") ? site.positive("groups", 1) : 1;
}

/// `type` lacks its dimensions: "nn.Conv".
Part convolution(std::string_view type, const Window& window, Binding kernel,
                 std::optional<Binding> bias, int64_t groups = 1, const Shape& adjust = {0}) {
  std::array planes{checkedMultiply(kernel.shape[1], groups), kernel.shape[0]};
  if (type != "nn.Conv") std::swap(planes[0], planes[1]);
  const bool hasBias = bias.has_value();
  return Part(fmt::format("{}{}d", type, window.size()))
      .sized("channels", planes[0])
      .sized("channels", planes[1])
      .given("kernel_size", along(window, &WindowAxis::size))
      .named("stride", along(window, &WindowAxis::stride), 1)
      .named("padding", along(window, &WindowAxis::padBefore), 0)
      .named("output_padding", Literal::perAxis(adjust), 0)
      .named("dilation", along(window, &WindowAxis::dilation), 1)
      .named("groups", groups, 1)
      .named("bias", hasBias, true)
      .with(std::move(kernel))
      .with(std::move(bias));
}

Emitter::Layer convolutionLayer(int dimensions, bool isDilated, bool isFixed = false) {
  return [=](Site& site) {
    const Window window =
        (isDilated ? layers::dilatedWindowOf : layers::windowOf)(site, dimensions);
    Binding kernel = kernelOf(site, window);
    kernel.isFrozen = kernel.isFrozen || isFixed;
    std::optional<Binding> bias = site.optionalTensor("bias", {kernel.shape[0]});
    return convolution("nn.Conv", window, std::move(kernel), std::move(bias), groupsOf(site));
  };
}

Part depthWiseLayer(Site& site) {
  const Window window = layers::windowOf(site, 2);
  Binding kernel = site.tensors().permuted(kernelOf(site, window), {1, 0, 2, 3});
  const int64_t planes = kernel.shape[0];
  std::optional<Binding> bias = site.optionalTensor("bias", {kernel.shape[1], planes});
  kernel.shape = layers::kernelShape({planes * kernel.shape[1], 1}, window);
  if (bias) {
    bias = site.tensors().permuted(*bias, {1, 0});
    bias->shape = {kernel.shape[0]};
  }
  return convolution("nn.Conv", window, std::move(kernel), std::move(bias), planes);
}

Part fullConvolution(Site& site, int dimensions) {
  Window window = layers::windowOf(site, dimensions);
  Binding kernel = kernelOf(site, window);
  const bool isEarly = dimensions == 3 && !site.has("adjW");
  if (isEarly) kernel = site.tensors().permuted(kernel, {1, 0, 2, 3, 4});
  Shape adjust;
  for (int axis = 0; axis < dimensions; ++axis) {
    int64_t& padding = window[axis].padBefore;
    if (isEarly) padding = site.nonNegative(layers::axisField("p", axis, dimensions), padding);
    adjust.push_back(site.nonNegative(layers::axisField("adj", axis, dimensions), 0));
  }
  std::optional<Binding> bias =
      site.optionalTensor("bias", {checkedMultiply(kernel.shape[1], groupsOf(site))});
  return convolution("nn.ConvTranspose", window, std::move(kernel), std::move(bias), groupsOf(site),
                     adjust);
}

/// With {x, target}, the output gets the target's size.
Emitter fullConvolutionEmitter(std::string_view classes, int dimensions) {
  return {classes,
          [=](Site& site) -> std::optional<Part> {
            if (site.takesTable() == true) return std::nullopt;
            return fullConvolution(site, dimensions);
          },
          [=](Site& site, const Symbol& input) {
            Part layer = fullConvolution(site, dimensions);
            if (!input.isTable() && site.takesTable() != true)
              return site.call(std::move(layer), {input});
            const Symbols pair = site.items(input, 2);
            return site.call(std::move(layer),
                             {pair[0], code("{}.shape[-{}:]", pair[1], dimensions)});
          }};
}

/// Torch7 has time x features, and PyTorch features x time.
Symbol onFrames(const Site& site, Part layer, const Symbol& x) {
  return code("{}.mT", site.call(std::move(layer), {code("{}.mT", x)}));
}

Symbol temporalFormula(Site& site, const Symbol& x) {
  const bool isCudnn = site.info().name.starts_with("cudnn.");
  const WindowAxis axis{.size = site.positive(isCudnn ? "kH" : "kW"),
                        .stride = site.positive(isCudnn ? "dH" : "dW"),
                        .padBefore = isCudnn ? site.nonNegative("padH", 0) : 0};
  const int64_t outputs = site.positive("outputFrameSize");
  const Binding weight =
      site.tensor("weight", {outputs, axis.size, site.positive("inputFrameSize")});
  return onFrames(site,
                  convolution("nn.Conv", {axis}, site.tensors().permuted(weight, {0, 2, 1}),
                              site.optionalTensor("bias", {outputs})),
                  x);
}

Symbol temporalRowFormula(Site& site, const Symbol& x) {
  const int64_t features = site.positive("inputFrameSize");
  const WindowAxis axis{.size = site.positive("kW"), .stride = site.positive("dW")};
  Part layer = convolution("nn.Conv", {axis}, site.tensor("weight", {features, 1, axis.size}),
                           site.optionalTensor("bias", {features}), features);
  return site.has("featFirst") ? site.call(std::move(layer), {x})
                               : onFrames(site, std::move(layer), x);
}

Emitter::Formula connectionMap(bool isFull) {
  return [=](Site& site, const Symbol& x) {
    const Window window = layers::windowOf(site, 2);
    const int64_t outputs = site.positive("nOutputPlane");
    const int64_t rows = site.storedTensor("connTable").size[0];
    const std::string weight = site.own(site.tensor("weight", layers::kernelShape({rows}, window)));
    const std::string bias = site.own(site.tensor("bias", {outputs}));
    const std::string table = site.own(site.tensor("connTable", {rows, 2}).as("connections"));
    const Symbol dense =
        site.let(code("connected({}, {}, {}, {}){}", weight, table, site.positive("nInputPlane"),
                      outputs, isFull ? ".transpose(0, 1)" : ""),
                 "weight");
    return code("F.conv{}2d({}, {}, {}, {}, {})", isFull ? "_transpose" : "", x, dense, bias,
                along(window, &WindowAxis::stride), along(window, &WindowAxis::padBefore));
  };
}

Symbol localFormula(Site& site, const Symbol& x) {
  const Window window = layers::windowOf(site, 2);
  const Shape output{site.positive("nOutputPlane"), site.positive("oH"), site.positive("oW")};
  const Shape kernels =
      layers::kernelShape({output[1], output[2], output[0], site.positive("nInputPlane")}, window);
  const std::string weight = site.own(site.tensor("weight", kernels));
  return code("local_convolution({}, {}, {}, {}) + {}", x, weight,
              along(window, &WindowAxis::stride), along(window, &WindowAxis::padBefore),
              site.own(site.tensor("bias", output)));
}

}  // namespace

Literal along(const Window& window, int64_t WindowAxis::* setting) {
  Shape values;
  for (const WindowAxis& axis : window) values.push_back(axis.*setting);
  return Literal::perAxis(values);
}

Emitters convolutionEmitters() {
  return {
      {"nn.SpatialConvolution nn.SpatialConvolutionMM cudnn.SpatialConvolution",
       convolutionLayer(2, false)},
      {"nn.SpatialDilatedConvolution cudnn.SpatialDilatedConvolution", convolutionLayer(2, true)},
      {"nn.VolumetricConvolution cudnn.VolumetricConvolution", convolutionLayer(3, false)},
      {"nn.VolumetricDilatedConvolution cudnn.VolumetricDilatedConvolution",
       convolutionLayer(3, true)},
      {"w2nn.EdgeFilter w2nn.RandomBinaryConvolution", convolutionLayer(2, false, true)},
      {"nn.SpatialDepthWiseConvolution", depthWiseLayer},
      fullConvolutionEmitter("nn.SpatialFullConvolution cudnn.SpatialFullConvolution", 2),
      fullConvolutionEmitter("nn.VolumetricFullConvolution cudnn.VolumetricFullConvolution", 3),
      {"nn.TemporalConvolution cudnn.TemporalConvolution", {}, temporalFormula},
      {"nn.TemporalRowConvolution", {}, temporalRowFormula},
      {"nn.SpatialConvolutionLocal", {}, localFormula},
      {"nn.SpatialConvolutionMap", {}, connectionMap(false)},
      {"nn.SpatialFullConvolutionMap", {}, connectionMap(true)},
  };
}

}  // namespace wick::python
