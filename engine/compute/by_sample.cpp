#include "engine/compute/by_sample.h"

#include <algorithm>
#include <cstring>

namespace wick::compute {
namespace {

template <typename Kind, typename... Kinds>
constexpr bool isOneOf = (std::is_same_v<Kind, Kinds> || ...);

/// How an operation may take the operands that are no batch.
enum class Others : uint8_t {
  Weights,    ///< only the first operand is a batch
  Broadcast,  ///< they have the size 1 along axis 0
  None,
};

/// None where item i of the result may depend on another item of an operand.
std::optional<Others> othersOf(const Primitive& primitive) {
  const auto judge = []<typename Kind>(const Kind& settings) -> std::optional<Others> {
    const auto given = [](bool holds, Others others) {
      return holds ? std::optional(others) : std::nullopt;
    };
    if constexpr (isOneOf<Kind, Convolution, TransposedConvolution>) return Others::Weights;
    if constexpr (isOneOf<Kind, Binary, Select>) return Others::Broadcast;
    if constexpr (isOneOf<Kind, Identity, Pool, MaxPoolIndices, CrossMapLrn, Unary, Convert,
                          Reshape, Broadcast>)
      return Others::None;
    if constexpr (isOneOf<Kind, Softmax, Slice, Concatenate, Gather, Scatter>)
      return given(settings.axis != 0, Others::None);
    if constexpr (isOneOf<Kind, BatchNorm>)
      return given(!settings.batchStatistics, Others::Weights);
    if constexpr (isOneOf<Kind, Permute>) return given(settings.order[0] == 0, Others::None);
    if constexpr (isOneOf<Kind, Reduce>)
      return given(std::ranges::count(settings.axes, 0) == 0, Others::None);
    if constexpr (isOneOf<Kind, Pad>)
      return given(settings.before[0] == 0 && settings.after[0] == 0, Others::None);
    return std::nullopt;
  };
  return std::visit(judge, primitive);
}

bool startsWith(const ValueType& type, int64_t size) {
  return !type.shape.empty() && type.shape[0] == size;
}

bool keepsSamplesApart(const Program& program, const Operation& operation,
                       const std::vector<bool>& isBatch, int64_t samples) {
  const std::optional<Others> others = othersOf(operation.primitive);
  if (!others || operation.resultCount != 1 ||
      !startsWith(program.type(operation.firstResult), samples))
    return false;
  for (size_t i = 0; i < operation.operands.size(); ++i) {
    const ValueId operand = operation.operands[i];
    const bool fits = others == Others::Weights ? isBatch[operand] == (i == 0)
                      : others == Others::Broadcast
                          ? isBatch[operand] || startsWith(program.type(operand), 1)
                          : isBatch[operand];
    if (!fits) return false;
  }
  return true;
}

/// In the program's order.
std::vector<const Operation*> neededFor(Var wanted) {
  const Program& program = wanted.program();
  std::vector<bool> isNeeded(program.producer(wanted.id()) + 1);
  isNeeded.back() = true;
  std::vector<const Operation*> needed;
  for (size_t i = isNeeded.size(); i-- > 0;) {
    if (!isNeeded[i]) continue;
    needed.push_back(&program.operations()[i]);
    for (const ValueId operand : needed.back()->operands)
      isNeeded[program.producer(operand)] = true;
  }
  std::ranges::reverse(needed);
  return needed;
}

}  // namespace

std::unique_ptr<SampleProgram> SampleProgram::of(const std::vector<Var>& inputs, Var wanted) {
  const Program& whole = wanted.program();
  const int64_t samples = wanted.rank() > 0 ? wanted.size(0) : 0;
  if (samples < 2) return nullptr;
  std::unique_ptr<SampleProgram> result(new SampleProgram(whole.real()));
  Program& program = result->program_;
  const auto addLeaf = [&](const ValueType& type, Leaf leaf) {
    return type.element == Element::Index ? program.indexLeaf(type.shape, std::move(leaf))
                                          : program.leaf(type.shape, std::move(leaf));
  };
  const auto oneOf = [](ValueType type) {
    type.shape[0] = 1;
    return type;
  };

  std::vector<Var> copies(whole.valueCount());
  std::vector<bool> isBatch(whole.valueCount());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!startsWith(inputs[i].type(), samples)) return nullptr;
    const auto load = [&current = result->samples_, i](const ValueType&, void* destination) {
      std::memcpy(destination, current[i].data(), current[i].size());
    };
    copies[inputs[i].id()] = addLeaf(oneOf(inputs[i].type()), {LeafKind::Input, load});
    isBatch[inputs[i].id()] = true;
  }
  for (const Operation* operation : neededFor(wanted)) {
    const ValueId first = operation->firstResult;
    if (copies[first]) continue;
    if (const auto* load = std::get_if<Load>(&operation->primitive)) {
      copies[first] = addLeaf(whole.type(first), whole.leaves()[load->index]);
      result->sharedBytes_ += whole.type(first).bytes();
      continue;
    }
    isBatch[first] =
        std::ranges::any_of(operation->operands, [&](ValueId id) { return isBatch[id]; });
    if (isBatch[first] && !keepsSamplesApart(whole, *operation, isBatch, samples)) return nullptr;
    std::vector<Var> operands;
    operands.reserve(operation->operands.size());
    for (const ValueId operand : operation->operands) operands.push_back(copies[operand]);
    std::vector<ValueType> types;
    types.reserve(operation->resultCount);
    for (ValueId id = first; id < first + operation->resultCount; ++id)
      types.push_back(isBatch[first] ? oneOf(whole.type(id)) : whole.type(id));
    if (isBatch[first])
      result->largestValue_ = std::max<uint64_t>(result->largestValue_, types[0].bytes());
    program.setScope(operation->scope);
    const ValueId copy = program.append(operation->primitive, operands, std::move(types)).id();
    for (uint32_t i = 0; i < operation->resultCount; ++i) copies[first + i] = {program, copy + i};
  }
  if (!isBatch[wanted.id()]) return nullptr;
  result->wanted_ = copies[wanted.id()];
  result->whole_ = wanted.type();
  return result;
}

bool SampleProgram::isWorthwhile() const {
  constexpr uint64_t leastBytes = 2 << 20;
  return largestValue_ >= std::max(leastBytes, sharedBytes_);
}

HostTensor SampleProgram::evaluate(Backend& backend, const std::vector<HostTensor>& inputs,
                                   const RunOptions& options) {
  const auto samples = static_cast<size_t>(whole_.shape[0]);
  RunOptions inner = options;
  inner.progress.onReport = nullptr;
  return HostTensor::filled(whole_, [&](void* data) {
    for (size_t sample = 0; sample < samples; ++sample) {
      options.progress.report("running", sample, samples);
      samples_.clear();
      for (const HostTensor& input : inputs) {
        const size_t bytes = input.bytes.size() / samples;
        samples_.push_back(input.bytes.subspan(sample * bytes, bytes));
      }
      const auto keep = [&](size_t, const TensorView& value) {
        const size_t bytes = value.type.bytes();
        std::memcpy(static_cast<std::byte*>(data) + sample * bytes, value.data, bytes);
      };
      run(backend, {wanted_}, keep, inner);
    }
  });
}

}  // namespace wick::compute
