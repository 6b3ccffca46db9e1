#pragma once

#include <QString>

#include "io/checkpoint/export.h"
#include "tests/support/cases.h"

namespace wick::test {

/// A model that has been exported as source, and real PyTorch to run it.
class PythonTrial {
public:
  /// The request needs no target and no format.
  explicit PythonTrial(const Graph& graph, ExportRequest request = {});

  const std::filesystem::path& file() const { return request_.target; }
  const ExportReport& report() const { return report_; }
  QString source() const;
  /// What statements print that see the file's definitions.
  QString printed(const QString& code) const;

  /// Empty if PyTorch gives all that the case holds. Otherwise, what it does not.
  std::string compare(const Case& reference, double tolerance,
                      layers::Mode mode = layers::Mode::AsSaved) const;
  /// The same against Wick's engine, forward and backward on random data. None if the model does
  /// not take the shape, or draws random numbers.
  std::optional<std::string> compareWithWick(const layers::Types& shape, layers::Mode mode,
                                             double tolerance) const;
  /// The outputs of each step of gradient descent, and then those in evaluation.
  std::vector<compute::HostTensor> train(const layers::Tensors& input, int steps,
                                         double rate) const;

private:
  std::filesystem::path exportGradients(const std::vector<compute::HostTensor>& gradients) const;
  const char* dtype() const;

  Inventory inventory_;
  NodeId model_;
  ExportRequest request_;
  ExportReport report_;
};

}  // namespace wick::test
