#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <set>
#include <unordered_map>

#include "engine/base/text.h"
#include "engine/edits/cast_loss.h"
#include "engine/graph/elements.h"
#include "engine/verify/compare/comparison.h"
#include "engine/verify/tolerances.h"

namespace wick {
namespace {

/// The elements of several views, end to end.
class Sequence {
public:
  Sequence(const Inventory& inventory, const std::vector<ViewIndex>& views)
      : graph_(inventory.graph()) {
    for (const ViewIndex view : views)
      views_.push_back(viewOf(graph_, inventory.views()[view].node));
  }

  Sequence(const Graph& graph, const Tensor& view) : graph_(graph), views_{view} {}

  Scalar scalar() const { return views_[0].type.scalar; }

  int64_t count() const {
    int64_t total = 0;
    for (const Tensor& view : views_) total += view.count();
    return total;
  }

  void straighten(Sequence& other) {
    Tensor& a = views_[0];
    Tensor& b = other.views_[0];
    if (views_.size() == 1 && other.views_.size() == 1 && a.size == b.size && !a.isEmpty())
      wick::straighten(a, b);
    for (const Tensor& view : views_) checkExpansion(view);
    for (const Tensor& view : other.views_) checkExpansion(view);
  }

  void read(int64_t first, int64_t count, Scalar as, void* target) const {
    for (const Tensor& view : views_) {
      const int64_t taken = std::clamp<int64_t>(view.count() - first, 0, count);
      if (taken > 0) readElements(graph_, view, first, taken, as, target);
      target = static_cast<std::byte*>(target) + taken * widthOf(as);
      count -= taken;
      first = std::max<int64_t>(0, first - view.count());
    }
  }

private:
  const Graph& graph_;
  std::vector<Tensor> views_;
};

double roundedTo(Scalar scalar, double value) {
  double narrow = 0;
  convertElements(Scalar::Double, &value, scalar, &narrow, 1);
  convertElements(scalar, &narrow, Scalar::Double, &value, 1);
  return value;
}

/// How two sequences of values differ, beyond a rounding to one type.
struct Misfit {
  int64_t count = 0;
  double largest = 0;
  double scale = 0;
  /// The pair that is furthest apart.
  double was = 0;
  double is = 0;

  void add(double a, double b, bool fits) {
    if (std::isfinite(a)) scale = std::max(scale, std::abs(a));
    if (fits) return;
    const double gap = std::isfinite(a - b) ? std::abs(a - b) : INFINITY;
    if (count++ == 0 || gap > largest) std::tie(largest, was, is) = std::tuple(gap, a, b);
  }
};

class StoredValues {
public:
  explicit StoredValues(Comparison& comparison) : c_(comparison) {}

  void compare() {
    c_.reference = c_.before.graph();
    for (size_t i = 0; i < c_.matches.size(); ++i) {
      c_.progress.report("Comparing tensors", i, c_.matches.size());
      const TensorMatch& match = c_.matches[i];
      const View& view = c_.before.views()[match.before[0]];
      const bool inClone = view.module != noModule && c_.before.modules()[view.module].inClone;
      if (view.role == Role::Other &&
          (holdsGradients(0, view) || holdsGradients(1, c_.after.views()[match.after[0]]))) {
        c_.explain(Rule::GradientValues, view.slot);
        continue;
      }
      // A clone's parameters are its original's, which compareOverlaps holds it to.
      if (inClone && isOriginals(view)) continue;
      const bool counts =
          !inClone && view.role != Role::Buffer && c_.before.graph().tensor(view.node);
      const Tally tally = c_.result.tensors;
      ++c_.result.tensors.total;
      compareMatch(match);
      if (!counts) c_.result.tensors = tally;
    }
  }

private:
  static constexpr int64_t blockElements = 1 << 17;

  /// Such as the flat gradient that getParameters() returns.
  bool holdsGradients(size_t side, const View& view) {
    const Inventory& inventory = side == 0 ? c_.before : c_.after;
    const auto [known, isNew] = holdsGradients_[side].try_emplace(view.storage);
    if (isNew) {
      known->second = std::ranges::any_of(inventory.viewsOf(view.storage), [&](ViewIndex index) {
        return inventory.views()[index].role == Role::Gradient;
      });
    }
    return known->second;
  }

  /// Views with gaps, such as the columns of a matrix, are slow to read one by one. If they lie
  /// alike in two storages, one comparison of those settles them all.
  bool lieInEqualStorages(const View& first, const View& other) {
    constexpr size_t manyViews = 8;
    const Tensor a = viewOf(c_.before.graph(), first.node);
    const Tensor b = viewOf(c_.after.graph(), other.node);
    if (a.isEmpty() || a.span() <= a.count() || a.type.scalar != b.type.scalar ||
        a.size != b.size || a.stride != b.stride || c_.before.viewsOf(a.storage).size() < manyViews)
      return false;
    const int64_t shift = a.offset - b.offset;
    const auto [known, isNew] = equalStorages_.try_emplace(a.storage);
    if (isNew) {
      Tensor ours = viewOf(c_.before.graph(), a.storage);
      Tensor theirs = viewOf(c_.after.graph(), b.storage);
      (shift > 0 ? ours : theirs).offset = std::abs(shift);
      ours.size =
          theirs.size = {std::min(ours.count() - ours.offset, theirs.count() - theirs.offset)};
      if (haveSameBits({c_.before.graph(), ours}, {c_.after.graph(), theirs}, a.type.scalar))
        known->second = {b.storage, shift};
    }
    return known->second == std::pair(b.storage, shift);
  }

