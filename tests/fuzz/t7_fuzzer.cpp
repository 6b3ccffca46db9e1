#include <algorithm>

#include "cli/inspect/inspection.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/mutate.h"

namespace {

std::string_view textOf(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Pass -close_fd_mask=1 to hide this.
void printInspection(std::string_view bytes) {
  using namespace wick::cli;
  try {
    const Inspection inspection(wick::Checkpoint::fromContent(bytes), {});
    printTree(inspection, UINT64_MAX);
    printSummary(inspection);
    printInspectionJson(inspection, UINT64_MAX);
  } catch (const wick::LimitError&) {
    return;
  }
}

}  // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace wick::fuzz;
  if (exerciseT7(textOf(data, size)) != Reach::Refused) printInspection(textOf(data, size));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  std::mt19937 random(seed);
  if (random() % 2 == 0) return LLVMFuzzerMutate(data, size, room);
  try {
    const std::string bytes = wick::fuzz::mutateGraph(textOf(data, size), random);
    if (bytes.size() > room) return size;
    std::ranges::copy(bytes, data);
    return bytes.size();
  } catch (const wick::Error&) {
    return LLVMFuzzerMutate(data, size, room);
  }
}
