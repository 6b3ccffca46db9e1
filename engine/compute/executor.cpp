#include "engine/compute/executor.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <span>
#include <unordered_map>

#include "engine/base/text.h"
#include "engine/compute/chain.h"

namespace wick::compute {
namespace {

using Clock = std::chrono::steady_clock;

/// The operations that some values need, in running order, and how often each value is read.
struct Schedule {
  const Program* program = nullptr;
  std::vector<const Operation*> steps;
  std::vector<uint32_t> readers;                            ///< By value.
  std::unordered_map<ValueId, std::vector<size_t>> wanted;  ///< Positions in the caller's list.
};

/// By operation: whether a wanted value depends on it. Also counts the readers.
std::vector<bool> markNeeded(Schedule& schedule) {
  const Program& program = *schedule.program;
  std::vector<bool> needed(program.operations().size());
  for (const auto& [value, positions] : schedule.wanted) needed[program.producer(value)] = true;
  schedule.readers.resize(program.valueCount());
  for (size_t i = needed.size(); i-- > 0;) {
    if (!needed[i]) continue;
    for (ValueId operand : program.operations()[i].operands) {
      needed[program.producer(operand)] = true;
      ++schedule.readers[operand];
    }
  }
  return needed;
}

Schedule makeSchedule(const std::vector<Var>& wanted) {
  Schedule schedule;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (!wanted[i]) continue;
    if (!schedule.program) schedule.program = &wanted[i].program();
    if (schedule.program != &wanted[i].program()) {
      throw ShapeError("a tensor belongs to another program");
    }
    schedule.wanted[wanted[i].id()].push_back(i);
  }
  if (!schedule.program) return schedule;

  const Program& program = *schedule.program;
  std::vector<bool> pending = markNeeded(schedule);
  const auto add = [&](size_t position) {
    if (pending[position]) schedule.steps.push_back(&program.operations()[position]);
    pending[position] = false;
  };
  for (size_t i = 0; i < pending.size(); ++i) {
    const Operation& operation = program.operations()[i];
    // A leaf waits for its first reader, so that a forward pass holds one layer's weights at a
    // time.
    const bool waits =
        operation.operands.empty() && !schedule.wanted.contains(operation.firstResult);
    if (!pending[i] || waits) continue;
    for (ValueId operand : operation.operands) add(program.producer(operand));
    add(i);
  }
  return schedule;
}

/// Values are counted once under all their Identity names. Limits on the number and size of values
/// keep the sums below 2^64.
uint64_t peakBytes(const Schedule& schedule) {
  std::vector<ValueId> owner(schedule.readers.size());
  std::vector<uint32_t> readers = schedule.readers;  // By owner.
  uint64_t live = 0;
  uint64_t peak = 0;
  const auto bytes = [&](ValueId value) { return schedule.program->type(value).bytes(); };
  for (const Operation* operation : schedule.steps) {
    const ValueId first = operation->firstResult;
    if (std::holds_alternative<Identity>(operation->primitive)) {
      owner[first] = owner[operation->operands[0]];
      readers[owner[first]] += readers[first];
    } else {
      uint64_t made = 0;
      uint64_t largest = 0;
      for (ValueId result = first; result < first + operation->resultCount; ++result) {
        owner[result] = result;
        made += bytes(result);
      }
      for (ValueId operand : operation->operands) largest = std::max(largest, bytes(operand));
      // A backend may hold two operands and the result in a second layout.
      peak = std::max(peak, live + 2 * made + 2 * largest);
      for (ValueId result = first; result < first + operation->resultCount; ++result) {
        if (readers[result] > 0) live += bytes(result);
      }
    }
    for (ValueId operand : operation->operands) {
      if (--readers[owner[operand]] == 0) live -= bytes(operand);
    }
  }
  return peak;
}

void checkMemory(uint64_t needed, Backend& backend, uint64_t cap) {
  const uint64_t available = std::min(cap, backend.availableBytes());
  if (needed <= available) return;
  throw MemoryError(fmt::format("running needs about {} of memory, but {} is {} on {}",
                                formatBytes(needed), formatBytes(available),
                                available == cap ? "the limit" : "free", backend.name()));
}

Buffers execute(Backend& backend, const Program& program, const Operation& operation,
                Buffers operands) {
  if (std::holds_alternative<Identity>(operation.primitive)) return operands;
  if (const auto* load = std::get_if<Load>(&operation.primitive)) {
    const ValueType& type = program.type(operation.firstResult);
    const Loader& loader = program.leaves()[load->index].load;
    return {backend.upload(type, [&](void* destination) { loader(type, destination); })};
  }
  std::vector<ValueType> types;
  types.reserve(operation.resultCount);
  for (uint32_t i = 0; i < operation.resultCount; ++i) {
    types.push_back(program.type(operation.firstResult + i));
  }
  try {
    return backend.run(operation.primitive, operands, types);
  } catch (const IndexError& error) {
    throw IndexError(error.what(), operation.scope);
  }
}

/// Runs a schedule. Where the backend can, it puts off elementwise operations and runs them as
/// chains.
class Execution {
public:
  Execution(Backend& backend, Schedule schedule, const Observer& observer,
            const RunOptions& options)
      : backend_(backend),
        chainRunner_(options.onTimed ? nullptr : dynamic_cast<ChainRunner*>(&backend)),
        schedule_(std::move(schedule)),
        observer_(observer),
        options_(options),
        values_(schedule_.readers.size()) {}

