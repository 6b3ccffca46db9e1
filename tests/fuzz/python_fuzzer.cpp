#include <cstdint>

#include "tests/fuzz/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  wick::fuzz::exercisePython({reinterpret_cast<const char*>(data), size});
  return 0;
}
