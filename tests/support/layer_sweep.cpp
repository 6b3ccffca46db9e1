#include "tests/support/layer_sweep.h"

#include <QTest>

#include "io/t7/t7.h"
#include "tests/support/files.h"
#include "tests/support/torch7.h"

namespace wick::test {

void addLayerGroups() {
  QTest::addColumn<QString>("group");
  for (const char* group : {"activations", "linear", "convolutions", "pooling", "normalization",
                            "shapes", "tables", "dpnn", "rnn", "later-rnn", "torch-rnn"}) {
    QTest::newRow(group) << group;
  }
}

Graph recordedLayerCases(const std::string& group) {
  const std::filesystem::path file = scratchFile("cases.t7");
  copy_file(dataFile("sweep/" + group + ".t7.xz"), file.string() + ".xz");
  const WickResult unpacked = runProgram("xz", {"--decompress", file.string() + ".xz"});
  if (unpacked.status != 0) throw Error("xz failed: " + unpacked.err.toStdString());
  return readT7(file).graph;
}

static void sweep(const Graph& graph, const std::function<std::string(const Case&)>& problemWith,
                  size_t step) {
  const std::vector<Value> cases = graph.array(graph.roots.at(0).id());
  int failures = 0;
  for (size_t i = 0; i < cases.size(); i += step) {
    const NodeId item = cases[i].id();
    const std::string problem =
        problemWith(readCase(graph, graph.field(item, "model").id(), graph, item));
    if (problem.empty()) continue;
    ++failures;
    qWarning("%s: %s", std::string(graph.field(item, "name").text()).c_str(), problem.c_str());
  }
  qInfo("%zu cases", (cases.size() + step - 1) / step);
  QVERIFY(!cases.empty());
  QCOMPARE(failures, 0);
}

void sweepLayerGroup(const std::function<std::string(const Case&)>& problemWith, size_t step) {
  sweep(recordedLayerCases(QTest::currentDataTag()), problemWith, step);
}

void sweepFreshLayerGroup(const std::function<std::string(const Case&)>& problemWith) {
  WICK_NEEDS_TORCH7();
  const char* group = QTest::currentDataTag();
  const std::filesystem::path file = scratchFile("cases.t7");
  Torch7Checks(runTorch7("layer_cases.lua", {group, file})).expect(group);
  if (exists(file)) sweep(readT7(file).graph, problemWith, 1);
}

}  // namespace wick::test
