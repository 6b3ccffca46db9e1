#include "engine/verify/diff/magnitude.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <future>
#include <thread>

#include "engine/graph/elements.h"

namespace wick {
namespace {

/// Vectorised. False where float's range does not do for the squares, or a value is not finite.
bool measureFloats(const float* was, const float* is, int count, Magnitude& sum) {
  // So few that sums in float lose nothing that a report shows.
  constexpr int stretch = 1024;
  Magnitude found{.count = static_cast<uint64_t>(count)};
  for (int first = 0; first < count; first += stretch) {
    float largest = 0;
    float change = 0;
    float before = 0;
    int changed = 0;
    const int end = std::min(count, first + stretch);
#pragma omp simd reduction(max : largest) reduction(+ : change, before, changed)
    for (int i = first; i < end; ++i) {
      const float gap = is[i] - was[i];
      largest = std::max(largest, std::abs(gap));
      change += gap * gap;
      before += was[i] * was[i];
      changed += gap != 0 ? 1 : 0;
    }
    found += {0, static_cast<uint64_t>(changed), largest, change, before};
  }
  constexpr double tiny = 1e-24;
  if (!std::isfinite(found.squaredChange + found.squaredBefore) || found.squaredBefore < tiny ||
      (found.changed > 0 && found.squaredChange < tiny))
    return false;
  found.exceedsCast = found.changed > 0;
  sum += found;
  return true;
}

class Meter {
public:
  Meter(const Graph& before, const Graph& after) : before_(before), after_(after) {}

  Magnitude measure(const ViewPair& pair, int64_t first, int64_t end) {
    // A block of a strided view may cost a pass over its whole span, so those are larger.
    const int64_t block =
        pair.before.isContiguous() && pair.after.isContiguous() ? 1 << 15 : 1 << 20;
    const Scalar from = pair.before.type.scalar;
    const Scalar to = pair.after.type.scalar;
    const bool fitsFloat = from == to && isCastable(from) && from != Scalar::Double;
    Magnitude sum;
    for (; first < end; first += block) {
      const int64_t count = std::min(block, end - first);
      readElements(before_, pair.before, first, count, from, room(0, count * widthOf(from)));
      readElements(after_, pair.after, first, count, to, room(1, count * widthOf(to)));
      if (!fitsFloat || !measureFloats(as<float>(0, from, count), as<float>(1, to, count),
                                       static_cast<int>(count), sum))
        measureDoubles(from, to, count, sum);
    }
    return sum;
  }

private:
  void* room(size_t which, size_t bytes) {
    blocks_[which].resize(std::max(blocks_[which].size(), bytes / sizeof(double) + 1));
    return blocks_[which].data();
  }

  /// One of the two blocks that were read.
  template <typename Real>
  const Real* as(size_t side, Scalar stored, int64_t count) {
    const Scalar wanted = sizeof(Real) == sizeof(float) ? Scalar::Float : Scalar::Double;
    if (stored != wanted)
      convertElements(stored, blocks_[side].data(), wanted, room(side + 2, count * sizeof(Real)),
                      count);
    return static_cast<const Real*>(room(stored == wanted ? side : side + 2, 0));
  }

  void measureDoubles(Scalar from, Scalar to, int64_t count, Magnitude& sum) {
    const double* was = as<double>(0, from, count);
    const double* is = as<double>(1, to, count);
    const size_t width = widthOf(to);
    const auto* found = static_cast<const std::byte*>(room(1, 0));
    const auto* cast = static_cast<const std::byte*>(room(from == to ? 0 : 4, count * width));
    if (from != to) convertElements(from, room(0, 0), to, room(4, 0), count);
    // A large integer or a complex number may change in what its double does not show.
    const bool goesByBits = from == to && !isFloating(from);
    Magnitude block{.count = static_cast<uint64_t>(count)};
    for (int64_t i = 0; i < count; ++i) {
      const auto hasOtherBits = [&] {
        return std::memcmp(cast + i * width, found + i * width, width) != 0;
      };
      if (std::isfinite(was[i])) block.squaredBefore += was[i] * was[i];
      if (goesByBits ? !hasOtherBits()
                     : was[i] == is[i] || (std::isnan(was[i]) && std::isnan(is[i])))
        continue;
      const double gap = std::abs(is[i] - was[i]);
      ++block.changed;
      block.largest = std::isfinite(gap) ? std::max(block.largest, gap) : INFINITY;
      block.squaredChange += std::isfinite(gap) ? gap * gap : 0;
      block.exceedsCast =
          block.exceedsCast || !std::isfinite(gap) || !isFloating(to) || hasOtherBits();
    }
    sum += block;
  }

