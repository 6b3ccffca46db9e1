#pragma once

#include "io/export/python/wiring.h"

namespace wick::python {

/// What `python model.py` can do.
enum class Check : uint8_t {
  Values,
  Shapes,   ///< the model draws random numbers even in evaluation
  Nothing,  ///< there is no example
};

/// The whole file.
std::string writeSource(const Part& model, const Wiring& wiring, Check check);

}  // namespace wick::python
