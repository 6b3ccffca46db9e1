// Elementwise primitives, alone or in chains. A chain goes through its tensors a block at a time,
// so that the values between its links stay in the cache.

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/compute/cpu/elementwise.h"
#include "engine/compute/cpu/kernels.h"
#include "engine/compute/cpu/tiles.h"

namespace wick::compute::cpu {
namespace {

constexpr int64_t blockElements = 512;
static_assert(Chain::mostParts < mostTileSides);

/// Where a block of a value is: in a tensor, or else only in the scratch memory.
struct Place {
  std::optional<size_t> tensor;
  bool isRead = false;
};

struct Step {
  ElementFunction function;
  /// Places.
  std::vector<size_t> operands;
  size_t result = 0;
};

/// A rectangle of a tile.
struct Block {
  int64_t row, column, rows, columns;

  TileSide in(const TileSide& side, size_t width) const {
    return {side.data + (row * side.rowStride + column * side.stride) * static_cast<int64_t>(width),
            side.rowStride, side.stride};
  }
  bool isDenseIn(const TileSide& side) const {
    return side.stride == 1 && (rows == 1 || side.rowStride == columns);
  }
};

class Plan {
public:
  Plan(Arena& arena, const ValueType& type, const std::vector<Chain::Link>& links,
       const Arrays& inputs)
      : arena_(arena), type_(type), inputs_(inputs), placeOfInput_(inputs.size()) {
    chooseLayout();
    // The first tensor sets the order in which tiles are taken. It has no place.
    tensors_.push_back({nullptr, type.element, type.shape, stridesOf(type.shape, layout_)});
    findLastReaders(links);
    for (const Chain::Link& link : links) add(link);
    tensors_[0].data = results_.at(0).data;
  }

  Arrays run() && {
    withReal(type_.element, [&]<class T>(T) {
      forEachTile(tensors_, [&](const Tile& tile) { runTile<T>(tile); }, std::ssize(steps_));
    });
    return std::move(results_);
  }

private:
  /// Channels-last if any whole input is, since that one came from a convolution or goes to one.
  void chooseLayout() {
    const Layout image = channelsLast(type_.shape.size());
    const auto merit = [&](const Array& input) {
      const bool hasRank = input.shape.size() == image.size();
      return std::tuple(hasRank, input.count(), hasRank && input.hasLayout(image), input.spare);
    };
    layout_ = std::ranges::max_element(inputs_, {}, merit)->layout;
  }

  /// By input: the link from which on its memory is free, or none.
  void findLastReaders(const std::vector<Chain::Link>& links) {
    freeFrom_.assign(inputs_.size(), 0);
    for (size_t i = 0; i < links.size(); ++i) {
      for (const Chain::Operand operand : links[i].operands) {
        if (operand.isLink) continue;
        // The place of a slice is read by later links too.
        const bool isSlice = std::holds_alternative<Slice>(*links[i].primitive);
        freeFrom_[operand.index] = std::max(freeFrom_[operand.index], isSlice ? SIZE_MAX : i);
      }
    }
  }

  size_t addPlace(std::optional<Strided> tensor, bool isRead) {
    if (tensor) tensors_.push_back(std::move(*tensor));
    places_.push_back({tensor ? std::optional(tensors_.size() - 1) : std::nullopt, isRead});
    return places_.size() - 1;
  }

  size_t placeOf(Chain::Operand operand) {
    if (operand.isLink) return placeOfLink_[operand.index];
    std::optional<size_t>& place = placeOfInput_[operand.index];
    if (!place) place = addPlace(inputs_[operand.index].expanded(type_.shape), true);
    return *place;
  }

  size_t alongPlanes(const Array& vector) {
    Strided planes{vector.data, vector.element, type_.shape, Shape(type_.shape.size())};
    planes.strides[1] = 1;
    return addPlace(planes, true);
  }

  Step batchNormStep(const BatchNorm& settings, const std::vector<Chain::Operand>& operands) {
    const auto vector = [&](size_t at) -> const Array& { return inputs_[operands[at].index]; };
    const Array& scale = scales_.emplace_back(allocateLike(arena_, vector(1)));
    withReal(type_.element, [&]<class T>(T) {
      for (int64_t c = 0; c < type_.shape[1]; ++c) {
        scale.as<T>()[c] =
            static_cast<T>(vector(1).template as<T>()[c] /
                           std::sqrt(vector(4).template as<T>()[c] + settings.epsilon));
      }
    });
    return {
        Normalise(),
        {placeOf(operands[0]), alongPlanes(vector(3)), alongPlanes(scale), alongPlanes(vector(2))}};
  }

