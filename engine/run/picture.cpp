#include "engine/run/picture.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/run/run_model.h"

namespace wick {
namespace {

/// Stretches the last axis of `rows` x `from` values to `to`, and transposes the result. Each new
/// value is a mean under a triangle that is as wide as the pixels that it stands for.
std::vector<float> resampleAndTranspose(const std::vector<float>& values, int64_t rows,
                                        int64_t from, int64_t to) {
  const double scale = static_cast<double>(from) / static_cast<double>(to);
  const double reach = std::max(scale, 1.0);
  std::vector<float> result(rows * to);
  std::vector<double> weights;
  for (int64_t at = 0; at < to; ++at) {
    const double centre = (static_cast<double>(at) + 0.5) * scale - 0.5;
    const auto first = std::max<int64_t>(0, static_cast<int64_t>(std::ceil(centre - reach)));
    weights.clear();
    for (int64_t i = first; i < from && static_cast<double>(i) < centre + reach; ++i)
      weights.push_back(1 - std::abs(static_cast<double>(i) - centre) / reach);
    const double total = std::reduce(weights.begin(), weights.end());
    for (int64_t row = 0; row < rows; ++row) {
      result[at * rows + row] = static_cast<float>(
          std::inner_product(weights.begin(), weights.end(), &values[row * from + first], 0.0) /
          total);
    }
  }
  return result;
}

/// From 0 to 255. Colour -1 is the luma of ITU-R BT.601, as image.rgb2y gives it.
std::vector<float> planeOf(const Bitmap& picture, int colour, int64_t height, int64_t width) {
  std::vector<float> plane(picture.height * picture.width);
  for (size_t i = 0; i < plane.size(); ++i) {
    const uint8_t* pixel = &picture.bytes[i * picture.channels];
    plane[i] =
        static_cast<float>(picture.channels == 1 ? pixel[0]
                           : colour >= 0 ? pixel[colour]
                                         : 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2]);
  }
  if (height == picture.height && width == picture.width) return plane;
  return resampleAndTranspose(resampleAndTranspose(plane, picture.height, picture.width, width),
                              width, picture.height, height);
}

compute::HostTensor tensorOf(const Bitmap& picture, const PictureOptions& options,
                             compute::ValueType type) {
  const Shape& shape = type.shape;
  const int64_t planes = shape.end()[-3];
  std::vector<double> values;
  values.reserve(type.count());
  for (int plane = 0; plane < planes; ++plane) {
    const int colour = planes == 1 ? -1 : options.isBgr ? 2 - plane : plane;
    const double mean = channelOf(options.mean, colour);
    const double deviation = channelOf(options.deviation, colour);
    for (const float byte : planeOf(picture, colour, shape.end()[-2], shape.back()))
      values.push_back((options.low + byte / 255.0 * (options.high - options.low) - mean) /
                       deviation);
  }
  return {std::move(type), values};
}

/// Why the model does not take one picture of that shape, or nothing.
std::string misfitOf(const Inventory& inventory, NodeId model, const Shape& shape,
                     const Progress& progress) {
  const layers::Trace trace =
      layers::tryTrace(inventory.graph(), model, layers::realType(shape), {.progress = progress});
  if (trace.error && trace.error->fault() != layers::Fault::BadInput)
    throw RequestError("cannot run " + describeError(inventory, *trace.error));
  if (trace.error) return describeError(inventory, *trace.error);
  if (trace.domains[0].kind == layers::InputDomain::Kind::Indices) return "the model takes indices";
  for (const layers::ModuleCall& call : trace.calls) {
    const bool flattens = classOf(inventory.graph(), call.module)->is(Trait::InfersBatch) &&
                          call.input.tensor().rank() > 2 && call.output.tensor().rank() == 2 &&
                          inventory.graph().field(call.module, "numElements").toInteger() ==
                              call.output.tensor().size(1);
    if (flattens && call.output.tensor().size(0) > 1 &&
        call.input.tensor().size(-1) != call.output.tensor().size(1))
      return displayPath(inventory.pathOf(call.module)) + " would make several samples of it";
  }
  return "";
}

std::optional<Shape> modelsOwnSize(const Inventory& inventory, ModuleIndex model,
                                   const Progress& progress) {
  try {
    const layers::Types input = inferInput(inventory, model, InputSize::AsCached, progress).types;
    const Shape& shape = input.tensor().shape;
    return shape.size() >= 3 ? std::optional(Shape(shape.end() - 2, shape.end())) : std::nullopt;
  } catch (const RequestError&) {
    return std::nullopt;
  }
}

/// The numbers of a short list, or the mean of each plane of a picture. Empty for anything else.
std::vector<double> channelsIn(const Graph& graph, Value value) {
  if (value.isNumber()) return {*value.toNumber()};
  std::vector<double> channels;
  for (const Value item : graph.array(value.id()))
    channels.push_back(item.toNumber().value_or(NAN));
  const Tensor* tensor = graph.tensor(value.id());
  if (tensor && !tensor->isEmpty() && tensor->count() <= 1 << 24 &&
      (tensor->count() <= 3 || (tensor->size.size() == 3 && tensor->size[0] <= 3))) {
    const std::vector<double> values = readDoubles(graph, value.id());
    const int64_t each = tensor->count() <= 3 ? 1 : tensor->count() / tensor->size[0];
    for (auto first = values.begin(); first != values.end(); first += each)
      channels.push_back(std::reduce(first, first + each) / static_cast<double>(each));
  }
  const bool fits =
      (channels.size() == 1 || channels.size() == 3) &&
      std::ranges::all_of(channels, [](double channel) { return std::isfinite(channel); });
  return fits ? channels : std::vector<double>();
}

void useHeldMean(const Inventory& inventory, PictureOptions& options,
                 std::vector<std::string>& notes) {
  const std::optional<HeldMean> held = findHeldMean(inventory);
  if (!held && options.usesHeldMean) throw RequestError("the file holds no mean for its pictures");
  if (!held) return;
  const std::string figures = fmt::format("{:.4g}", fmt::join(held->mean, ","));
  if (!options.usesHeldMean) {
    if (options.mean == std::vector{0.0})
      notes.push_back(fmt::format("The file holds a mean of {} at {}; --mean file uses it", figures,
                                  held->path));
    return;
  }
  options.mean = held->mean;
  options.deviation = held->deviation;
  // The file lists them in the order of the model's planes.
  if (options.isBgr) std::ranges::reverse(options.mean);
  if (options.isBgr) std::ranges::reverse(options.deviation);
  if (options.high == 1 && std::ranges::max(held->mean) > 1) options.high = 255;
  notes.push_back(fmt::format("Subtracted the mean {} of {}, from values of {:g} to {:g}", figures,
                              held->path, options.low, options.high));
}

std::vector<double> parseNumbers(std::string_view text) {
  std::vector<double> numbers;
  constexpr std::string_view gaps = " ,{}[]()";
  for (size_t at = text.find_first_not_of(gaps); at != text.npos;
       at = text.find_first_not_of(gaps, at)) {
    const auto [end, error] =
        std::from_chars(text.begin() + at, text.end(), numbers.emplace_back());
    at = end - text.begin();
    if (error != std::errc() || !std::isfinite(numbers.back()) ||
        (at < text.size() && gaps.find(text[at]) == gaps.npos))
      return {};
  }
  return numbers;
}

}  // namespace

