#pragma once

// Exports a model, and runs the result in ONNX Runtime. Call WICK_NEEDS_PYTHON() before running.

#include <QStringList>

#include "engine/layers/run.h"
#include "io/checkpoint/export.h"

namespace wick::test {

class OnnxTrial {
public:
  /// The request needs neither a target nor a format.
  OnnxTrial(const Graph& graph, ExportRequest request);

  const ExportReport& report() const { return report_; }
  const std::filesystem::path& file() const { return request_.target; }
  /// "batch,3,height,width", with a space between the ports of a table.
  QString inputs() const;
  QString outputs() const;
  QString notes() const;
  /// The operators of the graph, in order and with spaces between.
  QString operators() const;

  // Each is empty if ONNX Runtime agrees within the tolerance, and otherwise says where it does
  // not.

  std::string compare(const layers::Tensors& input, const layers::Tensors& expected,
                      double tolerance = 1e-4) const;
  /// With Wick's own output, on random data of each of the shapes that the model takes. It is a
  /// failure if it takes none.
  std::string compareWithWick(const std::vector<layers::Types>& shapes,
                              double tolerance = 1e-4) const;

  /// The inputs of the graph, with sizes that the exporter did not try for its free dimensions.
  /// Empty if there are none.
  std::vector<layers::Types> otherShapes(const layers::Types& example) const;

private:
  std::string compareAll(const std::vector<layers::Tensors>& inputs,
                         const std::vector<layers::Tensors>& expected, double tolerance) const;

  Inventory inventory_;
  ExportRequest request_;
  ExportReport report_;
};

}  // namespace wick::test
