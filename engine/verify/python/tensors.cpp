#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "engine/base/text.h"
#include "engine/edits/cast_loss.h"
#include "engine/edits/python/steps.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/graph/python.h"
#include "engine/verify/python/steps.h"

namespace wick::python {
namespace {

using Kind = Difference::Kind;
/// The types that a value passes through, ending with the one that it has in the second file.
using Casts = std::vector<Scalar>;

struct Misfit {
  int64_t count = 0;
  bool overflows = false;
  double largest = 0;
  double scale = 0;
  /// The pair that is furthest apart.
  double was = 0;
  double is = 0;
};

class Tensors {
public:
  explicit Tensors(Comparison& comparison)
      : c_(comparison), ours_(c_.before.graph()), theirs_(c_.after.graph()) {
    for (const Edit& edit : c_.options.edits) {
      if (c_.isEdit && edit.kind == EditKind::Type) asked_.push_back(edit.type.scalar);
    }
  }

  void compare(const TensorMatch& match) {
    const View& view = c_.before.views()[match.before[0]];
    const Tensor a = viewOf(ours_, view.node);
    const Tensor b = viewOf(theirs_, c_.after.views()[match.after[0]].node);
    ++c_.result.tensors.total;
    if (a.shape() != b.shape()) {
      c_.differ(kindOfChangeIn(view), view,
                fmt::format("its shape was {} and is {}", describeShape(a), describeShape(b)),
                INFINITY);
      return c_.contrast(describeShape(a), describeShape(b));
    }
    const Scalar from = a.type.scalar;
    const Scalar to = b.type.scalar;
    if (from != to && (!isCastable(from) || !isCastable(to) || (c_.isEdit && asked_.empty())))
      return c_.differ(kindOfChangeIn(view), view,
                       fmt::format("its type was {} and is {}", dtypeOf(from), dtypeOf(to)),
                       INFINITY);
    compareMarks(view, a, b);
    if (a.stride != b.stride && !(a.isContiguous() && b.isContiguous()))
      c_.explain(Rule::Layout, view.slot);
    if (c_.skipsElements) return;

    const auto [known, isNew] = results_.try_emplace(
        {a.storage, a.offset, a.size, a.stride, b.storage, b.offset, b.stride});
    if (isNew) known->second = compareElements(a, b);
    const auto& [misfit, isIdentical] = known->second;
    if (misfit.count > 0) return report(view, misfit, a.count());
    if (isIdentical) {
      ++c_.result.tensors.identical;
      return;
    }
    // Nothing shows what rounding does to a counter or to a list of ids.
    const bool isExact = mustStayExact(c_.before, view);
    const CastLoss loss =
        isExact || view.role == Role::Other ? measureCastLoss(ours_, a, to) : CastLoss();
    if (loss.count > 0 && loss.kind == CastLoss::Kind::WholeNumbers)
      return c_.differ(Kind::Data, view, loss.describe(), INFINITY);
    ++c_.result.tensors.close;
    c_.explain(Rule::Cast, view.slot);
  }

private:
  void compareMarks(const View& view, const Tensor& a, const Tensor& b) {
    const Storage& was = *ours_.storage(a.storage);
    const Storage& is = *theirs_.storage(b.storage);
    const bool isLoose =
        ours_.python->kind != theirs_.python->kind && !c_.options.strict &&
        std::max(ours_.python->kind, theirs_.python->kind) == PythonFile::Kind::Safetensors;
    if ((isOnDevice(was) || isOnDevice(is)) && was.location.text() != is.location.text()) {
      const bool isAllowed =
          !c_.isEdit || isLoose || (c_.wasAskedFor(EditKind::Cpu) && !isOnDevice(is));
      isAllowed ? c_.explain(Rule::DeviceTag, view.slot)
                : c_.differ(Kind::Setting, view, "its device tag has changed");
    }
    if (a.marks == b.marks) return;
    if (a.marks.isSpliced != b.marks.isSpliced)
      return c_.differ(Kind::Structure, view, "it is passed to its call in another way");
    const bool isPlainNow = !b.marks.isParameter && !b.marks.requiresGrad;
    if (isLoose || (isPlainNow && c_.wasAskedFor(EditKind::WeightsOnly)))
      return c_.explain(isLoose ? Rule::Container : Rule::Intended, view.slot);
    c_.differ(Kind::Setting, view,
              a.marks.isParameter != b.marks.isParameter
                  ? "only one of the files has it as a Parameter"
                  : "its requires_grad has changed");
  }

  /// The direct way first. A chain of edits may also have passed through some of its other types.
  std::vector<Casts> possibleCasts(Scalar from, Scalar to) const {
    constexpr size_t mostChained = 6;
    std::vector<Casts> all{{to}};
    if (!isCastable(from)) return all;
    const auto chain = std::span(asked_).last(std::min(asked_.size(), mostChained));
    for (unsigned chosen = 1; chosen < 1U << chain.size(); ++chosen) {
      Casts casts;
      for (size_t i = 0; i < chain.size(); ++i) {
        if ((chosen >> i & 1U) != 0) casts.push_back(chain[i]);
      }
      if (casts.size() > 1 && casts.back() == to) all.push_back(std::move(casts));
    }
    return all;
  }