std::span<const PicturePreset> picturePresets() {
  static const PicturePreset presets[]{
      {"unit", "0 to 1: ENet, VDSR, waifu2x, OpenFace", {}},
      {"imagenet",
       "ImageNet's mean and deviation: fb.resnet.torch",
       {.mean = {0.485, 0.456, 0.406}, .deviation = {0.229, 0.224, 0.225}}},
      {"caffe",
       "BGR to 255, less the mean: VGG, loadcaffe, neural style",
       {.high = 255, .mean = {123.68, 116.779, 103.939}, .isBgr = true}},
      {"signed", "-1 to 1: DCGAN, pix2pix, CycleGAN", {.low = -1}},
      {"bytes", "0 to 255", {.high = 255}}};
  return presets;
}

double channelOf(const std::vector<double>& channels, int colour) {
  if (colour >= 0) return channels[channels.size() == 1 ? 0 : colour];
  return std::reduce(channels.begin(), channels.end()) / static_cast<double>(channels.size());
}

std::optional<HeldMean> findHeldMean(const Inventory& inventory) {
  const Graph& graph = inventory.graph();
  for (const NodeId id : reachable(graph)) {
    if (graph.fieldsOf(id) == noNode ||
        (graph.table(id) && graph.object(inventory.placeOf(id).holder)))
      continue;
    const ModuleIndex module = inventory.moduleAt(id);
    for (const std::string_view name : {"mean", "img_mean", "image_mean", "mean_pixel"}) {
      // A layer with a mean of its own subtracts that itself.
      if (module != noModule && inventory.modules()[module].info->routing == Routing::Computes)
        break;
      HeldMean held{.mean = channelsIn(graph, graph.field(id, name))};
      if (held.mean.empty()) continue;
      held.path = joinPath(inventory.pathOf(id), name);
      const std::vector<double> deviation = channelsIn(graph, graph.field(id, "std"));
      if (!deviation.empty() && std::ranges::count(deviation, 0) == 0) held.deviation = deviation;
      return held;
    }
  }
  return std::nullopt;
}

