#pragma once

#include "gui/views/common/detail_view.h"
#include "gui/views/treemap/treemap_layout.h"

namespace wick::gui {

class Breadcrumbs;
class Canvas;
class GroupingBox;

/// The bytes of the file as nested tiles, coloured by role.
class TreemapView : public DetailView {
  Q_OBJECT

public:
  explicit TreemapView(Selection* selection, QWidget* parent = nullptr);

  /// Colours the tiles by their change for as long as `of` is the snapshot. Null for no comparison.
  void setDiff(DiffPtr diff, const SnapshotPtr& of);

  GroupingBox& groupingBox() const { return *grouping_; }

  /// Null until the first is laid out.
  const Treemap* map() const { return map_.get(); }
  /// The marked tile, or -1.
  int current() const { return current_; }

private:
  void rebuild() override;
  void follow() override;
  Picture makePicture() const override;

  void present(Treemap map);
  void mark();
  void choose(int tile);
  /// A class or a field stands for its tensors.
  std::vector<Item> itemsOf(int tile) const;
  QString describe(int tile) const;

  void zoomTo(const Part& part);
  void zoomInto(int tile);
  void zoomToward(int tile);
  void zoomOut();
  bool handleKey(int key);

  GroupingBox* grouping_;
  Breadcrumbs* breadcrumbs_;
  Canvas* canvas_;
  std::shared_ptr<const Treemap> map_;
  DiffPtr diff_;
  std::weak_ptr<const Snapshot> compared_;
  int current_ = -1;
  int hovered_ = -1;
  /// What fills the map, by an id that survives edits.
  NodeId zoomed_ = noNode;
  bool zoomedToClones_ = false;
  std::vector<std::string> zoomedNames_;
};

}  // namespace wick::gui
