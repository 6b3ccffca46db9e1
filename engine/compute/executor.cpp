#include "engine/compute/executor.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "engine/base/text.h"

namespace wick::compute {
namespace {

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

void runSchedule(Backend& backend, Schedule schedule, const Observer& observer,
                 const Progress& progress) {
  Buffers values(schedule.readers.size());
  uint64_t done = 0;
  for (const Operation* operation : schedule.steps) {
    progress.report("running", done++, schedule.steps.size());
    Buffers operands;
    operands.reserve(operation->operands.size());
    for (ValueId operand : operation->operands) {
      operands.push_back(values[operand]);
      if (--schedule.readers[operand] == 0) values[operand].reset();
    }
    ValueId value = operation->firstResult;
    for (auto& result : execute(backend, *schedule.program, *operation, std::move(operands))) {
      if (const auto found = schedule.wanted.find(value); found != schedule.wanted.end()) {
        backend.download(*result, [&](const void* data) {
          for (size_t position : found->second) observer(position, {result->type(), data});
        });
      }
      if (schedule.readers[value] > 0) values[value] = std::move(result);
      ++value;
    }
  }
  progress.report("running", done, done);
}

}  // namespace

void run(Backend& backend, const std::vector<Var>& wanted, const Observer& observer,
         const RunOptions& options) {
  Schedule schedule = makeSchedule(wanted);
  checkMemory(peakBytes(schedule), backend, options.memoryCap);
  runSchedule(backend, std::move(schedule), observer, options.progress);
}

std::vector<HostTensor> evaluate(Backend& backend, const std::vector<Var>& wanted,
                                 const RunOptions& options) {
  Schedule schedule = makeSchedule(wanted);
  uint64_t needed = peakBytes(schedule);
  for (Var value : wanted) needed += value ? value.type().bytes() : 0;
  checkMemory(needed, backend, options.memoryCap);

  std::vector<HostTensor> tensors(wanted.size());
  const auto keep = [&](size_t position, const TensorView& value) {
    tensors[position] = HostTensor(value);
  };
  runSchedule(backend, std::move(schedule), keep, options.progress);
  return tensors;
}

uint64_t estimatePeakBytes(const std::vector<Var>& wanted) {
  return peakBytes(makeSchedule(wanted));
}

}  // namespace wick::compute
