#pragma once

// A few modules are one ordinary operator in ONNX and a dozen primitives in a trace, some of them
// tables of positions that hold for one size only. Their whole call is translated at once.

#include "io/export/onnx/translator.h"

namespace wick::onnx {

/// Such calls, by their outputs. Each takes one tensor.
std::unordered_map<compute::ValueId, const layers::ModuleCall*> findIdioms(
    const layers::Trace& trace);

/// The translator's current operation must be the one that makes the call's output.
std::string translateIdiom(Translator& t, const layers::ModuleCall& call);

}  // namespace wick::onnx
