#include "engine/catalog/conventions.h"

#include <algorithm>

namespace wick {

Traits traitsByConvention(const ClassInfo& info) {
  const std::string_view name = info.name.substr(info.name.find('.') + 1);
  Traits traits;
  if (name.starts_with("Spatial") || name.starts_with("Volumetric")) {
    traits.add({Trait::DenseOutput});
  }
  if (name.ends_with("Table") && info.outputViewsInput) traits.add({Trait::MayGiveTable});
  if (info.package == "cudnn") traits.add({Trait::OnlyOnCuda});
  return traits;
}

UsualInput usualInputOf(std::string_view className) {
  const auto has = [&](std::string_view word) {
    return className.find(word) != std::string_view::npos;
  };
  UsualInput usual;
  if (has("Spatial") || has("Instance") || has("Pixel")) {
    usual.rank = 4;
  } else if (has("Volumetric")) {
    usual.rank = 5;
  } else if (has("Temporal") || has("Seq") || has("LSTM") || has("RNN") || has("MM")) {
    usual.rank = 3;
  }
  usual.isSequence = className.ends_with("Sequencer");
  usual.isTable =
      usual.isSequence || className.ends_with("Table") || className.ends_with("Distance");
  return usual;
}

bool sizesParameters(std::string_view field) {
  constexpr std::string_view names[]{"nInputPlane",
                                     "nOutputPlane",
                                     "kT",
                                     "kW",
                                     "kH",
                                     "groups",
                                     "nOutput",
                                     "nIndex",
                                     "inputFrameSize",
                                     "outputFrameSize",
                                     "inputSize",
                                     "outputSize",
                                     "hiddenSize",
                                     "numLayers",
                                     "inputsize",
                                     "outputsize",
                                     "hiddensize",
                                     "input_dim",
                                     "hidden_dim",
                                     "affine"};
  return std::ranges::find(names, field) != std::end(names);
}

bool isWholeSetting(std::string_view field) {
  const bool isAlongAxis = field.ends_with('T') || field.ends_with('W') || field.ends_with('H');
  return isAlongAxis || field.starts_with("pad") || field.starts_with("dim") ||
         field.ends_with("Dim") || field.ends_with("Dims") || field.ends_with("Dimension") ||
         field == "index" || field == "length" || field == "size" || field == "rho";
}

std::string_view withoutNn(std::string_view className) {
  return className.starts_with("nn.") ? className.substr(3) : className;
}

}  // namespace wick
