#include "engine/views/diagram.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "engine/base/text.h"
#include "engine/model/dataflow/router.h"
#include "engine/views/blocks.h"
#include "engine/views/diagram_labels.h"
#include "engine/views/names.h"

namespace wick {
namespace {

/// By default, levels are opened until the next would pass this many boxes.
constexpr size_t readableBoxes = 700;
/// A model with more modules than this starts with its residual blocks folded.
constexpr size_t fewModules = 60;
/// A table with more items than this enters or leaves the model through one port.
constexpr int64_t mostPorts = 16;
/// Bounds the work on nngraph nodes that have no module, and so no box.
constexpr size_t mostSignals = 20 * Diagram::mostBoxes;

using SignalIndex = FlowId;

/// What a module takes or gives: the output of a box, a table of signals, or the model's input.
struct Signal {
  BoxIndex box = noBox;
  std::vector<SignalIndex> items;
  /// Which item of the box's output or of the model's input, from 1, or 0 for all of it.
  int64_t item = 0;
  bool isInput = false;
  bool isAssumed = false;
};

/// Follows signals through the containers. It recurses no deeper than Diagram::mostLevels.
class DiagramBuilder : public Router {
public:
  DiagramBuilder(const Inventory& inventory, const DiagramOptions& options,
                 const Progress& progress)
      : inventory_(inventory), graph_(inventory.graph()), options_(options), progress_(progress) {}

  Diagram build(ModuleIndex model) {
    model_ = model;
    levels_ = options_.levels ? *options_.levels : readableLevels();
    const SignalIndex result = runChild(model, add({.isInput = true}), noNode);
    const std::vector<SignalIndex> items = signals_[result].items;
    // Outside the model's frame, ports would be pushed far from the layers that they serve.
    if (diagram_.boxes[0].kind == DiagramBox::Kind::Frame) frames_.push_back(0);
    if (signals_[result].isAssumed || items.size() < 2 || std::ssize(items) > mostPorts) {
      consume(result, {.kind = DiagramBox::Kind::Port, .module = model, .title = "output"});
    } else {
      for (size_t i = 0; i < items.size(); ++i) {
        consume(items[i], {.kind = DiagramBox::Kind::Port,
                           .module = model,
                           .title = fmt::format("output[{}]", i + 1)});
      }
    }
    return std::move(diagram_);
  }

private:
  const Composition& composition(ModuleIndex module) {
    const auto [entry, isNew] = compositions_.try_emplace(module);
    if (isNew) entry->second = compositionOf(inventory_, module);
    return entry->second;
  }

  int readableLevels() {
    std::vector<ModuleIndex> level{model_};
    size_t boxes = 1;
    for (int levels = 0; levels < Diagram::mostLevels; ++levels) {
      std::vector<ModuleIndex> next;
      for (const ModuleIndex module : level) {
        const auto& children = composition(module).children;
        // A picture of a few wrappers says nothing, so it is better to cut the next level short.
        if (boxes + next.size() + children.size() > readableBoxes) return levels + (boxes < 8);
        next.insert(next.end(), children.begin(), children.end());
      }
      boxes += next.size();
      level = std::move(next);
    }
    return Diagram::mostLevels;
  }

  bool isFull() const {
    return diagram_.boxes.size() >= Diagram::mostBoxes || signals_.size() >= mostSignals;
  }

  bool isOpen(ModuleIndex module, const Composition& parts) const {
    if (std::ssize(frames_) >= Diagram::mostLevels ||
        std::any_of(frames_.begin(), frames_.end(),
                    [&](BoxIndex frame) { return diagram_.boxes[frame].module == module; })) {
      return false;
    }
    const Module& entry = inventory_.modules()[module];
    if (const auto chosen = options_.open.find(entry.node); chosen != options_.open.end()) {
      return chosen->second;
    }
    // A recurrent cell reads best as one layer, and so does a layer that keeps helpers inside.
    const bool hasHelpers = parts.routing == Routing::Opaque && entry.info->known &&
                            graph_.field(entry.node, "modules").isNil();
    const bool isOneOfMany = inventory_.modules()[model_].end - model_ > fewModules &&
                             nameBlock(inventory_, module).isResidual();
    const bool isLayer = isOneOfMany || hasHelpers || holdsParameters(inventory_.viewsIn(module)) ||
                         parts.states > 0;
    return std::ssize(frames_) < levels_ && (frames_.empty() || options_.levels || !isLayer);
  }

