// Finds out which sizes of the input can be free, by tracing the model at others.

#include "io/export/onnx/freedom.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/graph/path.h"
#include "engine/run/run_model.h"

namespace wick::onnx {

using namespace compute;
using layers::Trace;
using Inputs = std::vector<compute::ValueType>;

namespace {

/// One size that may be free, as it appears in the inputs.
struct Axis {
  std::string name;
  /// Pairs of an input and one of its axes.
  std::vector<std::pair<size_t, size_t>> places;

  int64_t sizeIn(const Inputs& inputs) const {
    return inputs[places.front().first].shape[places.front().second];
  }
  /// The places keep their proportions, as the levels of an image pyramid must.
  Inputs resized(Inputs inputs, int64_t size) const {
    const int64_t old = sizeIn(inputs);
    for (const auto& [input, axis] : places) {
      int64_t& place = inputs[input].shape[axis];
      place = std::max<int64_t>(checkedMultiply(place, size) / old, 1);
    }
    return inputs;
  }
};

/// The most dimensions that a window of the model moves along.
size_t windowRankOf(const Program& program) {
  size_t rank = 0;
  for (const Operation& operation : program.operations()) {
    std::visit(
        [&](const auto& settings) {
          if constexpr (requires { settings.window; })
            rank = std::max(rank, settings.window.size());
        },
        operation.primitive);
  }
  return rank;
}

/// Height and width, with the depth of a volume, or the length of a sequence that is convolved.
std::vector<Axis> spatialAxesOf(const Trace& trace, const Inputs& inputs) {
  const size_t windowRank = windowRankOf(*trace.program);
  std::vector<Axis> axes{{"depth"}, {"height"}, {"width"}, {"length"}};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const size_t rank = inputs[i].shape.size();
    const bool isIndices = trace.domains[i].kind == layers::InputDomain::Kind::Indices;
    if (windowRank == 1 && rank < 4) {
      const size_t fromEnd = isIndices ? 1 : 2;
      if (rank >= fromEnd) axes.back().places.emplace_back(i, rank - fromEnd);
    } else if (rank == 4 || rank == 5 || (rank == 3 && windowRank == 2)) {
      const size_t count = rank == 5 || windowRank == 3 ? 3 : 2;
      for (size_t k = 1; k <= count; ++k) axes[3 - k].places.emplace_back(i, rank - k);
    }
  }
  std::erase_if(axes, [](const Axis& axis) { return axis.places.empty(); });
  return axes;
}

/// The batch comes first, or second where time comes first. Other inputs join if their size agrees.
std::vector<Axis> batchCandidatesOf(const Inputs& inputs, const std::vector<Axis>& spatial) {
  const auto isCandidate = [&](size_t input, size_t axis) {
    return axis < inputs[input].shape.size() &&
           std::none_of(
               spatial.begin(), spatial.end(),
               [&](const Axis& other) {
                 return std::count(other.places.begin(), other.places.end(),
                                   std::pair(input, axis)) > 0;
               });
  };
  std::vector<Axis> candidates;
  for (const size_t first : {0, 1}) {
    if (inputs.empty() || !isCandidate(0, first)) continue;
    Axis& batch = candidates.emplace_back(Axis{"batch"});
    for (size_t input = 0; input < inputs.size(); ++input) {
      for (const size_t axis : {first, size_t{0}}) {
        if (!isCandidate(input, axis) || inputs[input].shape[axis] != inputs[0].shape[first])
          continue;
        batch.places.emplace_back(input, axis);
        break;
      }
    }
  }
  return candidates;
}

class Search {
public:
  Search(const Subject& subject, const Progress& progress)
      : subject_(subject),
        progress_(progress),
        base_(subject.example.flatten()),
        traces_{traceAt(base_)},
        best_(translate(traces_, {})) {}

  Translation fixed() && { return std::move(best_); }

