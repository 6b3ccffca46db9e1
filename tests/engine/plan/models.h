#pragma once

// What the tests of findings, plans and their edits build on.

#include <QStringList>

#include "engine/findings/findings.h"
#include "engine/graph/path.h"
#include "io/t7/t7.h"
#include "tests/support/files.h"
#include "tests/support/sketch.h"

namespace wick::test {

inline Graph readCheckpoint(std::string_view name) {
  return readT7(checkpointFile(name)).graph;
}

inline NodeId nodeAt(const Graph& graph, std::string_view path) {
  return valueAt(graph, resolvePath(graph, path)).id();
}

inline std::vector<Finding> findingsOf(const Graph& graph, FindingKind kind) {
  std::vector<Finding> findings = collectFindings(Inventory(graph));
  std::erase_if(findings, [&](const Finding& finding) { return finding.kind != kind; });
  return findings;
}

/// With spaces between.
inline QString pathsOf(const Finding& finding) {
  QStringList paths;
  for (const Place& place : finding.places) paths << QString::fromStdString(place.path);
  return paths.join(' ');
}

/// A sketch whose modules have empty buffers, as those of a new model do.
class ModelSketch : public Sketch {
public:
  NodeId module(std::string_view className, Fields fields = {}) {
    fields.insert(fields.begin(), {{"output", tensor({})}, {"gradInput", tensor({})}});
    return object(className, fields);
  }

  NodeId container(std::string_view className, const std::vector<NodeId>& modules) {
    return module(className, {{"modules", list(modules)}});
  }

  // Unlike those of Sketch, these two have the buffers that Torch7 needs.
  NodeId sequence(const std::vector<NodeId>& modules) override {
    return container("nn.Sequential", modules);
  }
  NodeId linear(int64_t inputs, int64_t outputs) override {
    return linearOver(tensor({outputs, inputs}), tensor({outputs, inputs}));
  }

  NodeId inPlace(std::string_view className) {
    const NodeId id = module(className);
    graph.setField(id, "inplace", Value::boolean(true));
    return id;
  }

  NodeId linearOver(NodeId weight, NodeId gradient = noNode) {
    const TensorType type = graph.tensor(weight)->type;
    return object("nn.Linear", {{"output", tensor({}, type)},
                                {"gradInput", tensor({}, type)},
                                {"weight", weight},
                                {"gradWeight", gradient}});
  }

  /// A Sequential of plain modules of these classes.
  NodeId chain(const std::vector<std::string_view>& classNames) {
    std::vector<NodeId> modules;
    modules.reserve(classNames.size());
    for (const std::string_view className : classNames) modules.push_back(module(className));
    return container("nn.Sequential", modules);
  }
};

}  // namespace wick::test
