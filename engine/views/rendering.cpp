#include "engine/views/rendering.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/run/picture.h"

namespace wick {
namespace {

constexpr size_t mostRanks = 5;
constexpr size_t mostLabels = 12;

/// The first sample, as planes x height x width.
struct Sample {
  int64_t planes = 1;
  int64_t height = 1;
  int64_t width = 1;
  std::vector<float> values;

  int64_t pixels() const { return height * width; }
  std::span<const float> plane(int64_t index) const {
    return std::span(values).subspan(index * pixels(), pixels());
  }
};

/// Where the model's input is no image, a value is a batch of vectors, whatever its rank.
Sample sampleOf(const Graph& graph, const Tensor& tensor, bool isImage) {
  const Shape& size = tensor.size;
  Sample sample{size.back()};
  if (isImage && size.size() >= 3) sample = {size.size() > 3 ? size[1] : size[0], 0, size.back()};
  if (sample.height == 0)
    sample.height = tensor.count() / (size.size() > 3 ? size[0] : 1) / sample.planes / sample.width;
  sample.values.resize(sample.planes * sample.pixels());
  readElements(graph, tensor, 0, std::ssize(sample.values), Scalar::Float, sample.values.data());
  return sample;
}

/// A list of `count` texts, or a vocabulary that gives each of `count` texts its number.
std::vector<std::string> findNames(const Graph& graph, int64_t count) {
  for (const NodeId id : reachable(graph)) {
    const Table* table = graph.table(id);
    if (!table || std::ssize(table->entries) != count || count < 2) continue;
    std::vector<std::string> names(count);
    const bool isComplete = std::ranges::all_of(table->entries, [&](const Entry& entry) {
      const auto [number, name] = entry.key.isString() ? std::pair(entry.value, entry.key)
                                                       : std::pair(entry.key, entry.value);
      const int64_t at = number.toInteger().value_or(0);
      if (at < 1 || at > count || name.text().empty() || !names[at - 1].empty()) return false;
      names[at - 1] = printable(name.text());
      return true;
    });
    if (isComplete) return names;
  }
  return {};
}

std::vector<RankedClass> rank(const Graph& file, const std::vector<double>& values, size_t most) {
  const std::vector<std::string> names = findNames(file, std::ssize(values));
  std::vector<RankedClass> ranks;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isnan(values[i]))
      ranks.push_back({static_cast<int64_t>(i) + 1, names.empty() ? "" : names[i], values[i]});
  }
  std::ranges::stable_sort(ranks, std::greater(), &RankedClass::value);
  ranks.resize(std::min(ranks.size(), most));
  return ranks;
}

uint8_t byteOf(double share) {
  return share > 0 ? static_cast<uint8_t>(std::lround(255 * std::min(share, 1.0))) : 0;
}

/// Of the finite values. The second is never the first.
std::pair<double, double> rangeOf(std::span<const float> values) {
  double low = INFINITY;
  double high = -INFINITY;
  for (const float value : values) {
    if (!std::isfinite(value)) continue;
    low = std::min<double>(low, value);
    high = std::max<double>(high, value);
  }
  return low < high ? std::pair(low, high)
                    : std::pair(std::isfinite(low) ? low : 0, INFINITY * 1.0);
}

/// Undoes what was done to the input's picture.
Rendering drawPicture(Sample sample, const PictureOptions& options) {
  const auto colourOf = [&](int plane) {
    return sample.planes == 1 ? -1 : options.isBgr ? 2 - plane : plane;
  };
  for (int plane = 0; plane < sample.planes; ++plane) {
    const double mean = channelOf(options.mean, colourOf(plane));
    const double deviation = channelOf(options.deviation, colourOf(plane));
    for (float& value : std::span(sample.values).subspan(plane * sample.pixels(), sample.pixels()))
      value = static_cast<float>((value * deviation + mean - options.low) /
                                 (options.high - options.low));
  }
  const auto outside = std::ranges::count_if(
      sample.values, [](float value) { return value < -0.002F || value > 1.002F; });
  Rendering picture{Look::Picture,
                    {sample.height, sample.width, static_cast<int>(sample.planes),
                     std::vector<uint8_t>(sample.values.size())},
                    {},
                    4 * outside > std::ssize(sample.values)};
  const auto [low, high] = picture.isStretched ? rangeOf(sample.values) : std::pair(0.0, 1.0);
  for (int plane = 0; plane < sample.planes; ++plane) {
    for (int64_t i = 0; i < sample.pixels(); ++i)
      picture.bitmap.bytes[i * sample.planes + std::max(colourOf(plane), 0)] =
          byteOf((sample.plane(plane)[i] - low) / (high - low));
  }
  return picture;
}

