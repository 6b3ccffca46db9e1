#pragma once

// A trace has fixed shapes. To free a dimension, the model is traced at several sizes and the
// traces are lined up, so that each size and setting can be seen across all of them.

#include <memory>
#include <vector>

#include "engine/layers/trace.h"

namespace wick::onnx {

/// One number as it is in each sample.
using Size = std::vector<int64_t>;
using Sizes = std::vector<Size>;

bool isFixed(const Size& size);
/// Fixed, and at this value.
bool isAlways(const Size& size, int64_t value);

/// No one graph serves all the samples. The message follows the path of the module.
class NotFree : public RequestError {
public:
  NotFree(NodeId module, const std::string& message) : RequestError(message), module_(module) {}
  NodeId module() const { return module_; }

private:
  NodeId module_;
};

using Traces = std::vector<std::shared_ptr<const layers::Trace>>;

/// Traces of one model that do the same operations on inputs of different sizes. Values and
/// operations are those of the lead.
class Samples {
public:
  /// Throws NotFree if the traces differ in more than sizes.
  explicit Samples(const Traces& traces);

  size_t count() const { return samples_.size(); }
  /// The trace with the most operations.
  const layers::Trace& lead() const { return *lead_; }

  Sizes shapeOf(compute::ValueId value) const;
  /// Null where tracing left the operation out because it would have changed nothing.
  const compute::Operation* operation(size_t sample, size_t position) const {
    return samples_[sample].operations[position];
  }
  const compute::Program& program(size_t sample) const { return *samples_[sample].trace->program; }

  /// The module that made an operation of the lead.
  NodeId moduleOf(const compute::Operation& operation) const;

private:
  struct Sample {
    std::shared_ptr<const layers::Trace> trace;
    std::vector<compute::ValueId> values;
    std::vector<const compute::Operation*> operations;
  };

  Sample align(std::shared_ptr<const layers::Trace> trace) const;
  bool matches(const compute::Operation& ours, const compute::Operation& theirs,
               const Sample& sample) const;

  std::shared_ptr<const layers::Trace> lead_;
  std::vector<Sample> samples_;
};

}  // namespace wick::onnx