  const Graph& before_;
  const Graph& after_;
  /// The two as read, the two as real numbers, and the first in the type of the second.
  std::array<std::vector<double>, 5> blocks_;
};

class DifferenceSource : public Source {
public:
  DifferenceSource(Bytes before, Bytes after)
      : before_(std::move(before)), after_(std::move(after)) {}

  void read(uint64_t offset, std::span<std::byte> target) const override {
    const uint64_t skip = offset % sizeof(double);
    std::vector<double> was((skip + target.size() + sizeof(double) - 1) / sizeof(double));
    std::vector<double> is(was.size());
    before_.read(offset - skip, std::as_writable_bytes(std::span(was)));
    after_.read(offset - skip, std::as_writable_bytes(std::span(is)));
    for (size_t i = 0; i < is.size(); ++i) is[i] = is[i] == was[i] ? 0 : is[i] - was[i];
    std::memcpy(target.data(), std::as_bytes(std::span(is)).data() + skip, target.size());
  }

private:
  Bytes before_;
  Bytes after_;
};

}  // namespace

double Magnitude::relative() const {
  if (changed == 0) return 0;
  return std::isinf(largest) || squaredBefore == 0 ? INFINITY
                                                   : std::sqrt(squaredChange / squaredBefore);
}

Magnitude& Magnitude::operator+=(const Magnitude& other) {
  count += other.count;
  changed += other.changed;
  largest = std::max(largest, other.largest);
  squaredChange += other.squaredChange;
  squaredBefore += other.squaredBefore;
  exceedsCast = exceedsCast || other.exceedsCast;
  return *this;
}

std::vector<Magnitude> measureChanges(const Graph& before, const Graph& after,
                                      std::vector<ViewPair> pairs, const Progress& progress) {
  constexpr int64_t shareElements = 1 << 22;
  constexpr unsigned mostThreads = 4;
  struct Share {
    size_t pair = 0;
    int64_t first = 0;
    Magnitude found;
  };
  std::vector<Share> shares;
  for (size_t pair = 0; pair < pairs.size(); ++pair) {
    if (pairs[pair].before.isEmpty()) continue;
    straighten(pairs[pair].before, pairs[pair].after);
    for (int64_t first = 0; first < pairs[pair].before.count(); first += shareElements)
      shares.push_back({pair, first});
  }
  std::atomic<size_t> next = 0;
  const auto work = [&](const Progress& told) {
    Meter meter(before, after);
    try {
      for (size_t at = next++; at < shares.size(); at = next++) {
        told.report("Comparing tensors", at, shares.size());
        Share& share = shares[at];
        const ViewPair& pair = pairs[share.pair];
        share.found = meter.measure(pair, share.first,
                                    std::min(pair.before.count(), share.first + shareElements));
      }
    } catch (...) {
      next = shares.size();
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  for (unsigned i = 1; i < std::min(std::thread::hardware_concurrency(), mostThreads); ++i)
    helpers.push_back(std::async(std::launch::async, work, Progress()));
  work(progress);
  for (std::future<void>& helper : helpers) helper.get();
  std::vector<Magnitude> magnitudes(pairs.size());
  for (const Share& share : shares) magnitudes[share.pair] += share.found;
  return magnitudes;
}

NodeId addDifference(Graph& before, const Graph& after, const ViewPair& pair) {
  const auto doublesOf = [](const Graph& graph, const Tensor& view) {
    return castBytes(denseBytes(graph, view), view.type.scalar, Scalar::Double);
  };
  return before.addTensor({Scalar::Double}, pair.before.size,
                          {std::make_shared<DifferenceSource>(doublesOf(before, pair.before),
                                                              doublesOf(after, pair.after))});
}

}  // namespace wick
