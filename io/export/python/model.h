#pragma once

#include "io/export/python/translator.h"

namespace wick::python {

/// The class Model. Its `forward` takes the tensors of the input and gives those of the output,
/// without their tables.
Part modelOf(Translator& translator, NodeId module);

}  // namespace wick::python
