#include "engine/model/coverage.h"

#include <algorithm>

namespace wick {

Ranges coverage(const Tensor& view) {
  constexpr int64_t mostRuns = 1 << 22;
  if (view.isEmpty()) return {};
  if (view.isContiguous()) return {{view.offset, view.offset + view.count()}};

  std::vector<std::pair<int64_t, int64_t>> steps;  // stride and size, innermost first
  for (size_t d = 0; d < view.size.size(); ++d) {
    if (view.size[d] > 1 && view.stride[d] > 0) steps.emplace_back(view.stride[d], view.size[d]);
  }
  std::sort(steps.begin(), steps.end());

  Ranges runs{{view.offset, view.offset + 1}};
  for (const auto& [stride, size] : steps) {
    if ((runs.size() == 1 && stride <= runs[0].size()) || size > mostRuns / std::ssize(runs)) {
      runs = {{runs.front().begin, runs.back().end + stride * (size - 1)}};
      continue;
    }
    std::vector<Range> repeated;
    repeated.reserve(runs.size() * size);
    for (int64_t i = 0; i < size; ++i) {
      for (const Range& run : runs)
        repeated.push_back({run.begin + i * stride, run.end + i * stride});
    }
    runs = merged(std::move(repeated));
  }
  return runs;
}

Ranges merged(std::vector<Range> ranges) {
  const auto byBegin = [](const Range& a, const Range& b) { return a.begin < b.begin; };
  if (!std::is_sorted(ranges.begin(), ranges.end(), byBegin)) {
    std::sort(ranges.begin(), ranges.end(), byBegin);
  }
  size_t kept = 0;
  for (const Range& range : ranges) {
    if (range.size() <= 0) continue;
    if (kept > 0 && range.begin <= ranges[kept - 1].end) {
      ranges[kept - 1].end = std::max(ranges[kept - 1].end, range.end);
    } else {
      ranges[kept++] = range;
    }
  }
  ranges.resize(kept);
  return ranges;
}

Ranges intersection(const Ranges& a, const Ranges& b) {
  Ranges common;
  for (size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    const Range both{std::max(a[i].begin, b[j].begin), std::min(a[i].end, b[j].end)};
    if (both.size() > 0) common.push_back(both);
    ++(a[i].end < b[j].end ? i : j);
  }
  return common;
}

int64_t total(const Ranges& ranges) {
  int64_t sum = 0;
  for (const Range& range : ranges) sum += range.size();
  return sum;
}

}  // namespace wick