  SignalIndex add(Signal signal) {
    signals_.push_back(std::move(signal));
    return signals_.size() - 1;
  }

  BoxIndex addBox(DiagramBox box) {
    box.frame = frames_.empty() ? noBox : frames_.back();
    diagram_.boxes.push_back(std::move(box));
    return diagram_.boxes.size() - 1;
  }

  SignalIndex tableOf(std::vector<SignalIndex> items) override {
    return add({.items = std::move(items)});
  }

  SignalIndex itemOf(SignalIndex table, size_t index) override {
    const Signal& signal = signals_[table];
    if (signal.isAssumed && !signal.items.empty()) return table;
    if (index < signal.items.size()) return signal.items[index];
    const int64_t item = static_cast<int64_t>(index) + 1;
    if (!signal.items.empty() || signal.item != 0 || (signal.isInput && item > mostPorts))
      return table;
    return add({.box = signal.box, .item = item, .isInput = signal.isInput});
  }

  std::span<const SignalIndex> itemsOf(SignalIndex value) const override {
    if (signals_[value].isAssumed) return {};
    return signals_[value].items;
  }

  SignalIndex assumed(std::vector<SignalIndex> items) {
    return add({.items = std::move(items), .isAssumed = true});
  }

  BoxIndex inputPort(int64_t item) {
    const auto [port, isNew] = inputPorts_.emplace(item, diagram_.boxes.size());
    if (isNew) {
      diagram_.boxes.push_back({.kind = DiagramBox::Kind::Port,
                                .module = model_,
                                .frame = frames_.empty() ? noBox : frames_.front(),
                                .title = item == 0 ? "input" : fmt::format("input[{}]", item),
                                .inputItem = item});
    }
    return port->second;
  }

  /// One edge from each box that a signal comes from. Their `to` is left to the caller.
  std::vector<DiagramEdge> edgesFrom(SignalIndex start) {
    std::vector<DiagramEdge> edges;
    std::unordered_set<SignalIndex> seen;
    std::unordered_map<BoxIndex, size_t> edgesByBox;
    std::vector<std::pair<SignalIndex, bool>> pending{{start, false}};
    while (!pending.empty()) {
      const auto [index, wasAssumed] = pending.back();
      pending.pop_back();
      if (!seen.insert(index).second) continue;
      const Signal& signal = signals_[index];
      const bool isAssumed = wasAssumed || signal.isAssumed;
      for (size_t i = signal.items.size(); i-- > 0;)
        pending.emplace_back(signal.items[i], isAssumed);
      const BoxIndex from = signal.isInput ? inputPort(signal.item) : signal.box;
      if (from == noBox) continue;
      if (const auto [edge, isNew] = edgesByBox.emplace(from, edges.size()); !isNew) {
        edges[edge->second].item = 0;
        continue;
      }
      edges.push_back({.from = from,
                       .kind = isAssumed ? DiagramEdge::Kind::Assumed : DiagramEdge::Kind::Data,
                       .item = signal.isInput ? 0 : signal.item});
    }
    return edges;
  }

  void addEdge(const DiagramEdge& edge) {
    if (diagram_.edges.size() < Diagram::mostEdges) {
      diagram_.edges.push_back(edge);
    } else {
      diagram_.truncated = true;
    }
  }

  /// Adds a box that takes `input`, and gives its output.
  SignalIndex consume(SignalIndex input, DiagramBox box) {
    std::vector<DiagramEdge> edges = edgesFrom(input);
    const BoxIndex index = addBox(std::move(box));
    for (DiagramEdge& edge : edges) {
      edge.to = index;
      addEdge(edge);
    }
    return add({.box = index});
  }

  std::optional<SignalIndex> cutShort(SignalIndex input, size_t count) override {
    if (!isFull()) return std::nullopt;
    diagram_.truncated = true;
    return consume(input, {.kind = DiagramBox::Kind::Omitted,
                           .module = diagram_.boxes[frames_.back()].module,
                           .title = plural(count, "more module")});
  }

