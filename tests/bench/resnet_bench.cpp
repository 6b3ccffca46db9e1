// ResNet-50 on a batch of 8 images of 224x224: Wick beside PyTorch and Torch7.
//
//   resnet_bench [ROUNDS]     WICK_PYTORCH names a Python with torch, WICK_TORCH7 a Torch7.
//
// Each engine runs in a process of its own, given `FILE PASS STEPS`, and prints the seconds that
// each step took. The engines take turns, so that a busy spell of the machine hits them all.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <random>
#include <sstream>

#include "engine/base/text.h"
#include "engine/compute/open_cpu.h"
#include "engine/layers/run.h"
#include "io/t7/t7.h"
#include "tests/bench/process.h"
#include "tests/bench/resnet50.h"

namespace wick::bench {
namespace {

using Command = std::vector<std::string>;

compute::HostTensor randomTensor(const Shape& shape) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> values(elementCount(shape));
  for (double& value : values) value = normal(random);
  return {{compute::Element::Float, shape}, values};
}

/// A step is all of `runModel`: tracing, reading the weights from the file, and copying results
/// out.
void runSteps(const std::string& file, bool backward, int steps) {
  const Graph graph = readT7(file).graph;
  const auto backend = compute::openCpuBackend();
  layers::RunRequest request{randomTensor({8, 3, 224, 224})};
  request.options.mode = backward ? layers::Mode::Training : layers::Mode::Evaluation;
  if (backward) request.gradOutput = randomTensor({8, 1000});
  for (int step = 0; step < steps; ++step) {
    const auto start = std::chrono::steady_clock::now();
    layers::runModel(*backend, graph, graph.roots[0].id(), request);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    fmt::print("{}\n", taken.count());
  }
}

struct Engine {
  std::string name;
  Command command;
  int steps;  ///< In each round, after one that warms up.

  std::vector<double> firstSteps;
  std::vector<double> laterSteps;
  uint64_t peakBytes = 0;

  void runRound(const std::string& file, const std::string& pass) {
    Command whole = command;
    whole.insert(whole.end(), {file, pass, std::to_string(steps + 1)});
    const Measurement measurement = measure(whole);
    peakBytes = std::max(peakBytes, measurement.peakBytes);
    std::istringstream lines(measurement.output);
    for (int step = 0; step <= steps; ++step) {
      lines >> (step == 0 ? firstSteps : laterSteps).emplace_back();
    }
    if (!lines) throw Error(name + " did not print its times");
  }
};

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::vector<Engine> findEngines() {
  std::vector<Engine> engines{{"Wick", {std::filesystem::read_symlink("/proc/self/exe")}, 5}};
  const auto add = [&](const char* name, const char* variable, const char* script, int steps) {
    const char* program = std::getenv(variable);
    if (program && *program) {
      engines.push_back({name, {program, fmt::format("{}/{}", WICK_BENCH_DIR, script)}, steps});
    } else {
      fmt::print("{} is skipped: {} is not set\n", name, variable);
    }
  };
  add("PyTorch", "WICK_PYTORCH", "resnet50.py", 5);
  add("Torch7", "WICK_TORCH7", "resnet50.lua", 1);
  return engines;
}

void printTable(const std::string& pass, const std::vector<Engine>& engines) {
  constexpr std::string_view row = "{:<10}{:>9}{:>12}{:>13}{:>17}{:>19}\n";
  fmt::print("\n{}\n", pass == "forward" ? "Forward only" : "Forward and backward");
  fmt::print(row, "", "step", "first step", "peak memory", "Wick's time / it",
             "Wick's memory / it");
  const Engine& wick = engines.front();
  for (const Engine& engine : engines) {
    fmt::print(row, engine.name, fmt::format("{:.3f} s", median(engine.laterSteps)),
               fmt::format("{:.3f} s", median(engine.firstSteps)), formatBytes(engine.peakBytes),
               fmt::format("{:.2f}", median(wick.laterSteps) / median(engine.laterSteps)),
               fmt::format("{:.2f}", static_cast<double>(wick.peakBytes) /
                                         static_cast<double>(engine.peakBytes)));
  }
}

void compare(int rounds) {
  const TemporaryFolder folder;
  const std::string file = folder.file("resnet50.t7");
  writeT7File(makeResNet50(), {}, file);
  const std::vector<Engine> found = findEngines();
  for (const char* pass : {"backward", "forward"}) {
    std::vector<Engine> engines = found;
    for (int round = 0; round < rounds; ++round) {
      for (Engine& engine : engines) engine.runRound(file, pass);
    }
    printTable(pass, engines);
  }
}

}  // namespace
}  // namespace wick::bench

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  try {
    if (arguments.size() == 3) {
      wick::bench::runSteps(arguments[0], arguments[1] == "backward", std::stoi(arguments[2]));
    } else {
      wick::bench::compare(arguments.empty() ? 3 : std::max(1, std::stoi(arguments[0])));
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "resnet_bench: {}\n", error.what());
    return 1;
  }
  return 0;
}
