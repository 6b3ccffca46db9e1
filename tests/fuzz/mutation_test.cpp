#include <map>

#include "engine/graph/elements.h"
#include "io/npy/npy.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/mutate.h"
#include "tests/support/files.h"
#include "tests/support/sketch.h"

using namespace wick;
using namespace wick::fuzz;
using namespace wick::test;

namespace {

/// Counts how far mutants get, so that a test shows that they reach what it is meant to test.
struct Tally {
  void add(Reach (*exercise)(std::string_view), const std::string& bytes, const std::string& name) {
    try {
      ++counts[exercise(bytes)];
    } catch (const std::exception& error) {
      QFAIL(("a mutant of " + name + ": " + error.what()).c_str());
    }
  }

  std::map<Reach, int> counts;
};

}  // namespace

// A short, seeded run of what the fuzzers do.
class MutationTest : public QObject {
  Q_OBJECT

private slots:
  void damagedBytes() {
    std::mt19937 random(1);
    Tally tally;
    const Graph graph = readT7(checkpointFile("autoencoder-tied-transposed")).graph;
    for (const T7Format format : {T7Format::Binary, T7Format::Binary32, T7Format::Ascii}) {
      const std::string bytes = writeT7ToMemory(graph, {format});
      for (int round = 0; round < 100; ++round) {
        tally.add(exerciseT7, mutateBytes(bytes, random), std::string(nameOf(format)));
      }
    }
    QVERIFY(tally.counts[Reach::Refused] > 50 && tally.counts[Reach::Ran] > 10);
  }

  void damagedLayers() {
    std::mt19937 random(2);
    Tally tally;
    for (const std::string& name : modelNames("layers")) {
      Graph graph = readT7(dataFile("layers/" + name + ".t7")).graph;
      graph.roots = {graph.field(graph.roots[0].id(), "model")};
      for (int round = 0; round < 2; ++round) {
        tally.add(exerciseT7, mutateGraph(writeT7ToMemory(graph), random), name);
      }
    }
    QVERIFY(tally.counts[Reach::Read] > 10 && tally.counts[Reach::Ran] > 50);
  }

  void damagedPyTorchFiles() {
    std::mt19937 random(4);
    Tally tally;
    for (const char* name :
         {"wrapped.pt", "sparse.pt", "quantized.pt", "dtypes.pt", "dtypes.safetensors",
          "deflated.pt", "protocol4_legacy.pt", "oldest_tar.pth", "module_sequential.pt"}) {
      const std::string bytes = readBytes(dataFile("pytorch") / name);
      for (int round = 0; round < 150; ++round)
        tally.add(exercisePython, mutateBytes(bytes, random), name);
    }
    QVERIFY(tally.counts[Reach::Refused] > 300 && tally.counts[Reach::Ran] > 50);
  }

  void damagedArrays() {
    std::mt19937 random(3);
    Sketch s;
    const std::filesystem::path path = scratchFile("array.npy");
    writeNpy(s.graph, viewOf(s.graph, s.tensor({2, 3})), path);
    Tally tally;
    for (int round = 0; round < 1000; ++round) {
      tally.add(exerciseNpy, mutateBytes(readBytes(path), random), "an array");
    }
    QVERIFY(tally.counts[Reach::Refused] > 100 && tally.counts[Reach::Ran] > 10);
  }
};

QTEST_GUILESS_MAIN(MutationTest)
#include "mutation_test.moc"
