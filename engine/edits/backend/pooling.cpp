#include <algorithm>

#include "engine/edits/backend/conversion.h"

namespace wick {
namespace {

struct Axis {
  char letter = 'W';
  int64_t kernel = 0;
  int64_t stride = 0;
  int64_t pad = 0;
};

/// A pooling window, as its class reads it from the fields.
struct Window {
  bool isAverage = false;
  bool isVolumetric = false;
  bool ceil = false;
  bool isPadded = false;
  std::vector<Axis> axes;
};

Window windowOf(const Conversion& module) {
  Window window{.isAverage = module.twin().ends_with("AveragePooling"),
                .isVolumetric = module.twin().find("Volumetric") != std::string_view::npos,
                .ceil = module.field("ceil_mode").isTrue()};
  // inn's poolings always round up, and have no field to say so.
  const bool isInn = module.info().package == "inn";
  window.ceil = window.ceil || isInn;
  const Object* object = module.graph().object(module.node());
  const bool isNnVolumetric = window.isVolumetric && !module.toNn();
  if (isNnVolumetric && (window.isAverage || (object && object->version < 2))) window.ceil = false;
  // Both backends take an average pooling without ceil_mode to be from before padding existed.
  const bool ignoresPadding =
      isInn || (window.isAverage &&
                (window.isVolumetric ? isNnVolumetric : module.field("ceil_mode").isNil()));
  for (const char letter : std::string_view(window.isVolumetric ? "TWH" : "WH")) {
    const auto setting = [&](const char* prefix) {
      return module.integer(prefix + std::string{letter});
    };
    window.axes.push_back(
        {letter, setting("k"), setting("d"), ignoresPadding ? 0 : setting("pad")});
    window.isPadded |= window.axes.back().pad != 0;
  }
  return window;
}

/// In ceil mode the last window starts up to `stride - 1` past the last that fits. If that can be
/// outside the image, nn drops it (whenever any axis is padded) and cudnn.torch does not.
bool mayStartOutside(const Window& window) {
  return window.ceil && window.isPadded &&
         std::any_of(window.axes.begin(), window.axes.end(),
                     [](const Axis& axis) { return axis.pad + axis.stride > axis.kernel; });
}

Refusal checkForNn(const Window& window) {
  if (window.isAverage && window.isVolumetric && (window.isPadded || window.ceil)) {
    return "nn's volumetric average pooling has neither padding nor ceil mode";
  }
  for (const Axis& axis : window.axes) {
    if (axis.pad > axis.kernel / 2) return "nn takes no padding above half the window";
  }
  return std::nullopt;
}

Refusal checkForCudnn(const Conversion& module, const Window& window) {
  if (module.pass().unpooled.contains(module.node())) {
    return "an unpooling module reads its indices, which cudnn does not keep";
  }
  if (!window.isAverage || window.isVolumetric || module.info().package == "inn")
    return std::nullopt;
  if (!module.field("divide").isTrue()) return "it sums, and cudnn always divides";
  if (window.isPadded && !module.field("count_include_pad").isTrue()) {
    return "it leaves padding out of the average, and cudnn always counts it";
  }
  return std::nullopt;
}

}  // namespace

Refusal convertPooling(Conversion& module) {
  const Window window = windowOf(module);
  if (Refusal refusal = module.toNn() ? checkForNn(window) : checkForCudnn(module, window)) {
    return refusal;
  }
  if (mayStartOutside(window)) {
    return "in ceil mode with padding, nn drops a last window that starts outside the image, and "
           "cudnn keeps it";
  }

  // nn reads a volumetric max pooling of version 1 as being in floor mode.
  module.become(module.twin(), module.twin() == "nn.VolumetricMaxPooling" ? 2 : 1);
  module.remove({"itime", "iheight", "iwidth", "divide", "count_include_pad"});
  module.setFlag("ceil_mode", window.ceil);
  for (const Axis& axis : window.axes) {
    module.setNumber("pad" + std::string{axis.letter}, static_cast<double>(axis.pad));
  }
  if (!module.toNn()) {
    module.addCachedSize(window.axes.size() + 2);
  } else if (!window.isAverage) {
    module.set("indices", Value::node(module.change().addTensor({Scalar::Long})));
  } else if (!window.isVolumetric) {
    module.setFlag("divide", true);
    module.setFlag("count_include_pad", true);
  }
  return std::nullopt;
}

}  // namespace wick
