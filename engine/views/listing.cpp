#include "engine/views/listing.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "engine/base/text.h"
#include "engine/views/names.h"

namespace wick {
namespace {

constexpr size_t rowsPerReport = 8192;

/// The words of a filter, each with a bit.
class Words {
public:
  using Mask = uint16_t;

  explicit Words(const std::string& filter) {
    std::istringstream stream(lowerCase(filter));
    for (std::string word; words_.size() < 8 * sizeof(Mask) && stream >> word;) {
      words_.push_back(word);
    }
  }

  Mask all() const { return (1U << words_.size()) - 1; }

  Mask foundIn(const Outline& outline, RowIndex row) const {
    const std::string text = lowerCase(textOf(outline, row));
    Mask found = 0;
    for (size_t i = 0; i < words_.size(); ++i) {
      if (text.find(words_[i]) != std::string::npos) found |= 1U << i;
    }
    return found;
  }

private:
  static std::string textOf(const Outline& outline, RowIndex index) {
    const Inventory& inventory = outline.inventory();
    const Row& row = outline.rows()[index];
    if (row.kind == Row::Kind::Page) return {};
    std::string text = outline.label(index);
    const auto add = [&](std::string_view more) { text.append(" ").append(more); };
    if (row.isGroup()) return text;
    if (row.kind != Row::Kind::Link) add(outline.detail(index));
    if (row.kind != Row::Kind::View) {
      add(inventory.classNameOf(row.subject));
      if (row.bond != noBond) add(nameOf(outline.bonds()[row.bond].sharing));
      return text;
    }
    add(nameOf(row.sharing));
    // In the plural, as the legend has them.
    add(nameOf(inventory.views()[row.subject].role));
    text += 's';
    if (outline.bytes(index)[Role::Unreferenced] > 0) add(nameOf(Role::Unreferenced));
    return text;
  }

