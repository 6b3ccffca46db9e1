#pragma once

#include "io/format/format.h"
#include "io/t7/t7.h"

namespace wick {

/// Torch7's serialisation, in one of its three spellings.
FormatPtr t7Format(const T7Encoding& encoding = {});

}  // namespace wick