Rendering drawLabels(const Graph& file, const Sample& sample) {
  std::vector<int64_t> best(sample.pixels());
  std::vector<float> largest(sample.pixels(), -INFINITY);
  for (int64_t plane = 0; plane < sample.planes; ++plane) {
    const std::span<const float> values = sample.plane(plane);
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i] > largest[i]) std::tie(largest[i], best[i]) = std::pair(values[i], plane);
    }
  }
  Rendering map{Look::Labels, {sample.height, sample.width}};
  std::vector<double> shares(sample.planes);
  for (const int64_t plane : best) {
    std::ranges::copy(colourOfLabel(plane + 1), std::back_inserter(map.bitmap.bytes));
    ++shares[plane];
  }
  for (double& share : shares) share /= static_cast<double>(sample.pixels());
  map.ranks = rank(file, shares, mostLabels);
  std::erase_if(map.ranks, [](const RankedClass& label) { return label.value == 0; });
  return map;
}

/// Each plane has its own range, and a dark line parts it from the next.
Rendering drawPlanes(const Sample& sample) {
  const bool isVector = sample.pixels() == 1;
  const int64_t gap = isVector ? 0 : 1;
  const auto columns =
      static_cast<int64_t>(std::ceil(std::sqrt(static_cast<double>(sample.planes))));
  const int64_t rows = (sample.planes + columns - 1) / columns;
  Bitmap bitmap{rows * (sample.height + gap) - gap, columns * (sample.width + gap) - gap, 1};
  bitmap.bytes.resize(bitmap.height * bitmap.width);
  const std::pair<double, double> ofAll = rangeOf(sample.values);
  for (int64_t plane = 0; plane < sample.planes; ++plane) {
    const std::span<const float> values = sample.plane(plane);
    const auto [low, high] = isVector ? ofAll : rangeOf(values);
    const int64_t corner = plane / columns * (sample.height + gap) * bitmap.width +
                           plane % columns * (sample.width + gap);
    for (int64_t i = 0; i < sample.pixels(); ++i)
      bitmap.bytes[corner + i / sample.width * bitmap.width + i % sample.width] =
          byteOf((values[i] - low) / (high - low));
  }
  return {Look::Planes, std::move(bitmap)};
}

}  // namespace

std::string_view nameOf(Look look) {
  constexpr std::string_view names[]{"picture", "labels", "planes", "classes"};
  return names[static_cast<size_t>(look)];
}

const Tensor* firstTensorIn(const Graph& graph, Value value) {
  while (!graph.array(value.id()).empty()) value = graph.array(value.id()).front();
  return graph.tensor(value.id());
}

const Tensor* shownTensorIn(const Inventory& file, const ModelRun& run, Value value) {
  const auto hasNames = [&](const Tensor* tensor) {
    return tensor && !tensor->isEmpty() && tensor->size.size() <= 2 &&
           !findNames(file.graph(), tensor->size.back()).empty();
  };
  const Tensor* first = firstTensorIn(run.results, value);
  const std::vector<Value> items = run.results.array(value.id());
  if (value != run.modelOutput || items.empty() || hasNames(first)) return first;
  const Tensor* last = run.results.tensor(items.back().id());
  return hasNames(last) ? last : first;
}

Rendering render(const Inventory& file, const ModelRun& run, Value value,
                 std::optional<Look> look) {
  const Tensor* tensor = shownTensorIn(file, run, value);
  const Tensor* input = firstTensorIn(run.results, run.inputData);
  if (!tensor || tensor->isEmpty()) throw RequestError("there is no tensor to show");
  const bool isImage =
      run.picture || tensor->size.size() > 3 ||
      (input && input->size.size() == 3 && input->size[0] <= 4 && input->size[1] >= 8);
  const Sample sample = sampleOf(run.results, *tensor, isImage);
  const bool hasColours = sample.planes == 1 || sample.planes == 3;
  if (!look) {
    const bool isOutput = value == run.modelOutput;
    look = sample.pixels() == 1 ? (isOutput ? Look::Classes : Look::Planes)
           : hasColours && (isOutput || value == run.inputData) ? Look::Picture
           : isOutput                                           ? Look::Labels
                                                                : Look::Planes;
  }
  if ((look == Look::Picture && !hasColours) || (look == Look::Classes && sample.pixels() > 1))
    throw RequestError(fmt::format("a tensor of {} cannot be shown as {}{}",
                                   formatShape(tensor->size), look == Look::Picture ? "a " : "",
                                   nameOf(*look)));
  if (look == Look::Picture) return drawPicture(sample, run.picture.value_or(PictureOptions()));
  if (look == Look::Labels) return drawLabels(file.graph(), sample);
  if (look == Look::Planes) return drawPlanes(sample);
  return {Look::Classes,
          {},
          rank(file.graph(), {sample.values.begin(), sample.values.end()}, mostRanks)};
}

std::array<uint8_t, 3> colourOfLabel(int64_t number) {
  // Hues a golden angle apart, in three shades.
  const double hue = std::fmod(static_cast<double>(number) * 0.381966, 1.0) * 6;
  const double brightness = std::array{0.5, 0.98, 0.76}[number % 3];
  std::array<uint8_t, 3> colour{};
  for (size_t channel = 0; channel < colour.size(); ++channel) {
    const double turn = std::fmod(5 - 2 * static_cast<double>(channel) + hue, 6.0);
    colour[channel] =
        byteOf(brightness * (1 - 0.7 * std::clamp(std::min(turn, 4 - turn), 0.0, 1.0)));
  }
  return colour;
}

}  // namespace wick