  bool isOriginals(const View& clone) {
    const auto placeOf = [&](const View& view) {
      const Tensor tensor = viewOf(c_.before.graph(), view.node);
      return std::tuple(tensor.storage, tensor.offset, tensor.size, tensor.stride);
    };
    if (originals_.empty()) {
      for (const TensorMatch& match : c_.matches) {
        const View& view = c_.before.views()[match.before[0]];
        if (view.role == Role::Parameter && !c_.before.modules()[view.module].inClone)
          originals_.insert(placeOf(view));
      }
    }
    return clone.role == Role::Parameter && originals_.contains(placeOf(clone));
  }

  void compareMatch(const TensorMatch& match) {
    const View& first = c_.before.views()[match.before[0]];
    const View& other = c_.after.views()[match.after[0]];
    const bool wasDeviation = keyOf(c_.before.graph(), first.slot).text() == "running_std";
    const bool isDeviation = keyOf(c_.after.graph(), other.slot).text() == "running_std";
    if (wasDeviation != isDeviation && first.role == Role::State &&
        match.before.size() + match.after.size() == 2) {
      compareStatistics(first, other, wasDeviation);
      return;
    }
    Sequence ours(c_.before, match.before);
    Sequence theirs(c_.after, match.after);
    ours.straighten(theirs);
    const bool integers = !isFloating(ours.scalar()) && !isFloating(theirs.scalar());
    if ((match.before.size() + match.after.size() == 2 && lieInEqualStorages(first, other)) ||
        haveSameBits(ours, theirs,
                     ours.scalar() == theirs.scalar() ? ours.scalar()
                     : integers                       ? Scalar::Long
                                                      : Scalar::Double)) {
      ++c_.result.tensors.identical;
      return;
    }
    const std::vector<Scalar> casts = possibleCasts(ours.scalar(), theirs.scalar());
    for (const Scalar cast : casts) {
      if (integers || measure(ours, theirs, cast).count > 0) continue;
      if (const std::string loss = describeLoss(first, cast); !loss.empty()) {
        return c_.differ(Difference::Kind::Data, first, loss, INFINITY);
      }
      ++c_.result.tensors.close;
      for (const ViewIndex view : match.before) roundReference(c_.before.views()[view].node, cast);
      return;
    }
    report(first, measure(ours, theirs, casts[0]), ours.count());
  }

  /// No run shows what a cast does to a tensor that no layer computes with.
  std::string describeLoss(const View& view, Scalar cast) const {
    if (!isBesideWeights(c_.before, view)) return "";
    const CastLoss loss =
        measureCastLoss(c_.before.graph(), viewOf(c_.before.graph(), view.node), cast);
    return loss.count == 0 ? "" : loss.describe();
  }

  /// The narrower of the two types. A chain of edits may also have passed through a narrower one.
  std::vector<Scalar> possibleCasts(Scalar a, Scalar b) const {
    if (!isFloating(a) || !isFloating(b)) return {Scalar::Double};
    std::vector<Scalar> casts{std::min(a, b)};
    for (const Scalar narrower : {Scalar::Float, Scalar::Half}) {
      const auto castsSo = [&](const Edit& edit) {
        return edit.casts() && edit.type.scalar == narrower;
      };
      if (c_.isEdit && narrower < casts[0] && std::ranges::any_of(c_.options.edits, castsSo))
        casts.push_back(narrower);
    }
    return casts;
  }

  void grow(int64_t count) {
    const size_t size = std::max<size_t>(left_.size(), std::min(count, blockElements));
    for (std::vector<double>* block : {&left_, &right_, &packed_, &rounded_}) block->resize(size);
  }

  bool haveSameBits(const Sequence& ours, const Sequence& theirs, Scalar as) {
    grow(ours.count());
    for (int64_t first = 0, total = ours.count(); first < total; first += blockElements) {
      c_.progress.throwIfCancelled();
      const int64_t count = std::min(blockElements, total - first);
      ours.read(first, count, as, left_.data());
      theirs.read(first, count, as, right_.data());
      if (std::memcmp(left_.data(), right_.data(), count * widthOf(as)) != 0) return false;
    }
    return true;
  }

