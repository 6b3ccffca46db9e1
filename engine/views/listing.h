#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/verify/diff/diff.h"
#include "engine/views/outline.h"

// The rows of an outline that pass a filter, in a chosen order.

namespace wick {

using LineIndex = uint32_t;
inline constexpr LineIndex noLine = UINT32_MAX;

struct ListingQuery {
  enum class Order : uint8_t { File, Size, Change, Viewed, KeptAlive, Sharing, Difference };

  /// Words, in any case. Each must be part of the name, class, settings, shape, role or kind of
  /// sharing of a row or of one above it, so "linear weight" finds the weights of every Linear.
  std::string filter;
  bool onlyShared = false;
  bool showsAliases = false;
  /// Among the rows of one parent. Equal ones stay in the order of the file.
  Order order = Order::File;
  bool descending = false;
  /// From the outline's file to another, if they are being compared.
  std::shared_ptr<const Diff> diff;

  bool narrows() const { return onlyShared || filter.find_first_not_of(' ') != std::string::npos; }
  bool operator==(const ListingQuery&) const = default;
};

struct Line {
  RowIndex row = noRow;
  LineIndex parent = noLine;
  /// Lines are in depth-first order, like rows.
  LineIndex end = 0;
  /// Among the lines of its parent.
  uint32_t position = 0;
  /// It, or a line beneath it, is a topmost match of the query.
  bool leadsToMatch = false;
};

/// The outline must outlive it. Vacant tensors are left out, and so are aliases unless asked for.
class Listing {
public:
  Listing(const Outline& outline, const ListingQuery& query, const Progress& progress = {});

  const Outline& outline() const { return outline_; }
  const ListingQuery& query() const { return query_; }
  const std::vector<Line>& lines() const { return lines_; }
  const Row& rowAt(LineIndex line) const { return outline_.rows()[lines_[line].row]; }
  /// noLine for a row that is left out, and for noRow.
  LineIndex lineOf(RowIndex row) const { return row == noRow ? noLine : rowLines_[row]; }
  /// For noLine, those of the top level.
  std::span<const LineIndex> childrenOf(LineIndex line) const;

  /// The listed rows of a bond, ascending.
  std::span<const LineIndex> linesOf(BondIndex bond) const;
  /// The lines of tied parameters and linked modules, ascending.
  const std::vector<LineIndex>& tiedLines() const { return tiedLines_; }

  /// The topmost rows that match a query that narrows, and what they own.
  uint64_t matches() const { return matches_; }
  const RoleBytes& matchedBytes() const { return matchedBytes_; }

  /// Their lines, without those of their ancestors.
  std::vector<LineIndex> matchingLines() const;

  /// How far the tensors of a row have moved in the query's diff. None if none was compared.
  std::optional<Magnitude> magnitudeOf(RowIndex row) const;

  /// What some lines own together. One beneath another is counted once.
  RoleBytes total(std::vector<LineIndex> lines) const;

  /// The lines to open first: the way to the matches, or else as many whole levels as are easy to
  /// take in. Clones stay folded.
  std::vector<LineIndex> firstExpansion() const;
  /// A line and those beneath it that have children, nearest first, until `mostLines` show.
  std::vector<LineIndex> expansionUnder(LineIndex line, size_t mostLines) const;

private:
  enum class Verdict : uint8_t { Hidden, Shown, LeadsToMatch };

  std::vector<Verdict> judgeRows(const Progress& progress);
  void listLines(const std::vector<Verdict>& verdicts, const Progress& progress);
  void sortRows(std::vector<RowIndex>& rows) const;
  void listBonds();
  std::vector<LineIndex> expansionToMatches() const;

  const Outline& outline_;
  ListingQuery query_;
  std::vector<Line> lines_;
  std::vector<LineIndex> rowLines_;
  /// The children of line n start at `childStarts_[n + 1]`, and the top level at 0.
  std::vector<LineIndex> children_;
  std::vector<uint32_t> childStarts_;
  std::vector<LineIndex> bondLines_;
  std::vector<uint32_t> bondStarts_;
  std::vector<LineIndex> tiedLines_;
  uint64_t matches_ = 0;
  RoleBytes matchedBytes_;
};

}  // namespace wick
