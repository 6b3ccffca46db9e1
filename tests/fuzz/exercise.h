#pragma once

#include <stdexcept>
#include <string_view>

#include "io/t7/t7.h"

// Puts any bytes through all that Wick does with a file. Wick's own errors are fair answers, and
// are caught. A broken promise throws a Fault, and any other exception escapes too.

namespace wick::fuzz {

class Fault : public std::logic_error {
public:
  using std::logic_error::logic_error;
};

/// How far a file got.
enum class Reach : uint8_t { Refused, Read, Ran };

/// Larger outputs are not written: restoring gradients may make any number of zeros.
inline constexpr uint64_t mostWrittenBytes = 32 << 20;

/// False if Wick refused.
bool attempt(const std::function<void()>& action);
void require(bool holds, const std::string& promise);

/// Reads a PyTorch or safetensors file, shows, checks, edits, writes and verifies it. Such a file
/// has got furthest when the result is verified.
Reach exercisePython(std::string_view bytes);

/// Reads, copies, inspects, checks, plans, cleans, edits, writes, verifies and runs.
Reach exerciseT7(std::string_view bytes);

/// Reads an array and its values, passes it through a .t7 file, and runs a model on it.
Reach exerciseNpy(std::string_view bytes);

}  // namespace wick::fuzz
