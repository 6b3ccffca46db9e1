#include "engine/verify/compare/alignment.h"

#include <algorithm>
#include <numeric>

namespace wick {

std::vector<size_t> align(size_t ours, size_t theirs,
                          const std::function<int(size_t, size_t)>& likeness) {
  constexpr size_t mostCells = 1 << 20;
  std::vector<size_t> partners(ours, noPartner);
  if (ours * theirs > mostCells) {
    std::iota(partners.begin(), partners.begin() + static_cast<ptrdiff_t>(std::min(ours, theirs)),
              0);
    return partners;
  }
  // The best sum for what follows each pair of positions.
  std::vector<std::vector<int>> best(ours + 1, std::vector<int>(theirs + 1));
  for (size_t a = ours; a-- > 0;) {
    for (size_t b = theirs; b-- > 0;)
      best[a][b] = std::max({best[a + 1][b], best[a][b + 1], best[a + 1][b + 1] + likeness(a, b)});
  }
  for (size_t a = 0, b = 0; a < ours && b < theirs;) {
    if (const int own = likeness(a, b); own > 0 && best[a][b] == best[a + 1][b + 1] + own) {
      partners[a++] = b++;
    } else {
      ++(best[a][b] == best[a + 1][b] ? a : b);
    }
  }
  return partners;
}

}  // namespace wick
