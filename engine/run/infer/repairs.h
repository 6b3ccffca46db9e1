#pragma once

#include <array>
#include <string>
#include <vector>

#include "engine/layers/trace.h"

namespace wick {

/// The sides of images and the lengths of sequences that models are made for, likeliest first.
inline constexpr std::array<int64_t, 28> usualSizes{32,  28,  64,  224, 227, 96,  128, 256, 299, 16,
                                                    48,  112, 231, 84,  24,  20,  40,  8,   4,   1,
                                                    160, 192, 221, 320, 384, 448, 512, 1024};

/// A change to an input that might get it past the module at which its trace failed.
struct Repair {
  layers::Types input;
  /// Lower is likelier.
  double cost = 0;
  /// It changes tables or ranks, or meets a stated size, so it may take a further repair to help.
  bool isStep = false;
};

/// `failed` is a trace of `input` with a BadInput error. `scanAll` adds every image size up to a
/// few hundred, where otherwise only the usual ones are tried.
std::vector<Repair> suggestRepairs(const layers::Types& input, const layers::Trace& failed,
                                   bool scanAll);

/// Equal for inputs of the same tables and shapes.
std::string shapeKey(const layers::Types& input);

/// A small batch with this many dimensions, from 1 to 5.
Shape usualShape(size_t rank);

}  // namespace wick