  /// Whether a folded block takes just the output of the last box, which is one like it.
  bool repeatsLastBox(ModuleIndex module, SignalIndex input) {
    if (frames_.empty() || signals_[input].box != diagram_.boxes.size() - 1) return false;
    const DiagramBox& last = diagram_.boxes.back();
    return last.kind == DiagramBox::Kind::Folded && last.frame == frames_.back() &&
           signals_[input].item == 0 &&
           composition(diagram_.boxes[last.frame].module).routing == Routing::Sequential &&
           nameBlock(inventory_, module).isResidual() && areAlike(inventory_, last.module, module);
  }

  SignalIndex runChild(ModuleIndex module, SignalIndex input, NodeId graphNode) override {
    progress_.throwIfCancelled();
    const Composition& parts = composition(module);
    DiagramBox box{.module = module, .detail = annotatedName(graph_, graphNode)};
    if (parts.children.empty() || !isOpen(module, parts)) {
      if (repeatsLastBox(module, input)) {
        ++diagram_.boxes.back().repeats;
        diagram_.firstBoxes.emplace(module, signals_[input].box);
        return input;
      }
      if (!parts.children.empty()) box.kind = DiagramBox::Kind::Folded;
      const Module& entry = inventory_.modules()[module];
      const auto used = selectFrom(graph_, entry.node, entry.info->routing, input);
      const SignalIndex output = consume(used.value_or(input), std::move(box));
      diagram_.firstBoxes.emplace(module, signals_[output].box);
      return output;
    }
    box.kind = DiagramBox::Kind::Frame;
    frames_.push_back(addBox(std::move(box)));
    diagram_.firstBoxes.emplace(module, frames_.back());
    const SignalIndex output = route(module, parts, input);
    frames_.pop_back();
    return output;
  }

  SignalIndex route(ModuleIndex module, const Composition& parts, SignalIndex input) {
    switch (parts.routing) {
      case Routing::ConcatTable:
      case Routing::ParallelTable:
        return tableOf(runBranches(parts, input));
      case Routing::Concat:
      case Routing::Parallel:
        return consume(tableOf(runBranches(parts, input)),
                       {.kind = DiagramBox::Kind::Join, .module = module, .title = "concatenate"});
      case Routing::Opaque:
        return assumed(runBranches(parts, assumed({input})));
      default:
        return parts.states > 0 ? routeStep(module, parts, input) : runThrough(parts, input);
    }
  }

  /// The step of an LSTM maps {input, output, cell} to {output, cell}; others have no cell.
  SignalIndex routeStep(ModuleIndex module, const Composition& parts, SignalIndex input) {
    std::vector<SignalIndex> inputs{input};
    for (int state = 0; state < parts.states; ++state) {
      inputs.push_back(add({.box = addBox({.kind = DiagramBox::Kind::Port,
                                           .module = module,
                                           .title = state == 0 ? "last output" : "last cell"})}));
    }
    const SignalIndex result = runChild(parts.children[0], tableOf(inputs), noNode);
    const auto stateOf = [&](int state) {
      return parts.states > 1 ? itemOf(result, state - 1) : result;
    };
    for (int state = 1; state <= parts.states; ++state) {
      for (const DiagramEdge& edge : edgesFrom(stateOf(state))) {
        addEdge({edge.from, signals_[inputs[state]].box, DiagramEdge::Kind::Feedback});
      }
    }
    return stateOf(1);
  }

  const Inventory& inventory_;
  const Graph& graph_;
  const DiagramOptions& options_;
  const Progress& progress_;
  ModuleIndex model_ = noModule;
  int levels_ = 0;

  Diagram diagram_;
  std::vector<Signal> signals_;
  /// The open frames, outermost first.
  std::vector<BoxIndex> frames_;
  std::map<int64_t, BoxIndex> inputPorts_;
  std::unordered_map<ModuleIndex, Composition> compositions_;
};

}  // namespace

BoxIndex Diagram::boxOf(const Inventory& inventory, ModuleIndex module) const {
  for (; module != noModule; module = inventory.modules()[module].parent) {
    if (const auto found = firstBoxes.find(module); found != firstBoxes.end()) return found->second;
  }
  return noBox;
}

Diagram describeDiagram(const Inventory& inventory, ModuleIndex model,
                        const DiagramOptions& options, const CallShapes& shapes,
                        const Progress& progress) {
  Diagram diagram = DiagramBuilder(inventory, options, progress).build(model);
  labelBoxes(inventory, shapes, diagram);
  tieBoxes(inventory, diagram);
  return diagram;
}

}  // namespace wick
