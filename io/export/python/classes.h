#pragma once

#include "io/export/python/part.h"

namespace wick::python {

/// The source of the generated classes, each after those that it uses, and Model last. Parts that
/// differ only in their arguments share a class, which takes those that differ. `wiring` ends the
/// constructor of Model.
std::vector<std::string> writeClasses(const Part& model, const std::vector<std::string>& wiring);

}  // namespace wick::python
