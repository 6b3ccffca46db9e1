#include "gui/tree/link_layout.h"

#include <algorithm>

namespace wick::gui {
namespace {

/// One past the last line that a row on the screen stands for.
LineIndex endOf(const Listing& listing, ScreenRow row) {
  return row.isOpen ? row.line + 1 : listing.lines()[row.line].end;
}

std::vector<BondIndex> bondsOn(const Listing& listing, const std::vector<ScreenRow>& rows) {
  constexpr size_t mostPerRow = 12;
  const std::vector<LineIndex>& tied = listing.tiedLines();
  std::vector<BondIndex> bonds;
  for (const ScreenRow& row : rows) {
    bonds.push_back(listing.rowAt(row.line).bond);
    // Clones are always tied to their original, which says nothing about the model.
    if (listing.rowAt(row.line).kind == Row::Kind::Clones) continue;
    const std::span<const LineIndex> beneath(
        std::ranges::upper_bound(tied, row.line),
        std::ranges::upper_bound(tied, endOf(listing, row) - 1));
    const size_t count = std::min(beneath.size(), mostPerRow);
    for (size_t i = 0; i < count; ++i) {
      bonds.push_back(listing.rowAt(beneath[i * beneath.size() / count]).bond);
    }
  }
  std::sort(bonds.begin(), bonds.end());
  bonds.erase(std::unique(bonds.begin(), bonds.end()), bonds.end());
  std::erase(bonds, noBond);
  return bonds;
}

Link linkFor(const Listing& listing, const std::vector<ScreenRow>& rows, BondIndex bond) {
  const std::span<const LineIndex> lines = listing.linesOf(bond);
  Link link{.bond = bond,
            .goesUp = lines.front() < rows.front().line,
            .goesDown = lines.back() >= endOf(listing, rows.back())};
  for (int i = 0; i < std::ssize(rows); ++i) {
    const auto next = std::ranges::lower_bound(lines, rows[i].line);
    if (next != lines.end() && *next < endOf(listing, rows[i])) {
      link.ends.push_back({i, *next != rows[i].line});
    }
  }
  return link;
}

}  // namespace

std::vector<Link> layOutLinks(const Listing& listing, const std::vector<ScreenRow>& rows,
                              LineIndex current) {
  std::vector<Link> candidates;
  for (const BondIndex bond : bondsOn(listing, rows)) {
    Link link = linkFor(listing, rows, bond);
    link.isCurrent = current != noLine && listing.rowAt(current).bond == bond;
    if (listing.outline().bonds()[bond].sharing == BondKind::Alias && !link.isCurrent) continue;
    // A link for every shared buffer would hide the ties.
    const bool isMinor =
        !link.isCurrent && listing.outline().bonds()[bond].sharing <= BondKind::Clones;
    const auto ends = isMinor ? std::ranges::count(link.ends, false, &Link::End::isFolded)
                              : std::ssize(link.ends) + link.goesUp + link.goesDown;
    if (ends > 1) candidates.push_back(std::move(link));
  }

  const auto top = [](const Link& link) { return link.goesUp ? -1 : link.ends.front().row; };
  const auto bottom = [&](const Link& link) {
    return link.goesDown ? static_cast<int>(rows.size()) : link.ends.back().row;
  };
  const auto rank = [&](const Link& link) {
    const Bond& bond = listing.outline().bonds()[link.bond];
    return std::tuple(!link.isCurrent, bond.sharing < BondKind::Module, bond.role,
                      bottom(link) - top(link));
  };
  const auto assignLanes = [&](std::vector<Link>& links) {
    // Short links lie inside long ones, so that fewer cross.
    std::ranges::stable_sort(links, {}, [&](const Link& link) { return bottom(link) - top(link); });
    for (auto link = links.begin(); link != links.end(); ++link) {
      const auto blocks = [&](const Link& other) {
        return other.lane == link->lane && top(other) <= bottom(*link) &&
               top(*link) <= bottom(other);
      };
      for (link->lane = 0; std::any_of(links.begin(), link, blocks);) ++link->lane;
      if (link->lane >= Link::lanes) return false;
    }
    return true;
  };

  std::ranges::stable_sort(candidates, {}, rank);
  std::vector<Link> links;
  for (Link& link : candidates) {
    const bool repeats = std::ranges::any_of(links, [&](const Link& other) {
      return other.ends == link.ends && other.goesUp == link.goesUp &&
             other.goesDown == link.goesDown;
    });
    if (repeats) continue;
    std::vector<Link> more = links;
    more.push_back(std::move(link));
    if (assignLanes(more)) links = std::move(more);
  }
  return links;
}

LineIndex nextLineOf(const Listing& listing, BondIndex bond, ScreenRow from, bool backwards) {
  const std::span<const LineIndex> lines = listing.linesOf(bond);
  const auto first = std::ranges::lower_bound(lines, from.line);
  const auto end = std::ranges::lower_bound(lines, endOf(listing, from));
  if (first == lines.begin() && end == lines.end()) return noLine;
  if (backwards) return first == lines.begin() ? lines.back() : first[-1];
  return end == lines.end() ? lines.front() : *end;
}

}  // namespace wick::gui
