#include "engine/run/infer/repairs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include "engine/catalog/conventions.h"
#include "engine/graph/elements.h"

namespace wick {
namespace {

using layers::Types;
using Axes = std::vector<size_t>;

constexpr int64_t largestScanned = 330;
constexpr int64_t largestSize = int64_t{1} << 26;
constexpr int64_t longestTable = 64;

/// The positions, in `flatten()`, of the input tensors that `values` are computed from.
std::vector<size_t> feedersOf(const layers::Trace& trace, const layers::Values& values) {
  const compute::Program& program = *trace.program;
  std::vector<bool> feeds(program.valueCount());
  std::vector<compute::ValueId> pending;
  values.forEach([&](const compute::Var& value) {
    if (value) pending.push_back(value.id());
  });
  while (!pending.empty()) {
    const compute::ValueId id = pending.back();
    pending.pop_back();
    if (feeds[id]) continue;
    feeds[id] = true;
    const std::vector<compute::ValueId>& operands =
        program.operations()[program.producer(id)].operands;
    pending.insert(pending.end(), operands.begin(), operands.end());
  }
  std::vector<size_t> feeders;
  const std::vector<compute::Var> inputs = trace.input.flatten();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (feeds[inputs[i].id()]) feeders.push_back(i);
  }
  // Noise and masks are computed from no input, but take their shapes from one.
  if (feeders.empty()) {
    feeders.resize(inputs.size());
    std::iota(feeders.begin(), feeders.end(), 0);
  }
  return feeders;
}

/// Puts `count` tensors in place of the one at `target`, in a new table or in the one around it.
Types repeated(const Types& input, size_t target, size_t count, bool newTable, size_t& position) {
  if (!input.isTable()) {
    return position++ == target && newTable ? Types::table(std::vector<Types>(count, input))
                                            : input;
  }
  std::vector<Types> items;
  bool holdsTarget = false;
  for (const Types& item : input.items()) {
    holdsTarget = holdsTarget || (!item.isTable() && position == target);
    items.push_back(repeated(item, target, count, newTable, position));
  }
  if (holdsTarget && !newTable) items.resize(count, Types(items.back()));
  return Types::table(std::move(items));
}

class Repairer {
public:
  Repairer(const Types& input, const layers::Trace& failed)
      : input_(input), tensors_(input.flatten()), graph_(*failed.graph), error_(*failed.error) {
    constexpr size_t mostAlone = 8;
    const auto call = std::find_if(failed.calls.rbegin(), failed.calls.rend(),
                                   [](const layers::ModuleCall& made) { return !made.returned; });
    const layers::Values& arrived = call == failed.calls.rend() ? failed.input : call->input;
    arrived_ = layers::typesOf(arrived);
    feeders_ = feedersOf(failed, arrived);
    if (feeders_.size() > 1) groups_.push_back(feeders_);
    if (feeders_.size() > mostAlone) feeders_.erase(feeders_.begin(), feeders_.end() - mostAlone);
    for (const size_t feeder : feeders_) groups_.push_back({feeder});
  }

  std::vector<Repair> suggest(bool scanAll) {
    if (const auto& mismatch = error_.mismatch()) meetSize(*mismatch);
    meetReshape();
    changeTables();
    changeRanks();
    matchNeighbours();
    scanSizes(scanAll);
    return std::move(repairs_);
  }

private:
  /// Offers `change` for all the tensors that reach the failed module, and for each alone.
  void reshape(double cost, bool isStep, const std::function<void(Shape&)>& change) {
    for (const std::vector<size_t>& group : groups_) {
      std::vector<compute::ValueType> tensors = tensors_;
      for (const size_t feeder : group) change(tensors[feeder].shape);
      const bool valid =
          std::all_of(tensors.begin(), tensors.end(), [](const compute::ValueType& tensor) {
            return std::all_of(tensor.shape.begin(), tensor.shape.end(),
                               [](int64_t size) { return size > 0 && size <= largestSize; });
          });
      if (valid && tensors != tensors_)
        repairs_.push_back({input_.with(std::move(tensors)), cost, isStep});
    }
  }