  void run() {
    uint64_t done = 0;
    for (const Operation* operation : schedule_.steps) {
      options_.progress.report("running", done++, schedule_.steps.size());
      if (!linked_.empty() && !canJoin(*operation) && !canOvertake(*operation)) runChain();
      if (canJoin(*operation)) {
        join(*operation);
      } else {
        runAlone(*operation);
      }
    }
    options_.progress.report("running", done, done);
  }

private:
  /// A value that the chain will give. An Identity is another name for a link.
  struct Linked {
    ValueId value;
    size_t link;
  };

  const ValueType& typeOf(const Operation& operation) const {
    return schedule_.program->type(operation.firstResult);
  }

  bool isLinked(ValueId value) const {
    return std::ranges::count(linked_, value, &Linked::value) > 0;
  }
  size_t linkOf(ValueId value) const {
    return std::ranges::find(linked_, value, &Linked::value)->link;
  }

  bool isElementwise(const Operation& operation) const {
    const Primitive& primitive = operation.primitive;
    if (typeOf(operation).element == Element::Index) return false;
    if (const auto* norm = std::get_if<BatchNorm>(&primitive)) return !norm->batchStatistics;
    if (std::holds_alternative<Identity>(primitive)) return isLinked(operation.operands[0]);
    // A single step is reshaped next, which would end the chain.
    if (const auto* slice = std::get_if<Slice>(&primitive))
      return typeOf(operation).shape[slice->axis] > 1;
    return std::holds_alternative<Unary>(primitive) || std::holds_alternative<Binary>(primitive) ||
           std::holds_alternative<Select>(primitive);
  }

  bool canJoin(const Operation& operation) const {
    if (!chainRunner_ || !isElementwise(operation)) return false;
    const bool isSlice = std::holds_alternative<Slice>(operation.primitive);
    return linked_.empty() || (typeOf(operation).shape == chain_.type.shape &&
                               parts_ + 1 + operation.operands.size() <= Chain::mostParts &&
                               !(isSlice && isLinked(operation.operands[0])));
  }

  /// Weights and their reshapes come between the links of a chain, and need not end it.
  bool canOvertake(const Operation& operation) const {
    return !isElementwise(operation) && typeOf(operation).count() <= chain_.type.count() &&
           std::ranges::none_of(operation.operands, [&](ValueId id) { return isLinked(id); });
  }

  std::shared_ptr<Buffer> take(ValueId value) {
    return --schedule_.readers[value] == 0 ? std::move(values_[value]) : values_[value];
  }

