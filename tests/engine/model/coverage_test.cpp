#include "engine/model/coverage.h"

#include <QTest>
#include <random>
#include <set>

#include "engine/graph/elements.h"
#include "engine/model/accounting.h"
#include "engine/model/ties.h"
#include "tests/support/sketch.h"

using namespace wick;
using namespace wick::test;

namespace {

constexpr int64_t storageSize = 160;

/// Any strides, overlapping and repeating ones too.
NodeId randomView(Sketch& sketch, NodeId base, std::mt19937& random) {
  const auto below = [&](int limit) { return static_cast<int64_t>(random() % limit); };
  Shape size(1 + below(3));
  Shape stride(size.size());
  for (int64_t& extent : size) extent = 1 + below(4);
  for (int64_t& step : stride) step = below(10);
  return sketch.view(base, below(70), size, stride);
}

/// Each element of the storage holds its own position.
std::set<int64_t> positionsOf(const Graph& graph, NodeId view) {
  const Shape positions = readIntegers(graph, view);
  return {positions.begin(), positions.end()};
}

}  // namespace

// Coverage, and the accounting and ties that rest on it, against lists of single elements.
class CoverageTest : public QObject {
  Q_OBJECT

private slots:
  void rangesMergeAndIntersect() {
    QVERIFY(merged({{5, 7}, {0, 2}, {2, 3}, {6, 9}, {4, 4}}) == (Ranges{{0, 3}, {5, 9}}));
    QVERIFY(intersection({{0, 3}, {5, 9}}, {{2, 6}, {9, 12}}) == (Ranges{{2, 3}, {5, 6}}));
    QCOMPARE(total({{0, 3}, {5, 9}}), 7);
  }

  void coverageIsExact() {
    std::mt19937 random(1);
    Sketch s;
    const NodeId base = s.tensor({storageSize});
    for (int round = 0; round < 2000; ++round) {
      const NodeId view = randomView(s, base, random);
      std::vector<Range> singles;
      for (const int64_t at : positionsOf(s.graph, view)) singles.push_back({at, at + 1});
      QVERIFY(coverage(*s.graph.tensor(view)) == merged(singles));
    }
  }

  void tooManyRunsAreWidenedNotLost() {
    constexpr int64_t count = int64_t{1} << 40;
    QVERIFY(coverage({.offset = 3, .size = {count}, .stride = {2}}) ==
            (Ranges{{3, 2 * count + 2}}));
  }

  void eachElementTakesItsFirstRole() {
    std::mt19937 random(2);
    for (int round = 0; round < 300; ++round) {
      Sketch s;
      const NodeId base = s.tensor({storageSize});
      const NodeId module = s.object("nn.BatchNormalization");
      std::vector<Role> roles(storageSize, Role::Unreferenced);
      for (const auto& [field, role] : {std::pair{"mystery", Role::Other},
                                        {"output", Role::Buffer},
                                        {"gradWeight", Role::Gradient},
                                        {"running_mean", Role::State},
                                        {"weight", Role::Parameter}}) {
        const NodeId view = randomView(s, base, random);
        s.set(module, field, view);
        for (const int64_t at : positionsOf(s.graph, view)) roles[at] = role;
      }
      RoleBytes expected;
      for (const Role role : roles) expected[role] += sizeof(float);
      QCOMPARE(Accounting(Inventory(s.rootedAt(module))).file().bytes, expected.bytes);
    }
  }

  void aTieIsAnOverlapOfElements() {
    std::mt19937 random(3);
    int tied = 0;
    for (int round = 0; round < 500; ++round) {
      Sketch s;
      const NodeId base = s.tensor({storageSize});
      std::vector<NodeId> modules;
      std::vector<int> uses(storageSize);
      for (int i = 0; i < 3; ++i) {
        const NodeId view = randomView(s, base, random);
        modules.push_back(s.object("nn.Linear", {{"weight", view}}));
        for (const int64_t at : positionsOf(s.graph, view)) ++uses[at];
      }
      // Three views form one tie at most.
      const std::vector<Tie> ties = findTies(Inventory(s.rootedAt(s.sequence(modules))));
      const uint64_t shared = std::ranges::count_if(uses, [](int count) { return count > 1; });
      QCOMPARE(ties.size(), shared > 0 ? 1U : 0U);
      if (ties.empty()) continue;
      QCOMPARE(ties[0].bytes, shared * sizeof(float));
      ++tied;
    }
    QVERIFY(tied > 50 && tied < 450);
  }
};

QTEST_GUILESS_MAIN(CoverageTest)
#include "coverage_test.moc"