  Misfit measure(const Sequence& ours, const Sequence& theirs, Scalar cast) {
    Misfit misfit;
    for (int64_t first = 0, total = ours.count(); first < total; first += blockElements) {
      c_.progress.throwIfCancelled();
      const int64_t count = std::min(blockElements, total - first);
      ours.read(first, count, Scalar::Double, left_.data());
      theirs.read(first, count, Scalar::Double, right_.data());
      convertElements(Scalar::Double, left_.data(), cast, packed_.data(), count);
      convertElements(cast, packed_.data(), Scalar::Double, rounded_.data(), count);
      for (int64_t i = 0; i < count; ++i) {
        const double a = left_[i];
        const double b = right_[i];
        // Torch7 rounds a double to half by way of float, which now and then gives the neighbour.
        const bool isCast =
            b == rounded_[i] ||
            b == roundedTo(cast, cast == Scalar::Half ? roundedTo(Scalar::Float, a) : a);
        misfit.add(a, b,
                   (isCast && std::isinf(a) == std::isinf(b)) || (std::isnan(a) && std::isnan(b)));
      }
    }
    return misfit;
  }

  /// Old batch norm keeps 1 / sqrt(variance + eps), and the two forms are compared as that.
  void compareStatistics(const View& first, const View& other, bool wasDeviation) {
    const Graph& graph = c_.before.graph();
    const NodeId module = c_.before.modules()[first.module].node;
    const double eps = graph.field(module, "eps").toNumber().value_or(1e-5);
    const std::vector<double> ours = readDoubles(graph, first.node);
    std::vector<double> theirs = readDoubles(c_.after.graph(), other.node);
    const Tensor& stored = *graph.tensor(first.node);
    const std::vector<Scalar> casts =
        possibleCasts(stored.type.scalar, c_.after.graph().tensor(other.node)->type.scalar);
    Misfit misfit;
    for (const Scalar cast : casts) {
      misfit = {};
      for (size_t i = 0; i < ours.size(); ++i) {
        const double a = wasDeviation ? ours[i] : 1 / std::sqrt(ours[i] + eps);
        const double b = wasDeviation ? 1 / std::sqrt(theirs[i] + eps) : theirs[i];
        const bool fits = std::abs(a - b) <= statisticsTolerance(cast) * std::abs(a) &&
                          theirs[i] == roundedTo(cast, theirs[i]);
        misfit.add(a, b, fits || a == b || (std::isnan(a) && std::isnan(b)));
      }
      if (misfit.count > 0) continue;
      ++c_.result.tensors.close;
      for (double& value : theirs)
        value = wasDeviation ? 1 / std::sqrt(value + eps) : 1 / (value * value) - eps;
      const NodeId same = addTensorOf(c_.reference, {Scalar::Double}, stored.size, theirs);
      c_.reference.replace(first.node, Tensor(*c_.reference.tensor(same)));
      return;
    }
    report(first, misfit, std::ssize(ours));
  }

  void roundReference(NodeId node, Scalar cast) {
    const Tensor* tensor = c_.before.graph().tensor(node);
    if (!tensor || tensor->type.scalar <= cast) return;
    c_.narrowestCast = std::min(c_.narrowestCast.value_or(cast), cast);
    const auto [copy, isNew] = roundedStorages_.try_emplace({tensor->storage, cast});
    if (isNew) {
      Storage storage = *c_.before.graph().storage(tensor->storage);
      storage.data =
          castBytes(castBytes(storage.data, storage.type.scalar, cast), cast, storage.type.scalar);
      copy->second = c_.reference.add(std::move(storage));
    }
    Tensor rounded = *tensor;
    rounded.storage = copy->second;
    c_.reference.replace(node, rounded);
  }

  void report(const View& view, const Misfit& misfit, int64_t total) {
    const bool overflows = std::isfinite(misfit.was) && std::isinf(misfit.is);
    c_.differ(kindOfChangeIn(view), view,
              fmt::format("{} of {} differ{}, by up to {:.3g}: {:.9g} {} {:.9g}",
                          formatCount(std::max<int64_t>(misfit.count, 1)), plural(total, "value"),
                          misfit.count > 1 ? "" : "s", misfit.largest, misfit.was,
                          overflows ? "overflows to" : "became", misfit.is),
              misfit.scale > 0 ? misfit.largest / misfit.scale : INFINITY);
  }

  Comparison& c_;
  std::set<std::tuple<NodeId, int64_t, Shape, Shape>> originals_;
  std::array<std::unordered_map<NodeId, bool>, 2> holdsGradients_;
  /// By a storage of the first file: one of the second that equals it, and by how much it is
  /// shifted.
  std::map<NodeId, std::optional<std::pair<NodeId, int64_t>>> equalStorages_;
  std::vector<double> left_;
  std::vector<double> right_;
  std::vector<double> packed_;
  std::vector<double> rounded_;
  std::map<std::pair<NodeId, Scalar>, NodeId> roundedStorages_;
};

}  // namespace

void compareStoredValues(Comparison& comparison) {
  StoredValues(comparison).compare();
}

}  // namespace wick
