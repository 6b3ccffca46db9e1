#pragma once

#include <vector>

#include "engine/views/listing.h"

// The links in the gutter, for the rows that are on the screen.

namespace wick::gui {

struct ScreenRow {
  LineIndex line = noLine;
  bool isOpen = false;
};

struct Link {
  static constexpr int lanes = 5;

  struct End {
    /// A position among the rows on the screen.
    int row = 0;
    /// What is linked is folded away beneath the row.
    bool isFolded = false;

    bool operator==(const End&) const = default;
  };

  BondIndex bond = noBond;
  /// At least one, from the top.
  std::vector<End> ends;
  /// It has more ends, off the screen.
  bool goesUp = false;
  bool goesDown = false;
  /// It is that of the current row.
  bool isCurrent = false;
  /// 0 is nearest to the rows. Links in one lane do not overlap.
  int lane = 0;
};

/// Links join the rows on the screen that share. Those of ties, of flattened storages and of the
/// current row also lead off the screen and into folded rows. Links with the same ends are drawn as
/// one. When lanes run out, the current row's link and ties stay.
std::vector<Link> layOutLinks(const Listing& listing, const std::vector<ScreenRow>& rows,
                              LineIndex current = noLine);

/// The line of a bond after `from`, or before it, going round at the ends. What is folded away
/// beneath `from` is passed over. noLine if there is no other.
LineIndex nextLineOf(const Listing& listing, BondIndex bond, ScreenRow from,
                     bool backwards = false);

}  // namespace wick::gui