  Step stepOf(const Chain::Link& link) {
    const Primitive& primitive = *link.primitive;
    if (const auto* norm = std::get_if<BatchNorm>(&primitive))
      return batchNormStep(*norm, link.operands);
    if (const auto* slice = std::get_if<Slice>(&primitive)) {
      const Array& whole = inputs_[link.operands[0].index];
      return {
          Identity(),
          {addPlace(whole.narrowed(slice->axis, slice->start, type_.shape[slice->axis]), true)}};
    }
    Step step;
    if (const auto* unary = std::get_if<Unary>(&primitive)) step.function = *unary;
    if (const auto* binary = std::get_if<Binary>(&primitive)) step.function = *binary;
    if (std::holds_alternative<Select>(primitive)) step.function = Select();
    for (const Chain::Operand operand : link.operands) step.operands.push_back(placeOf(operand));
    return step;
  }

  Array memoryForResult() {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const Array& input = inputs_[i];
      if (!input.spare || freeFrom_[i] > placeOfLink_.size() || input.shape != type_.shape ||
          !input.hasLayout(layout_))
        continue;
      freeFrom_[i] = SIZE_MAX;
      return inLayout(arena_, input, layout_);
    }
    return allocate(arena_, type_, layout_);
  }

  void add(const Chain::Link& link) {
    Step step = stepOf(link);
    if (std::holds_alternative<Identity>(step.function) && !link.isKept)
      return placeOfLink_.push_back(step.operands[0]);
    step.result = link.isKept ? addPlace(results_.emplace_back(memoryForResult()), false)
                              : addPlace(std::nullopt, false);
    placeOfLink_.push_back(step.result);
    steps_.push_back(std::move(step));
  }

  template <class T>
  void runTile(const Tile& tile) const {
    alignas(64) T scratch[Chain::mostParts][blockElements];
    std::array<T*, Chain::mostParts> blocks{};
    const int64_t columns = std::min(tile.columns, blockElements);
    const int64_t rows = blockElements / columns;
    // Copies between a tensor and the scratch memory, where its block is not dense.
    const auto exchange = [&](size_t place, const Block& block) {
      const TileSide side = block.in(tile.sides[*places_[place].tensor], sizeof(T));
      const TileSide own{reinterpret_cast<std::byte*>(scratch[place]), block.columns, 1};
      places_[place].isRead ? copyElements<T>(side, own, block.rows, block.columns)
                            : copyElements<T>(own, side, block.rows, block.columns);
    };
    for (int64_t row = 0; row < tile.rows; row += rows) {
      for (int64_t column = 0; column < tile.columns; column += columns) {
        const Block block{row, column, std::min(rows, tile.rows - row),
                          std::min(columns, tile.columns - column)};
        for (size_t place = 0; place < places_.size(); ++place) {
          blocks[place] = scratch[place];
          if (!places_[place].tensor) continue;
          const TileSide& side = tile.sides[*places_[place].tensor];
          // What is the same in every block is copied for the first alone.
          const bool isCopied = row + column > 0 && (side.rowStride == 0 || tile.rows == 1) &&
                                (side.stride == 0 || tile.columns == columns);
          if (block.isDenseIn(side)) {
            blocks[place] = block.in(side, sizeof(T)).template row<T>(0);
          } else if (places_[place].isRead && !isCopied) {
            exchange(place, block);
          }
        }
        for (const Step& step : steps_) {
          ElementOperands<T> operands{};
          for (size_t i = 0; i < step.operands.size(); ++i) operands[i] = blocks[step.operands[i]];
          apply(step.function, operands, blocks[step.result], block.rows * block.columns);
          if (places_[step.result].tensor && blocks[step.result] == scratch[step.result])
            exchange(step.result, block);
        }
      }
    }
  }

  Arena& arena_;
  const ValueType& type_;
  const Arrays& inputs_;
  Layout layout_;
  std::vector<size_t> freeFrom_;
  std::vector<std::optional<size_t>> placeOfInput_;
  std::vector<size_t> placeOfLink_;

  std::vector<Strided> tensors_;
  std::vector<Place> places_;
  std::vector<Step> steps_;
  Arrays scales_;
  Arrays results_;
};

}  // namespace

Arrays computeChain(Arena& arena, const ValueType& type, const std::vector<Chain::Link>& links,
                    const Arrays& inputs) {
  return Plan(arena, type, links, inputs).run();
}

Array computeAsChain(const Primitive& primitive, const KernelCall& call) {
  Chain::Link link{&primitive, {}, true};
  for (size_t i = 0; i < call.operands.size(); ++i) link.operands.push_back({false, i});
  return computeChain(call.arena, call.result, {link}, call.operands)[0];
}

void addBias(Arena& arena, const Array& y, const Array& bias) {
  Shape planes(y.shape.size(), 1);
  planes[1] = y.shape[1];
  Arrays operands{y, {{bias.data, bias.element, planes, stridesOf(planes, y.layout)}, y.layout}};
  operands[0].spare = true;
  const Primitive add = Binary{BinaryFunction::Add};
  computeChain(arena, {y.element, y.shape}, {{&add, {{false, 0}, {false, 1}}, true}}, operands);
}

}  // namespace wick::compute::cpu
