#include "io/export/python/observations.h"

namespace wick::python {

using layers::Trace;
using layers::Types;

namespace {

/// Later calls of a module are further time steps, which tell nothing new.
constexpr size_t callsRecorded = 4;
constexpr int mostRankChange = 3;

/// Each tensor with leading dimensions added or dropped. None if a tensor has too few.
std::optional<Types> withRankChanged(const Types& example, int change) {
  bool fits = true;
  Types changed = example.map([&](compute::ValueType type) {
    Shape& shape = type.shape;
    fits = fits && std::ssize(shape) + change > 0 && std::ssize(shape) + change < compute::maxRank;
    if (change > 0) shape.insert(shape.begin(), change, 2);
    if (change < 0 && fits) shape.erase(shape.begin(), shape.begin() - change);
    return type;
  });
  return fits ? std::optional(changed) : std::nullopt;
}

/// With the last item of one table repeated.
Types grown(const Types& types, std::span<const size_t> path) {
  std::vector<Types> items = types.items();
  if (path.empty()) {
    items.push_back(items.back());
  } else {
    items[path[0]] = grown(items[path[0]], path.subspan(1));
  }
  return Types::table(std::move(items));
}

/// The tables whose items are alike, outermost first.
void findUniformTables(const Types& types, std::vector<size_t>& path,
                       std::vector<std::vector<size_t>>& found) {
  const std::vector<Types>& items = types.items();
  if (items.empty() || found.size() == callsRecorded) return;
  if (std::ranges::all_of(items, [&](const Types& item) {
        return item.weight() == items[0].weight() && item.isTable() == items[0].isTable();
      })) {
    found.push_back(path);
  }
  for (size_t i = 0; i < items.size(); ++i) {
    path.push_back(i);
    findUniformTables(items[i], path, found);
    path.pop_back();
  }
}

/// By value: whether the output depends on it.
std::vector<bool> findNeeded(const Trace& trace) {
  std::vector<bool> isNeeded(trace.program->valueCount());
  trace.output.forEach([&](compute::Var value) { isNeeded[value.id()] = true; });
  const auto& operations = trace.program->operations();
  for (auto next = operations.rbegin(); next != operations.rend(); ++next) {
    const auto first = isNeeded.begin() + next->firstResult;
    if (std::count(first, first + next->resultCount, true) == 0) continue;
    for (const compute::ValueId operand : next->operands) isNeeded[operand] = true;
  }
  return isNeeded;
}

}  // namespace

const compute::ValueType* firstTypeOf(const Types& types) {
  if (!types.isTable()) return &types.tensor();
  return types.items().empty() ? nullptr : firstTypeOf(types.items().front());
}

Observations::Observations(const Graph& graph, NodeId model, const Types& example,
                           const Progress& progress)
    : example_(example) {
  const auto attempt = [&](const Types& input, layers::Mode mode) -> std::optional<Trace> {
    try {
      Trace trace = layers::tryTrace(graph, model, input, {.mode = mode, .progress = progress});
      return trace.error ? std::nullopt : std::optional(std::move(trace));
    } catch (const LimitError&) {
      return std::nullopt;
    }
  };
  record(layers::trace(graph, model, example, {.progress = progress}), true);
  for (const layers::Mode mode : {layers::Mode::Training, layers::Mode::Evaluation}) {
    if (const std::optional<Trace> trace = attempt(example, mode)) record(*trace, true);
  }
  for (int change = -mostRankChange; change <= mostRankChange; ++change) {
    const std::optional<Types> other = withRankChanged(example, change);
    if (change == 0 || !other) continue;
    if (const auto trace = attempt(*other, layers::Mode::AsSaved)) record(*trace, false);
  }

  std::vector<size_t> path;
  std::vector<std::vector<size_t>> tables;
  findUniformTables(example, path, tables);
  for (const std::vector<size_t>& table : tables) {
    const std::optional<Trace> trace = attempt(grown(example, table), layers::Mode::AsSaved);
    if (!trace) continue;
    // A model that ignores the additional item does not take sequences.
    const std::vector<bool> isNeeded = findNeeded(*trace);
    layers::Values added = trace->input;
    for (const size_t step : table) added = layers::Values(added.items()[step]);
    const auto needs = [&](compute::Var value) -> bool { return isNeeded[value.id()]; };
    if (!std::ranges::any_of(added.items().back().flatten(), needs)) continue;
    growingTable_ = table;
    record(*trace, false);
    break;
  }
}

std::span<const Use> Observations::usesOf(NodeId module) const {
  const auto found = uses_.find(module);
  return found == uses_.end() ? std::span<const Use>() : found->second;
}

void Observations::record(const Trace& trace, bool isExample) {
  std::map<NodeId, size_t> counts;
  for (const layers::ModuleCall& call : trace.calls) {
    if (++counts[call.module] > callsRecorded) continue;
    uses_[call.module].push_back({typesOf(call.input), typesOf(call.output), isExample});
  }
  if (isExample && !trace.staleReads.empty()) recordWrites(trace);
}

void Observations::recordWrites(const Trace& trace) {
  const std::vector<bool> isNeeded = findNeeded(trace);
  const compute::Program& program = *trace.program;
  for (const layers::StaleRead& read : trace.staleReads) {
    if (!isNeeded[read.seen.id()]) continue;
    const layers::CallIndex reader = program.operations()[program.producer(read.seen.id())].scope;
    for (layers::CallIndex call : read.writers) {
      writers_.insert(trace.calls[call].module);
      if (!read.isDirect) indirectWriter_ = trace.calls[call].module;
      for (; call != layers::noCall && (reader < call || reader >= trace.calls[call].end);
           call = trace.calls[call].parent) {
        writingOutside_.insert(trace.calls[call].module);
      }
    }
  }
}

}  // namespace wick::python
