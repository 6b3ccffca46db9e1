#include "io/export/pt/pt.h"

#include <map>

#include "engine/graph/elements.h"
#include "engine/verify/python/verify.h"
#include "io/export/weights.h"
#include "io/file/file_source.h"
#include "io/pytorch/pytorch.h"

namespace wick {
namespace {

class Builder {
public:
  explicit Builder(const Weights& weights) : weights_(weights), graph_(weights.graph) {
    graph_.python = std::make_shared<const PythonFile>(PythonFile{.isAsRead = false});
  }

  Graph build() && {
    std::vector<Entry> entries;
    entries.reserve(weights_.tensors.size() + weights_.others.size());
    for (const Weight& weight : weights_.tensors)
      entries.push_back({graph_.string(weight.name), Value::node(addTensor(weight))});
    for (const auto& [name, value] : weights_.others)
      entries.push_back({graph_.string(name), value});
    const NodeId root = addOrderedDict(graph_, entries);
    if (!weights_.metadata.isNil()) {
      const NodeId state = graph_.add(
          Table{{{graph_.string("_metadata"), weights_.metadata}}, Table::Kind::Attributes});
      graph_.edit<Object>(root).extra[stateSlot] = Value::node(state);
    }
    graph_.roots = {Value::node(root)};
    return std::move(graph_);
  }

private:
  NodeId addTensor(const Weight& weight) {
    const Tensor& view = weight.view;
    const bool isReshaped = view.shape() != weight.shape;
    const Shape size = weight.shape.empty() ? Shape{1} : weight.shape;
    if (view.isEmpty() || (isReshaped && !view.isContiguous()))
      return graph_.addTensor(
          {weight.scalar}, size,
          castBytes(denseBytes(weights_.graph, view), view.type.scalar, weight.scalar));
    const auto [storage, isNew] = storages_.try_emplace({view.storage, weight.scalar});
    if (isNew) {
      const Storage& old = *weights_.graph.storage(view.storage);
      storage->second =
          graph_.add(Storage{.type = {weight.scalar},
                             .count = old.count,
                             .data = castBytes(old.data, old.type.scalar, weight.scalar)});
    }
    return graph_.add(Tensor{.type = {weight.scalar},
                             .marks = {.isScalar = weight.shape.empty()},
                             .storage = storage->second,
                             .offset = view.offset,
                             .size = size,
                             .stride = isReshaped ? denseStrides(size) : view.stride.get()});
  }

  const Weights& weights_;
  Graph graph_;
  /// By the source and the type that it is written in.
  std::map<std::pair<NodeId, Scalar>, NodeId> storages_;
};

void writeStateDict(const Weights& weights, AtomicFile& file, const Progress& progress) {
  const Inventory wanted(Builder(weights).build(), progress);
  const Graph compacted =
      applyEdits(wanted, {{EditKind::WeightsOnly}, {EditKind::Cpu}, {EditKind::Compact}}, progress)
          .graph;
  const ByteSink sink = [&](std::span<const std::byte> bytes) { file.write(bytes); };
  Output output(&sink, progress, weights.bytes());
  pytorch::writeZip(compacted, output, progress);
  output.flush();

  const auto source = std::make_shared<const FileSource>(file.temporaryPath());
  Reading reading(progress);
  const Value root = pytorch::readZip(reading, {{source}, source->size()});
  const Verification check =
      verifyPythonEdit(wanted, compacted, Inventory(reading.finish(root), progress),
                       {.edits = {{EditKind::WeightsOnly}, {EditKind::Cpu}}}, progress);
  if (!check.differences.empty()) throwReadBack(check.differences[0].path);
}

}  // namespace

ExportReport exportStateDict(const Inventory& inventory, const ExportRequest& request,
                             ExportFiles& files, const Progress& progress) {
  const auto write = [&](const Weights& weights) {
    writeStateDict(weights, files.target(), progress);
  };
  return exportWeights(inventory, request, write, progress);
}

}  // namespace wick