  /// The misfit, and whether the two have the same type and bits.
  std::pair<Misfit, bool> compareElements(Tensor a, Tensor b) {
    if (a.isEmpty()) return {{}, a.type == b.type};
    straighten(a, b);
    std::optional<Misfit> first;
    for (const Casts& casts : possibleCasts(a.type.scalar, b.type.scalar)) {
      const Misfit misfit = measure(a, b, casts);
      if (misfit.count == 0) return {misfit, !first && a.type == b.type};
      if (!first) first = misfit;
    }
    return {*first, false};
  }

  /// Gives the block in `left_` after the casts, as PyTorch makes them.
  const std::byte* applyCasts(Scalar from, const Casts& casts, size_t count) {
    const std::byte* values = left_.data();
    size_t turn = 0;
    for (const Scalar to : casts) {
      for (const Scalar next :
           {from == Scalar::Double && widthOf(to) == 2 ? Scalar::Float : to, to}) {
        if (next == from) continue;
        std::vector<std::byte>& target = scratch_[turn++ % 2];
        grow(target, count * widthOf(next));
        convertElements(from, values, next, target.data(), count);
        values = target.data();
        from = next;
      }
    }
    return values;
  }

  static void grow(std::vector<std::byte>& block, size_t bytes) {
    block.resize(std::max(block.size(), bytes));
  }

  Misfit measure(const Tensor& a, const Tensor& b, const Casts& casts) {
    // A block of a strided view may cost a pass over its whole span, so those are larger.
    const int64_t blockElements = a.isContiguous() && b.isContiguous() ? 1 << 16 : 1 << 21;
    const Scalar from = a.type.scalar;
    const Scalar to = b.type.scalar;
    Misfit misfit;
    for (int64_t first = 0, total = a.count(); first < total; first += blockElements) {
      c_.progress.throwIfCancelled();
      const int64_t count = std::min(blockElements, total - first);
      grow(left_, count * widthOf(from));
      grow(right_, count * widthOf(to));
      readElements(ours_, a, first, count, from, left_.data());
      readElements(theirs_, b, first, count, to, right_.data());
      const std::byte* expected = applyCasts(from, casts, count);
      NonFinite found;
      if (expected != left_.data()) countNonFinite(to, right_.data(), count, found);
      if (found.infinities > 0 || std::memcmp(expected, right_.data(), count * widthOf(to)) != 0)
        addMisfits(misfit, from, to, expected, count);
    }
    return misfit;
  }

  void addMisfits(Misfit& misfit, Scalar from, Scalar to, const std::byte* expected,
                  size_t count) const {
    std::vector<double> was(count);
    std::vector<double> is(count);
    convertElements(from, left_.data(), Scalar::Double, was.data(), count);
    convertElements(to, right_.data(), Scalar::Double, is.data(), count);
    const size_t width = widthOf(to);
    for (size_t i = 0; i < count; ++i) {
      if (std::isfinite(was[i])) misfit.scale = std::max(misfit.scale, std::abs(was[i]));
      const bool isExpected =
          std::memcmp(expected + i * width, right_.data() + i * width, width) == 0;
      const bool overflows = isExpected && std::isfinite(was[i]) && std::isinf(is[i]);
      if ((isExpected && !overflows) || (isFloating(to) && std::isnan(was[i]) && std::isnan(is[i])))
        continue;
      const double gap = std::isfinite(was[i] - is[i]) ? std::abs(was[i] - is[i]) : INFINITY;
      if (misfit.count++ > 0 && gap <= misfit.largest) continue;
      std::tie(misfit.largest, misfit.was, misfit.is, misfit.overflows) =
          std::tuple(gap, was[i], is[i], overflows);
    }
  }

  void report(const View& view, const Misfit& misfit, int64_t total) {
    const std::string amount =
        misfit.largest == 0
            ? " in bits that a magnitude does not show"
            : fmt::format(", by up to {:.3g}: {:.9g} {} {:.9g}", misfit.largest, misfit.was,
                          misfit.overflows ? "overflows to" : "became", misfit.is);
    c_.differ(kindOfChangeIn(view), view,
              fmt::format("{} of {} differ{}{}", formatCount(misfit.count), plural(total, "value"),
                          misfit.count > 1 ? "" : "s", amount),
              misfit.scale > 0 ? misfit.largest / misfit.scale : INFINITY);
  }

  Comparison& c_;
  const Graph& ours_;
  const Graph& theirs_;
  /// The types of the casts that were asked for, in their order.
  Casts asked_;
  /// By the two views, so that tied tensors are read once.
  std::map<std::tuple<NodeId, int64_t, Shape, Shape, NodeId, int64_t, Shape>,
           std::pair<Misfit, bool>>
      results_;
  std::vector<std::byte> left_;
  std::vector<std::byte> right_;
  std::array<std::vector<std::byte>, 2> scratch_;
};

}  // namespace

void compareTensors(Comparison& comparison) {
  Tensors tensors(comparison);
  for (size_t i = 0; i < comparison.matches.size(); ++i) {
    comparison.progress.report("Comparing tensors", i, comparison.matches.size());
    tensors.compare(comparison.matches[i]);
  }
}

}  // namespace wick::python
