#pragma once

#include <vector>

#include "engine/base/progress.h"
#include "engine/model/inventory.h"

// A tensor as pictures. Dimensions of size 1 are dropped; the last two that remain form a plane,
// and the others count the planes. A vector is one plane of one row.

namespace wick {

/// The elements of a view in the shape that means most: a convolution's flat weight is unfolded
/// into its kernels. The order of the elements stays.
Tensor pictureView(const Inventory& inventory, const View& view);

/// One page of a tensor's planes, thinned to a size that can be shown.
struct Planes {
  /// In the whole tensor, and on a full page.
  int64_t total = 0;
  int64_t perPage = 0;
  /// How many follow one another under one index, as the kernels of one filter do.
  int64_t perGroup = 1;
  /// This page's.
  int64_t first = 0;
  int64_t count = 0;

  /// 3 for N x 3 x H x W, which is taken for colour filters or images. Otherwise 1.
  int64_t channels = 1;
  /// Of a whole plane.
  int64_t height = 0;
  int64_t width = 0;
  /// Every so many rows and columns were read, which gave `rows` and `columns`.
  int64_t rowStep = 1;
  int64_t columnStep = 1;
  int64_t rows = 0;
  int64_t columns = 0;

  /// count x channels x rows x columns.
  std::vector<double> values;
  /// The range of a vector. For more it is a range for colours, which leaves out the rarest
  /// outliers and is symmetric if it spans zero.
  double low = 0;
  double high = 0;

  /// The row-major position in the tensor of `values[sample]`.
  int64_t elementOf(int64_t sample) const;
};

/// Reads at most about half a million values, whatever the size of the tensor.
Planes readPlanes(const Graph& graph, const Tensor& view, int64_t page,
                  const Progress& progress = {});

}  // namespace wick
