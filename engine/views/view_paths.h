#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/model/ties.h"

namespace wick {

/// The paths of a file's views. PyTorch lists the tensors of a module or a state_dict that stands
/// in several places under each of them, as tied. For Torch7 a view has its one path.
class ViewPaths {
public:
  /// The inventory must outlive it.
  explicit ViewPaths(const Inventory& inventory);

  /// Its own first.
  std::vector<std::string> of(ViewIndex view) const;
  /// `ties`, and one of a single view for each other view that has several paths.
  std::vector<Tie> withRepeats(std::vector<Tie> ties) const;

private:
  const Inventory& inventory_;
  /// The links through which a view is also reached.
  std::map<ViewIndex, std::vector<const Mention*>> links_;
};

}  // namespace wick