  std::vector<std::string> words_;
};

bool isShared(const Row& row) {
  return row.bond != noBond && row.sharing != BondKind::None;
}

/// Whether the first expansion may open a line for the modules in it.
bool holdsModules(const Listing& listing, LineIndex line) {
  constexpr size_t mostInTable = 8;
  const auto children = listing.childrenOf(line);
  const Row::Kind kind = listing.rowAt(line).kind;
  if (kind != Row::Kind::Module && (kind != Row::Kind::Table || children.size() > mostInTable)) {
    return false;
  }
  return std::ranges::any_of(children, [&](LineIndex child) {
    const Row::Kind inner = listing.rowAt(child).kind;
    return inner != Row::Kind::View && inner != Row::Kind::Table;
  });
}

}  // namespace

Listing::Listing(const Outline& outline, const ListingQuery& query, const Progress& progress)
    : outline_(outline), query_(query), rowLines_(outline.rows().size(), noLine) {
  listLines(judgeRows(progress), progress);
  listBonds();
}

std::vector<Listing::Verdict> Listing::judgeRows(const Progress& progress) {
  const std::vector<Row>& rows = outline_.rows();
  const Words words(query_.filter);
  std::vector<Words::Mask> found(rows.size());
  std::vector<bool> inMatch(rows.size());
  std::vector<Verdict> verdicts(rows.size(), Verdict::Hidden);
  for (RowIndex index = 0; index < rows.size(); ++index) {
    if (index % rowsPerReport == 0) progress.report("Filtering", index, rows.size());
    const Row& row = rows[index];
    const bool isAlias = row.kind == Row::Kind::View && row.sharing == BondKind::Alias;
    if (outline_.isVacant(index) || (isAlias && !query_.showsAliases)) continue;
    if (row.parent != noRow) {
      found[index] = found[row.parent];
      inMatch[index] = inMatch[row.parent];
    }
    if (found[index] != words.all()) found[index] |= words.foundIn(outline_, index);
    if (found[index] != words.all() || (query_.onlyShared && !isShared(row))) continue;
    // A group is there for the sake of what it holds.
    if (!row.isGroup() || row.end == index + 1) verdicts[index] = Verdict::Shown;
    if (!query_.narrows() || inMatch[index] || (row.isGroup() && row.keptAlive == 0)) continue;
    inMatch[index] = true;
    verdicts[index] = Verdict::LeadsToMatch;
    ++matches_;
    matchedBytes_ += outline_.bytes(index);
  }
  for (auto index = static_cast<RowIndex>(rows.size()); index-- > 0;) {
    const RowIndex parent = rows[index].parent;
    if (parent != noRow) verdicts[parent] = std::max(verdicts[parent], verdicts[index]);
  }
  return verdicts;
}

std::vector<LineIndex> Listing::matchingLines() const {
  std::vector<LineIndex> matching;
  for (LineIndex line = 0; line < lines_.size(); ++line) {
    if (!lines_[line].leadsToMatch) continue;
    if (!matching.empty() && line < lines_[matching.back()].end) matching.pop_back();
    matching.push_back(line);
  }
  return matching;
}

std::optional<Magnitude> Listing::magnitudeOf(RowIndex row) const {
  if (!query_.diff) return std::nullopt;
  const Row& entry = outline_.rows()[row];
  Magnitude sum;
  if (entry.kind == Row::Kind::View) {
    if (const TensorChange* tensor = query_.diff->find(entry.subject)) sum = tensor->magnitude;
  } else if (!entry.isGroup()) {
    sum = query_.diff->modules[entry.subject];
  } else if (entry.kind != Row::Kind::Clones) {
    for (RowIndex child = row + 1; child < entry.end; child = outline_.rows()[child].end)
      sum += magnitudeOf(child).value_or(Magnitude());
  }
  return sum.count > 0 ? std::optional(sum) : std::nullopt;
}

void Listing::sortRows(std::vector<RowIndex>& rows) const {
  using Order = ListingQuery::Order;
  if (query_.order == Order::File) {
    if (query_.descending) std::reverse(rows.begin(), rows.end());
    return;
  }
  const auto weight = [&](RowIndex index) {
    const Row& row = outline_.rows()[index];
    if (query_.order == Order::Viewed) return static_cast<double>(row.viewed);
    if (query_.order == Order::KeptAlive) return static_cast<double>(row.keptAlive);
    if (query_.order == Order::Sharing) return static_cast<double>(row.sharing);
    if (query_.order == Order::Difference) {
      const std::optional<Magnitude> magnitude = magnitudeOf(index);
      return magnitude ? magnitude->relative() : -1.0;
    }
    const auto bytes = static_cast<double>(outline_.bytes(index).total());
    if (query_.order == Order::Size) return bytes;
    return std::abs(bytes - static_cast<double>(outline_.bytesBefore(index)));
  };
  std::stable_sort(rows.begin(), rows.end(), [&](RowIndex a, RowIndex b) {
    return query_.descending ? weight(a) > weight(b) : weight(a) < weight(b);
  });
}

void Listing::listLines(const std::vector<Verdict>& verdicts, const Progress& progress) {
  const std::vector<Row>& rows = outline_.rows();
  std::vector<Line> pending;
  std::vector<RowIndex> children;
  const auto push = [&](RowIndex first, RowIndex end, LineIndex parent) {
    children.clear();
    for (RowIndex row = first; row < end; row = rows[row].end) {
      if (verdicts[row] != Verdict::Hidden) children.push_back(row);
    }
    if (children.size() > 1) sortRows(children);
    childStarts_.push_back(children_.size());
    children_.resize(children_.size() + children.size());
    for (auto i = static_cast<uint32_t>(children.size()); i-- > 0;) {
      pending.push_back({children[i], parent, 0, i, verdicts[children[i]] != Verdict::Shown});
    }
  };
  push(0, rows.size(), noLine);
  while (!pending.empty()) {
    const auto index = static_cast<LineIndex>(lines_.size());
    if (index % rowsPerReport == 0) progress.throwIfCancelled();
    Line line = pending.back();
    pending.pop_back();
    line.end = index + 1;
    lines_.push_back(line);
    rowLines_[line.row] = index;
    // noLine + 1 wraps to 0, where the top level starts.
    children_[childStarts_[line.parent + 1] + line.position] = index;
    push(line.row + 1, rows[line.row].end, index);
  }
  childStarts_.push_back(children_.size());
  for (size_t index = lines_.size(); index-- > 0;) {
    const Line& line = lines_[index];
    if (line.parent != noLine)
      lines_[line.parent].end = std::max(lines_[line.parent].end, line.end);
  }
}

void Listing::listBonds() {
  for (const Bond& bond : outline_.bonds()) {
    bondStarts_.push_back(bondLines_.size());
    const bool ties = bond.sharing == BondKind::Module ||
                      (bond.sharing == BondKind::Tied && bond.role == Role::Parameter);
    for (const RowIndex row : bond.rows) {
      if (rowLines_[row] == noLine) continue;
      bondLines_.push_back(rowLines_[row]);
      if (ties) tiedLines_.push_back(rowLines_[row]);
    }
    std::sort(bondLines_.begin() + bondStarts_.back(), bondLines_.end());
  }
  bondStarts_.push_back(bondLines_.size());
  std::sort(tiedLines_.begin(), tiedLines_.end());
}

std::span<const LineIndex> Listing::childrenOf(LineIndex line) const {
  return {children_.data() + childStarts_[line + 1], children_.data() + childStarts_[line + 2]};
}

std::span<const LineIndex> Listing::linesOf(BondIndex bond) const {
  return {bondLines_.data() + bondStarts_[bond], bondLines_.data() + bondStarts_[bond + 1]};
}

RoleBytes Listing::total(std::vector<LineIndex> lines) const {
  std::sort(lines.begin(), lines.end());
  RoleBytes bytes;
  LineIndex counted = 0;
  for (const LineIndex line : lines) {
    if (line < counted) continue;
    bytes += outline_.bytes(lines_[line].row);
    counted = lines_[line].end;
  }
  return bytes;
}

std::vector<LineIndex> Listing::expansionToMatches() const {
  constexpr size_t mostLines = 1500;
  constexpr size_t mostDepth = 64;
  std::vector<LineIndex> open;
  std::vector<LineIndex> ancestors;
  size_t shown = 0;
  for (LineIndex line = 0; line < lines_.size() && shown < mostLines;) {
    while (!ancestors.empty() && ancestors.back() != lines_[line].parent) ancestors.pop_back();
    const auto children = childrenOf(line);
    const bool opens =
        ancestors.size() < mostDepth &&
        (rowAt(line).kind != Row::Kind::Clones || childrenOf(lines_[line].parent).size() == 1) &&
        std::ranges::any_of(children, [&](LineIndex child) { return lines_[child].leadsToMatch; });
    if (opens) {
      open.push_back(line);
      ancestors.push_back(line);
      shown += children.size();
    }
    line = opens ? line + 1 : lines_[line].end;
  }
  return open;
}

std::vector<LineIndex> Listing::firstExpansion() const {
  constexpr size_t fewLines = 10;
  constexpr size_t mostLines = 48;
  if (query_.narrows()) return expansionToMatches();
  std::vector<LineIndex> open;
  std::vector<LineIndex> closed(childrenOf(noLine).begin(), childrenOf(noLine).end());
  size_t shown = closed.size();
  const auto openLevel = [&](auto wanted) {
    const auto rest = std::stable_partition(closed.begin(), closed.end(), wanted);
    const std::vector<LineIndex> level(closed.begin(), rest);
    size_t more = 0;
    for (const LineIndex line : level) more += childrenOf(line).size();
    if (more == 0 || (shown > fewLines && shown + more > mostLines)) return false;
    closed.erase(closed.begin(), rest);
    for (const LineIndex line : level) {
      open.push_back(line);
      closed.insert(closed.end(), childrenOf(line).begin(), childrenOf(line).end());
    }
    shown += more;
    return true;
  };
  while (openLevel([&](LineIndex line) { return holdsModules(*this, line); })) {
  }
  if (std::ranges::none_of(closed, [&](LineIndex line) { return holdsModules(*this, line); })) {
    openLevel([&](LineIndex line) {
      return rowAt(line).kind == Row::Kind::Module ||
             (rowAt(line).kind == Row::Kind::Table && childrenOf(line).size() <= mostLines &&
              lines_[line].parent == noLine);
    });
  }
  return open;
}

std::vector<LineIndex> Listing::expansionUnder(LineIndex line, size_t mostLines) const {
  constexpr size_t mostLevels = 64;
  std::vector<LineIndex> open;
  std::vector<LineIndex> level{line};
  size_t shown = 0;
  for (size_t depth = 0; depth < mostLevels && !level.empty(); ++depth) {
    for (const LineIndex next : std::exchange(level, {})) {
      if (shown >= mostLines) return open;
      const auto children = childrenOf(next);
      if (children.empty() || (depth > 0 && rowAt(next).kind == Row::Kind::Clones)) continue;
      open.push_back(next);
      level.insert(level.end(), children.begin(), children.end());
      shown += children.size();
    }
  }
  return open;
}

}  // namespace wick
