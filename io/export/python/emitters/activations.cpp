// Element-wise functions of one tensor, and softmax.

#include "io/export/python/emitters/emitter.h"

namespace wick::python {
namespace {

bool isRelu(const Site& site) {
  return site.number("threshold") == 0 && site.number("val") == 0;
}

Part thresholdLayer(Site& site) {
  if (isRelu(site)) return Part("nn.ReLU");
  return Part("nn.Threshold")
      .given("threshold", site.number("threshold"))
      .given("value", site.number("val"));
}

Symbol thresholdFormula(Site& site, const Symbol& x) {
  return pattern(isRelu(site) ? "F.relu({x})" : "F.threshold({x}, {threshold}, {val})")(site, x);
}

Part clampTo(double low, double high) {
  if (low >= high) unsupported("its lower bound is not below its upper bound");
  return Part("nn.Hardtanh").given("min_val", low).given("max_val", high);
}

Part hardTanhLayer(Site& site) {
  return clampTo(site.number("min_val", -1), site.number("max_val", 1));
}

Part preluLayer(Site& site) {
  const int64_t planes = std::max<int64_t>(site.nonNegative("nOutputPlane", 0), 1);
  Part layer = Part("nn.PReLU").with(site.tensor("weight", {planes}));
  return planes == 1 ? layer : forBatches(site, std::move(layer).sized("channels", planes), 2);
}

/// A layer with one setting.
Emitter::Layer configured(const char* type, const char* argument, const char* field,
                          std::optional<double> fallback = {}) {
  return [=](Site& site) { return Part(type).given(argument, site.number(field, fallback)); };
}

Symbol creluFormula(Site& site, const Symbol& x) {
  return code("F.relu(torch.cat([{0}, -{0}], {1}))", x, site.axis(x, 1, "nInputDims"));
}

Symbol powerFormula(Site& site, const Symbol& x) {
  return code("{}**{}", x, Literal(site.number("pow")));
}

/// The features of a vector or of an image. A model that was seen with batches gets the usual 1.
std::optional<int64_t> featureAxis(const Site& site) {
  if (site.alwaysHasRank([](int rank) { return rank <= 2; })) return -1;
  return site.fixedAxis([](int rank) { return 1 - rank % 2; });
}

Emitter softmax(std::string_view classes, const char* type, const char* function) {
  return {classes,
          [=](Site& site) -> std::optional<Part> {
            const std::optional<int64_t> axis = featureAxis(site);
            return axis ? std::optional(Part(type).given("dim", *axis)) : std::nullopt;
          },
          [=](Site& site, const Symbol& x) {
            const std::optional<int64_t> axis = featureAxis(site);
            return axis ? code("{}({}, {})", function, x, *axis)
                        : code("{0}({1}, 1 - {1}.dim() % 2)", function, x);
          }};
}

/// cudnn normalises over the planes of each pixel, or over all of a sample.
Symbol cudnnSoftmaxFormula(Site& site, const Symbol& x) {
  const std::string_view name = site.info().name;
  const bool isVolumetric = name.starts_with("cudnn.Volumetric");
  const bool namesLogarithm = name == "cudnn.LogSoftMax" || name == "cudnn.VolumetricLogSoftMax";
  const bool isLog =
      namesLogarithm || (!isVolumetric && site.text("algorithm") == "CUDNN_SOFTMAX_LOG");
  const char* function = isLog ? "F.log_softmax" : "F.softmax";
  if (isVolumetric) return code("{}({}, -4)", function, x);
  const bool isPerPixel =
      name.starts_with("cudnn.Spatial") && site.text("mode") != "CUDNN_SOFTMAX_MODE_INSTANCE";
  if (isPerPixel || featureAxis(site) == -1) return softmax("", "", function).formula(site, x);
  return code("{0}({1}.flatten(1 - {1}.dim() % 2), -1).reshape_as({1})", function, x);
}

}  // namespace

Emitters activationEmitters() {
  return {
      {"nn.Abs", {}, pattern("absolute({x})")},
      {"nn.CReLU", {}, creluFormula},
      {.classes = "nn.Clamp", .layer = hardTanhLayer, .isChain = true},
      {"nn.ELU", configured("nn.ELU", "alpha", "alpha", 1), pattern("F.elu({x}, {alpha=1})")},
      {"nn.Exp", {}, pattern("torch.exp({x})")},
      {"nn.GatedLinearUnit",
       [](Site& site) {
         const int64_t dimension = site.integer("dim", -1);
         return Part("nn.GLU").given("dim", dimension < 0 ? dimension : dimension - 1);
       }},
      {"nn.HardShrink", configured("nn.Hardshrink", "lambd", "lambda", 0.5)},
      {"nn.HardTanh", hardTanhLayer},
      {"nn.LeakyReLU", configured("nn.LeakyReLU", "slope", "negval"),
       pattern("F.leaky_relu({x}, {negval})")},
      {"nn.Log", {}, pattern("torch.log({x})")},
      {"nn.LogSigmoid", plain("nn.LogSigmoid"), pattern("F.logsigmoid({x})")},
      {"nn.PReLU", preluLayer},
      {"nn.Power", {}, powerFormula},
      {"nn.ReLU nn.Threshold", thresholdLayer, thresholdFormula},
      {"nn.ReLU6", plain("nn.ReLU6"), pattern("F.relu6({x})")},
      {"nn.Sigmoid cudnn.Sigmoid", plain("nn.Sigmoid"), pattern("torch.sigmoid({x})")},
      {"nn.SoftPlus",
       [](Site& site) {
         return Part("nn.Softplus")
             .named("beta", site.number("beta", 1), 1)
             .named("threshold", site.number("threshold", 20), 20);
       }},
      {"nn.SoftShrink", configured("nn.Softshrink", "lambd", "lambda", 0.5)},
      {"nn.SoftSign", plain("nn.Softsign"), pattern("F.softsign({x})")},
      {"nn.Sqrt", {}, pattern("root({x})")},
      {"nn.Square", {}, pattern("torch.square({x})")},
      {"nn.Tanh cudnn.Tanh", plain("nn.Tanh"), pattern("torch.tanh({x})")},
      {"nn.TanhShrink", plain("nn.Tanhshrink"), pattern("F.tanhshrink({x})")},
      {"cudnn.ClippedReLU", [](Site& site) { return clampTo(0, site.number("ceiling")); }},
      {"cudnn.ReLU", plain("nn.ReLU"), pattern("F.relu({x})")},
      {"nn.LeakyReLU@waifu2x w2nn.LeakyReLU",
       {},
       pattern("torch.where({x} < 0, {x} * {negative_scale}, {x})")},

      softmax("nn.LogSoftMax nn.SpatialLogSoftMax", "nn.LogSoftmax", "F.log_softmax"),
      softmax("nn.SoftMax nn.SpatialSoftMax", "nn.Softmax", "F.softmax"),
      softmax("nn.SoftMin", "nn.Softmin", "F.softmin"),
      {"cudnn.LogSoftMax cudnn.SoftMax cudnn.SpatialLogSoftMax cudnn.SpatialSoftMax "
       "cudnn.VolumetricLogSoftMax cudnn.VolumetricSoftMax",
       {},
       cudnnSoftmaxFormula},
  };
}

}  // namespace wick::python
