#include "gui/views/treemap/treemap_layout.h"

#include <numeric>

#include "gui/core/text.h"

namespace wick::gui {
namespace {

// In pixels.
constexpr double leastArea = 80;
constexpr double leastOpenSide = 18;
constexpr double leastLabelWidth = 34;
constexpr double leastHeaderWidth = 76;
constexpr double margin = 5;
constexpr int mostDepth = 32;

class Tiler {
public:
  Tiler(Treemap& map, double headerHeight, const Progress& progress)
      : map_(map), headerHeight_(headerHeight), progress_(progress) {}

  void fill(const Part& whole, const QRectF& rect, int parent, int depth) {
    progress_.throwIfCancelled();
    const double share = std::min(leastArea / (rect.width() * rect.height()), 0.5);
    const std::vector<Part> parts =
        partsOf(map_.snapshot->inventory, map_.snapshot->accounting, whole,
                static_cast<uint64_t>(static_cast<double>(whole.bytes.total()) * share));
    std::vector<double> weights;
    weights.reserve(parts.size());
    for (const Part& part : parts) weights.push_back(static_cast<double>(part.bytes.total()));
    const std::vector<QRectF> rects = squarify(weights, rect);
    for (size_t i = 0; i < parts.size(); ++i) {
      add({.part = parts[i], .rect = rects[i], .parent = parent, .depth = depth});
    }
  }

private:
  /// A container that all but fills the one around it would only add a band that says the same.
  bool isWrapper(const Tile& tile) const {
    if (tile.parent < 0 || tile.part.kind != Part::Kind::Module) return false;
    const uint64_t around = map_.tiles[tile.parent].part.bytes.total();
    return !map_.snapshot->inventory.mentionsIn(tile.part.module).empty() &&
           tile.part.bytes.total() > around - around / 8;
  }

  void add(Tile tile) {
    const double width = tile.rect.width();
    const double height = tile.rect.height();
    tile.isOpen =
        tile.part.hasParts() && std::min(width, height) >= leastOpenSide && tile.depth < mostDepth;
    QRectF inner = tile.rect.adjusted(0.5, 0.5, -0.5, -0.5);
    if (tile.isOpen && width >= leastHeaderWidth && height >= 3 * headerHeight_ &&
        !isWrapper(tile)) {
      tile.headerHeight = headerHeight_;
      inner = tile.rect.adjusted(2, headerHeight_, -2, -2);
    }
    if (tile.isOpen ? tile.headerHeight > 0 : width >= leastLabelWidth && height >= headerHeight_) {
      tile.label = toQt(partLabel(map_.snapshot->inventory, tile.part));
      tile.briefLabel = toQt(briefPartLabel(map_.snapshot->inventory, tile.part));
    }
    map_.tiles.push_back(tile);
    if (tile.isOpen)
      fill(tile.part, inner, static_cast<int>(map_.tiles.size()) - 1, tile.depth + 1);
  }

  Treemap& map_;
  double headerHeight_;
  const Progress& progress_;
};

std::vector<Part> trailThrough(const Category& file, const std::vector<std::string>& names) {
  std::vector<Part> trail{categoryPart(file)};
  for (const std::string& name : names) {
    const std::vector<Category>& parts = trail.back().category->parts;
    const auto part = std::ranges::find(parts, name, &Category::name);
    if (part == parts.end()) break;
    trail.push_back(categoryPart(*part));
  }
  return trail;
}

/// Extends the trail to the clones if they are asked for, and then through sole parts.
void descend(Treemap& map, bool toClones) {
  for (int depth = 0; depth < mostDepth; ++depth, toClones = false) {
    std::vector<Part> parts =
        partsOf(map.snapshot->inventory, map.snapshot->accounting, map.trail.back());
    if (toClones) {
      std::erase_if(parts, [](const Part& part) { return part.kind != Part::Kind::Clones; });
    }
    if (parts.size() != 1 || !parts[0].hasParts()) return;
    map.trail.push_back(parts[0]);
  }
}

}  // namespace

std::vector<QRectF> squarify(const std::vector<double>& weights, QRectF rect) {
  // Summed from the end, so that small weights are not lost beside large ones.
  std::vector<double> remaining(weights.size());
  std::partial_sum(weights.rbegin(), weights.rend(), remaining.rbegin());

  std::vector<QRectF> rects;
  for (size_t first = 0; first < weights.size();) {
    // The next strip lies along the shorter side, and grows while its worst tile gets squarer.
    const bool isColumn = rect.width() >= rect.height();
    const double length = isColumn ? rect.height() : rect.width();
    const double room = isColumn ? rect.width() : rect.height();
    double sum = 0;
    double worst = 0;
    double least = weights[first];
    double most = weights[first];
    size_t end = first;
    for (; end < weights.size(); ++end) {
      least = std::min(least, weights[end]);
      most = std::max(most, weights[end]);
      const double grown = sum + weights[end];
      const double thickness = room * grown / remaining[first];
      const double ratio =
          std::max(length * most / grown / thickness, thickness / (length * least / grown));
      if (end > first && ratio > worst) break;
      worst = ratio;
      sum = grown;
    }

    const double thickness = room * sum / remaining[first];
    for (double along = 0; first < end; ++first) {
      const double extent = length * weights[first] / sum;
      rects.push_back(isColumn ? QRectF(rect.left(), rect.top() + along, thickness, extent)
                               : QRectF(rect.left() + along, rect.top(), extent, thickness));
      along += extent;
    }
    rect.adjust(isColumn ? thickness : 0, isColumn ? 0 : thickness, 0, 0);
  }
  return rects;
}

int Treemap::tileAt(QPointF position) const {
  for (int i = static_cast<int>(tiles.size()); i-- > 0;) {
    if (tiles[i].rect.contains(position)) return i;
  }
  return -1;
}

int Treemap::tileOf(ModuleIndex module, std::optional<ViewIndex> view) const {
  const std::vector<Module>& modules = snapshot->inventory.modules();
  int found = -1;
  for (int i = 0; i < std::ssize(tiles); ++i) {
    const Part& part = tiles[i].part;
    if (part.kind == Part::Kind::View && part.view == view) return i;
    if (part.kind == Part::Kind::Module && part.module <= module &&
        module < modules[part.module].end) {
      found = i;
    }
  }
  return found;
}

Treemap layOutTreemap(SnapshotPtr snapshot, const TreemapQuery& query, const Progress& progress) {
  Treemap map{.snapshot = std::move(snapshot), .size = query.size.expandedTo({32, 32})};
  map.grouping = query.grouping;
  if (query.grouping == Grouping::Module) {
    map.trail = trailTo(map.snapshot->inventory, map.snapshot->accounting, query.module);
  } else {
    map.categories =
        query.categories
            ? query.categories
            : std::make_shared<const Category>(categorise(
                  map.snapshot->inventory, map.snapshot->accounting, query.grouping, progress));
    map.trail = trailThrough(*map.categories, query.names);
  }
  // An edit may have emptied the module.
  const size_t asked = map.trail.size();
  while (map.trail.size() > 1 && map.trail.back().bytes.total() == 0) map.trail.pop_back();
  descend(map, query.clones && !map.categories && map.trail.size() == asked);
  Tiler(map, query.headerHeight, progress)
      .fill(map.trail.back(), QRectF({}, map.size).adjusted(margin, 1, -margin, -margin), -1, 0);
  return map;
}

}  // namespace wick::gui