  void join(const Operation& operation) {
    if (linked_.empty()) chain_.type = typeOf(operation);
    Chain::Link link{&operation.primitive};
    for (const ValueId operand : operation.operands) {
      std::shared_ptr<Buffer> buffer = take(operand);
      if (!buffer) {
        link.operands.push_back({true, linkOf(operand)});
        continue;
      }
      const size_t index = std::ranges::find(chain_.inputs, buffer) - chain_.inputs.begin();
      if (index == chain_.inputs.size()) chain_.inputs.push_back(std::move(buffer));
      link.operands.push_back({false, index});
    }
    parts_ += 1 + link.operands.size();
    const bool isName = std::holds_alternative<Identity>(operation.primitive);
    linked_.push_back(
        {operation.firstResult, isName ? link.operands[0].index : chain_.links.size()});
    if (!isName) chain_.links.push_back(std::move(link));
    // So that wanted values do not pile up. Every other link has a reader, which ends the chain.
    if (schedule_.wanted.contains(operation.firstResult)) runChain();
  }

  void runChain() {
    std::erase_if(linked_, [&](const Linked& entry) {
      return schedule_.readers[entry.value] == 0 && !schedule_.wanted.contains(entry.value);
    });
    for (const Linked& entry : linked_) chain_.links[entry.link].isKept = true;
    const Buffers results = chainRunner_->run(chain_);
    chain_.inputs.clear();
    for (const auto [value, link] : linked_) {
      const auto earlier = std::span(chain_.links).first(link);
      deliver(value, results[std::ranges::count(earlier, true, &Chain::Link::isKept)]);
    }
    chain_.links.clear();
    linked_.clear();
    parts_ = 0;
  }

  void runAlone(const Operation& operation) {
    Buffers operands;
    operands.reserve(operation.operands.size());
    for (const ValueId operand : operation.operands) operands.push_back(take(operand));
    const auto start = options_.onTimed ? Clock::now() : Clock::time_point();
    Buffers results = execute(backend_, *schedule_.program, operation, std::move(operands));
    if (options_.onTimed) {
      backend_.finish();
      options_.onTimed(operation, std::chrono::duration<double>(Clock::now() - start).count());
    }
    ValueId value = operation.firstResult;
    for (std::shared_ptr<Buffer>& result : results) deliver(value++, std::move(result));
  }

  void deliver(ValueId value, std::shared_ptr<Buffer> result) {
    if (const auto found = schedule_.wanted.find(value); found != schedule_.wanted.end()) {
      backend_.download(*result, [&](const void* data) {
        for (const size_t position : found->second) observer_(position, {result->type(), data});
      });
    }
    if (schedule_.readers[value] > 0) values_[value] = std::move(result);
  }

  Backend& backend_;
  ChainRunner* chainRunner_;
  Schedule schedule_;
  const Observer& observer_;
  const RunOptions& options_;
  Buffers values_;

  Chain chain_;
  std::vector<Linked> linked_;
  size_t parts_ = 0;
};

}  // namespace

void run(Backend& backend, const std::vector<Var>& wanted, const Observer& observer,
         const RunOptions& options) {
  Schedule schedule = makeSchedule(wanted);
  checkMemory(peakBytes(schedule), backend, options.memoryCap);
  Execution(backend, std::move(schedule), observer, options).run();
}

std::vector<HostTensor> evaluate(Backend& backend, const std::vector<Var>& wanted,
                                 const RunOptions& options) {
  Schedule schedule = makeSchedule(wanted);
  uint64_t needed = peakBytes(schedule);
  for (Var value : wanted) needed += value ? value.type().bytes() : 0;
  checkMemory(needed, backend, options.memoryCap);

  std::vector<HostTensor> tensors(wanted.size());
  const Observer keep = [&](size_t position, const TensorView& value) {
    tensors[position] = HostTensor(value);
  };
  Execution(backend, std::move(schedule), keep, options).run();
  return tensors;
}

uint64_t estimatePeakBytes(const std::vector<Var>& wanted) {
  return peakBytes(makeSchedule(wanted));
}

}  // namespace wick::compute
