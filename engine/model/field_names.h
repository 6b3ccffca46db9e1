#pragma once

#include "engine/model/inventory.h"

namespace wick {

/// In a Torch7 module, its own field that leads to the view: "output" for `output[2]`. Elsewhere
/// the nearest name: "exp_avg" for `state[3].exp_avg`. It is text from the file.
std::string_view fieldNameOf(const Inventory& inventory, const View& view);

/// The last part of a dotted key that is no number: "q_proj" for "layers.3.q_proj.".
std::string_view lastWordOf(std::string_view key);

}  // namespace wick