  void setAxes(double cost, const Axes& axes, size_t rank, int64_t size) {
    reshape(cost, false, [&](Shape& shape) {
      if (shape.size() != rank) return;
      for (const size_t axis : axes) shape[axis] = size;
    });
  }

  void meetSize(const layers::SizeMismatch& mismatch) {
    if (mismatch.found <= 0 || mismatch.expected <= 0 || mismatch.expected > largestSize) return;
    for (size_t axis = 0; axis < 5; ++axis) {
      const auto onAxis = [&](double cost, const std::function<int64_t(int64_t)>& resized) {
        reshape(cost, true, [&](Shape& shape) {
          if (axis < shape.size()) shape[axis] = resized(shape[axis]);
        });
      };
      // The batch is the last thing to suspect.
      const double doubt = static_cast<int>(axis) == mismatch.axis ? 0 : axis == 0 ? 2 : 0.5;
      onAxis(doubt,
             [&](int64_t size) { return size == mismatch.found ? mismatch.expected : size; });
      if (axis == 0) continue;
      onAxis(2 + doubt, [&](int64_t size) { return size + mismatch.expected - mismatch.found; });
      onAxis(2 + doubt, [&](int64_t size) {
        return size * mismatch.expected % mismatch.found == 0
                   ? size * mismatch.expected / mismatch.found
                   : size;
      });
    }
  }

  /// View and Reshape state the sizes of one sample.
  void meetReshape() {
    const NodeId sizes = graph_.field(error_.module(), "size").id();
    if (!graph_.storage(sizes) || graph_.storage(sizes)->count > 4) return;
    Shape batch{2};
    for (const int64_t size : readIntegers(graph_, sizes)) {
      if (size > 0) batch.push_back(size);
    }
    const bool isImage = !arrived_.isTable() && arrived_.tensor().shape.size() > 2;
    reshape(isImage ? 2 : 0.5, false, [&](Shape& shape) { shape = batch; });
    if (!isImage || batch.size() != 2) return;
    // Flattened features grow with the area of the image, so the side is near this multiple.
    const Shape& found = arrived_.tensor().shape;
    const double ratio = std::sqrt(static_cast<double>(batch[1]) * static_cast<double>(found[0]) /
                                   static_cast<double>(elementCount(found)));
    reshape(0.9, false, [&](Shape& shape) {
      if (shape.size() == 4 && ratio < 1e3)
        shape[2] = shape[3] = std::llround(static_cast<double>(shape[3]) * ratio);
    });
  }

  std::vector<int64_t> statedCounts() const {
    const NodeId module = error_.module();
    const auto setting = [&](NodeId holder, std::string_view name) {
      return std::abs(graph_.field(holder, name).toInteger().value_or(0));
    };
    const Routing routing = classOf(graph_, module)->routing;
    if (routing == Routing::ParallelTable)
      return {std::ssize(graph_.array(graph_.field(module, "modules").id()))};
    if (routing == Routing::SelectTable) return {setting(module, "index")};
    if (routing == Routing::NarrowTable)
      return {setting(module, "offset") + setting(module, "length") - 1};
    std::vector<int64_t> counts{setting(module, "nInputs")};
    for (const NodeId data : graphNodeData(graph_, module))
      counts.push_back(setting(data, "nSplitOutputs"));
    return counts;
  }

  void changeTables() {
    const UsualInput guess = usualInputOf(graph_.className(error_.module()));
    const double usual = guess.isTable && !arrived_.isTable() ? 0.6 : 3;
    std::vector<std::pair<int64_t, double>> counts{
        {2, usual}, {3, guess.isSequence ? 0.5 : usual + 0.5}, {1, 4}};
    if (classOf(graph_, error_.module())->is(Trait::TakesTables) && input_.isTable()) {
      repairs_.push_back({Types::table({input_, input_}), 0.2, true});
    }
    for (const int64_t count : statedCounts()) counts.emplace_back(count, count == 1 ? 2 : 0.2);
    for (const auto& [count, cost] : counts) {
      if (count < 1 || count > longestTable || tensors_.size() > 4 * longestTable) continue;
      for (const size_t feeder : feeders_) {
        for (const bool newTable : {false, true}) {
          size_t position = 0;
          repairs_.push_back({repeated(input_, feeder, count, newTable, position),
                              cost + (newTable == arrived_.isTable() ? 0.3 : 0), true});
        }
      }
    }
  }