std::vector<std::string> fitPicture(const Inventory& inventory, RunSettings& settings,
                                    const Progress& progress) {
  if (!settings.picture || settings.input) return {};
  const Bitmap& picture = *settings.picture;
  PictureOptions& options = settings.pictureOptions;
  if (std::ranges::count(options.deviation, 0) > 0) throw RequestError("a deviation must not be 0");
  const ModuleIndex model = inventory.chooseModule(settings.module);
  const NodeId node = inventory.modules()[model].node;
  std::vector<std::string> notes;
  useHeldMean(inventory, options, notes);

  std::string firstMisfit;
  const auto fit = [&](const Shape& size) {
    const int64_t own = picture.channels;
    for (Shape shape : {Shape{1, own}, Shape{1, 4 - own}, Shape{own}, Shape{4 - own}}) {
      shape.insert(shape.end(), size.begin(), size.end());
      const std::string misfit = misfitOf(inventory, node, shape, progress);
      if (misfit.empty()) {
        if (elementCount(shape) > 1 << 28)
          throw LimitError("an input of " + formatShape(shape) + " is too large");
        if (shape.end()[-3] < own)
          notes.emplace_back("The model takes one plane, so it got the picture's luma");
        settings.input =
            tensorOf(picture, options, {layers::naturalPrecision(inventory.graph(), node), shape});
        return true;
      }
      if (firstMisfit.empty())
        firstMisfit = fmt::format("as {}, it fails at {}", formatShape(shape), misfit);
    }
    return false;
  };
  const Shape own{picture.height, picture.width};
  if (fit(options.size.value_or(own))) return notes;
  const std::optional<Shape> size =
      options.size ? std::nullopt : modelsOwnSize(inventory, model, progress);
  if (!size || !fit(*size))
    throw RequestError("the model does not take this picture: " + firstMisfit);
  notes.push_back(fmt::format("The model does not take a picture of {}, so it was scaled to {}",
                              formatShape(own), formatShape(*size)));
  return notes;
}

std::vector<double> parseChannels(std::string_view text) {
  std::vector<double> numbers = parseNumbers(text);
  if (numbers.size() != 1 && numbers.size() != 3)
    throw RequestError(
        fmt::format("'{}' is not one number, or three for red, green and blue", printable(text)));
  return numbers;
}

void parseRange(std::string_view text, PictureOptions& options) {
  const std::vector<double> ends = parseNumbers(text);
  if (ends.size() != 2 || ends[0] == ends[1])
    throw RequestError(
        fmt::format("'{}' is not a range such as 0,1 or -1,1 or 0,255", printable(text)));
  options.low = ends[0];
  options.high = ends[1];
}

Shape parsePictureSize(std::string_view text) {
  Shape size = parseShape(text);
  if (size.size() > 2)
    throw RequestError(
        fmt::format("'{}' is not a height and width, such as 360x640", printable(text)));
  size.resize(2, size[0]);
  return size;
}

}  // namespace wick