  Translation free() && {
    freeBatch();
    const std::vector<Axis> spatial = spatialAxesOf(*traces_.front(), base_);
    if (!spatial.empty()) {
      if (const auto reason = obstacleTo([&] { freeSpatial(spatial); })) {
        notes_.push_back(fmt::format("The {} fixed: {}.",
                                     spatial.size() == 1 ? "length is" : "height and width are",
                                     *reason));
      }
    }
    best_.notes.insert(best_.notes.end(), notes_.begin(), notes_.end());
    return std::move(best_);
  }

private:
  std::shared_ptr<const Trace> traceAt(const Inputs& inputs) const {
    progress_.report("Tracing", 0, 0);
    return std::make_shared<const Trace>(layers::trace(subject_.inventory.graph(), subject_.module,
                                                       subject_.example.with(inputs),
                                                       subject_.options));
  }

  Translation translate(const Traces& traces, const std::vector<Axis>& axes) const {
    AxisNames names;
    for (const compute::ValueType& input : base_) names.emplace_back(input.shape.size());
    for (const Axis& axis : axes) {
      for (const auto& [input, position] : axis.places) names[input][position] = axis.name;
    }
    const Samples samples(traces);
    return Translator(samples, subject_.weights, progress_).translate(names);
  }

  /// Why an attempt failed, if it did.
  template <typename Attempt>
  std::optional<std::string> obstacleTo(const Attempt& attempt) const {
    const Inventory& inventory = subject_.inventory;
    try {
      attempt();
      return std::nullopt;
    } catch (const layers::LayerError& error) {
      return "another size fails at " + describeError(inventory, error);
    } catch (const NotFree& error) {
      return fmt::format("{} ({}) {}", displayPath(inventory.pathOf(error.module())),
                         printable(inventory.graph().className(error.module())), error.what());
    } catch (const LimitError& error) {
      return fmt::format("at another size, {}", error.what());
    }
  }

  void freeBatch() {
    std::optional<std::string> firstReason;
    for (const Axis& batch : batchCandidatesOf(base_, spatialAxesOf(*traces_.front(), base_))) {
      const auto reason = obstacleTo([&] { freeBatchFrom(batch, base_, traces_.front()); });
      if (!reason) return;
      if (batch.sizeIn(base_) == 1 && subject_.origin != Subject::Origin::Data &&
          !obstacleTo([&] { generaliseBatchOfOne(batch); })) {
        return;
      }
      if (firstReason) continue;
      firstReason = reason;
      if (batch.sizeIn(base_) == 1 && subject_.origin == Subject::Origin::Data) {
        *firstReason += ". If the input is a batch of one, pass a larger one or --shape";
      }
    }
    if (subject_.origin == Subject::Origin::Inferred && !obstacleTo([&] { addBatch(); })) return;
    if (firstReason)
      notes_.push_back(fmt::format("There is no free batch size: {}.", *firstReason));
  }

  void freeBatchFrom(const Axis& batch, const Inputs& base, std::shared_ptr<const Trace> first) {
    Traces traces{std::move(first)};
    for (const int64_t more : {1, 2, 6}) {
      traces.push_back(traceAt(batch.resized(base, batch.sizeIn(base) + more)));
    }
    best_ = translate(traces, {batch});
    traces_ = std::move(traces);
    base_ = base;
    freed_ = {batch};
  }

  /// Frees the batch size starting from `two`, if each output is then twice the example's.
  template <typename IsDoubled>
  void freeBatchOfTwo(const Axis& batch, const Inputs& two, const IsDoubled& isDoubled) {
    const auto trace = traceAt(two);
    const std::vector<Var> single = traces_.front()->output.flatten();
    const std::vector<Var> doubled = trace->output.flatten();
    if (!std::equal(single.begin(), single.end(), doubled.begin(), doubled.end(), isDoubled)) {
      throw NotFree(subject_.module, "does not treat its input as a batch");
    }
    freeBatchFrom(batch, two, trace);
  }

  /// A model that was trained one sample at a time often takes batches as well.
  void addBatch() {
    Axis batch{"batch"};
    Inputs two = base_;
    for (compute::ValueType& input : two) {
      batch.places.emplace_back(batch.places.size(), 0);
      input.shape.insert(input.shape.begin(), 2);
    }
    if (two.empty()) return;
    freeBatchOfTwo(batch, two, [](Var one, Var both) {
      return both.size(0) == 2 &&
             Shape(both.shape().begin() + 1, both.shape().end()) == one.shape();
    });
  }