  void changeRanks() {
    const size_t likeliest = usualInputOf(graph_.className(error_.module())).rank;
    double cost = 1;
    for (const size_t rank : {2, 1, 4, 3, 5}) {
      reshape(rank == likeliest ? 0.4 : cost += 0.1, true, [&](Shape& shape) {
        if (shape.size() != rank) shape = usualShape(rank);
      });
    }
  }

  /// Where tensors meet, as in a sum or a product, one may have to take its sizes from another.
  void matchNeighbours() {
    constexpr size_t mostNeighbours = 6;
    std::vector<compute::ValueType> neighbours = arrived_.flatten();
    if (neighbours.size() < 2) return;
    neighbours.resize(std::min(neighbours.size(), mostNeighbours));
    std::set<int64_t> sizes;
    for (const compute::ValueType& neighbour : neighbours) {
      if (neighbour.shape.empty()) continue;
      reshape(0.8, false, [&](Shape& shape) { shape = neighbour.shape; });
      sizes.insert(neighbour.shape.begin(), neighbour.shape.end());
    }
    for (const int64_t size : sizes) {
      for (size_t fromEnd = 1; fromEnd <= 4; ++fromEnd) {
        reshape(2.5, false, [&](Shape& shape) {
          if (fromEnd <= shape.size()) shape[shape.size() - fromEnd] = size;
        });
      }
    }
  }

  void scanSizes(bool scanAll) {
    struct Scan {
      size_t rank;
      Axes axes;
      double cost;
    };
    static const std::vector<Scan> scans{{4, {2, 3}, 1}, {5, {3, 4}, 1.5}, {5, {2, 3, 4}, 1.5},
                                         {5, {2}, 2},    {3, {1}, 1.5},    {2, {1}, 2},
                                         {3, {2}, 3},    {3, {1, 2}, 4},   {4, {3}, 4},
                                         {4, {2}, 4},    {4, {1}, 4}};
    for (const Scan& scan : scans) {
      if (std::none_of(feeders_.begin(), feeders_.end(),
                       [&](size_t i) { return tensors_[i].shape.size() == scan.rank; })) {
        continue;
      }
      double cost = scan.cost;
      for (const int64_t size : usualSizes) setAxes(cost += 0.03, scan.axes, scan.rank, size);
      if (!scanAll || groups_.size() > 3) continue;
      for (int64_t size = 2; size <= largestScanned; ++size)
        setAxes(scan.cost + 3, scan.axes, scan.rank, size);
    }
  }

  const Types& input_;
  std::vector<compute::ValueType> tensors_;
  const Graph& graph_;
  const layers::LayerError& error_;
  /// What the failed module was given.
  Types arrived_;
  std::vector<size_t> feeders_;
  std::vector<std::vector<size_t>> groups_;
  std::vector<Repair> repairs_;
};

}  // namespace

std::string shapeKey(const Types& input) {
  if (!input.isTable()) return formatShape(input.tensor().shape);
  std::string key = "{";
  for (const Types& item : input.items()) key += shapeKey(item) + ',';
  return key + '}';
}

Shape usualShape(size_t rank) {
  static const std::array<Shape, 5> shapes{
      {{2}, {2, 6}, {2, 12, 6}, {2, 3, 32, 32}, {2, 3, 12, 16, 16}}};
  return shapes.at(rank - 1);
}

std::vector<Repair> suggestRepairs(const Types& input, const layers::Trace& failed, bool scanAll) {
  return Repairer(input, failed).suggest(scanAll);
}

}  // namespace wick
