#pragma once

#include "engine/findings/findings.h"

namespace wick {

/// The answer to "is my sharing intact?".
struct SharingSummary {
  enum class State : uint8_t {
    None,      ///< nothing is shared, and nothing suggests that it was
    Intact,    ///< something is shared, and all of it soundly
    Doubtful,  ///< parameters are equal but separate, or tied with separate gradients
    Broken,    ///< a tie is lost, or a shared buffer corrupts a result
  };

  State state = State::None;
  /// One sentence.
  std::string line;
};

/// "none", "intact", "doubtful" or "broken".
std::string_view nameOf(SharingSummary::State state);

/// `findings` are all those of the file, with its data read. `tiesBroken` counts the ties that the
/// file had before it was edited.
SharingSummary summariseSharing(const Inventory& inventory, const std::vector<Finding>& findings,
                                size_t tiesBroken = 0);

}  // namespace wick