  /// nn.View and nn.Squeeze drop the first dimension of a batch of one, and the modules after them
  /// then take another course to the same numbers.
  void generaliseBatchOfOne(const Axis& batch) {
    freeBatchOfTwo(batch, batch.resized(base_, 2),
                   [](Var one, Var both) { return 2 * one.count() == both.count(); });
    notes_.emplace_back(
        "Torch7 takes a batch of one as a special case in this model. The graph treats it like any "
        "other batch; pass --fixed-shapes for Torch7's own course.");
  }

  /// At least twice the size, in a step that keeps any alignment that the model needs.
  std::shared_ptr<const Trace> traceLarger(const Axis& axis) const {
    constexpr int64_t step = 64;
    const int64_t size = axis.sizeIn(base_);
    try {
      return traceAt(axis.resized(base_, 2 * size));
    } catch (const layers::LayerError&) {
      return traceAt(axis.resized(base_, size + (size / step + 1) * step));
    }
  }

  /// Near sizes, whose remainders differ under every stride so that rounding shows, and far ones.
  std::vector<Inputs> otherSizes(const std::vector<Axis>& axes) const {
    std::vector<Inputs> all;
    const auto add = [&](const auto& resize) {
      Inputs inputs = base_;
      for (int64_t k = 0; k < std::ssize(axes); ++k) {
        inputs = axes[k].resized(inputs, resize(axes[k].sizeIn(base_), k));
      }
      for (const Axis& batch : freed_) {
        inputs = batch.resized(inputs, batch.sizeIn(base_) + std::ssize(all) % 3);
      }
      all.push_back(std::move(inputs));
    };
    for (const int64_t more : {1, 2, 3, 4, 8, 16, 32, 64, 192}) {
      add([&](int64_t size, int64_t) { return size + more; });
    }
    for (const int64_t factor : {3, 5}) {
      add([&](int64_t size, int64_t k) { return size * (factor + k); });
    }
    return all;
  }

  /// A View that expects one size turns a larger image into more samples, without an error.
  void checkBatchIsKept(const Trace& larger) const {
    const std::vector<Var> before = traces_.front()->output.flatten();
    const std::vector<Var> after = larger.output.flatten();
    const Shape& input = base_.front().shape;
    for (size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
      if (larger.input.flatten().front().size(0) != input.front()) continue;
      if (before[i].size(0) == input.front() && after[i].size(0) != input.front()) {
        throw NotFree(subject_.module, "would split a larger input into more samples");
      }
    }
  }

  void freeSpatial(std::vector<Axis> axes) {
    Traces traces = traces_;
    for (const Axis& axis : axes) checkBatchIsKept(*traces.emplace_back(traceLarger(axis)));
    std::optional<Inputs> refused;
    for (const Inputs& inputs : otherSizes(axes)) {
      try {
        traces.push_back(traceAt(inputs));
      } catch (const layers::LayerError&) {
        if (!refused) refused = inputs;
      }
    }
    // Two points fit any line.
    if (traces.size() < traces_.size() + axes.size() + 2) {
      throw NotFree(subject_.module, "takes too few other sizes");
    }
    axes.insert(axes.end(), freed_.begin(), freed_.end());
    best_ = translate(traces, axes);
    if (refused) {
      notes_.push_back(fmt::format("Not every size fits the model, in Torch7 either: {} does not.",
                                   formatTypes(subject_.example.with(*refused))));
    }
  }

  const Subject& subject_;
  const Progress& progress_;
  /// The input of the first trace.
  Inputs base_;
  /// The traces behind the batch size, if that is in `freed_`.
  Traces traces_;
  Translation best_;
  std::vector<Axis> freed_;
  std::vector<std::string> notes_;
};

}  // namespace

Translation translateFixed(const Subject& subject, const Progress& progress) {
  return Search(subject, progress).fixed();
}

Translation translateFree(const Subject& subject, const Progress& progress) {
  return Search(subject, progress).free();
}

}  // namespace wick::onnx
