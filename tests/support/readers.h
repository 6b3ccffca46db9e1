#pragma once

// The real readers of exported files: onnx, onnxruntime, h5py, safetensors and numpy, behind
// tests/export/readers.py. Call WICK_NEEDS_PYTHON() first.

#include <QJsonArray>
#include <QJsonObject>
#include <QTest>
#include <filesystem>
#include <string>
#include <vector>

#include "engine/graph/graph.h"
#include "engine/layers/values.h"

namespace wick::test {

/// Calls a function of the script on a file. One Python process serves the whole test program.
/// Throws Error with Python's message if the function fails.
QJsonObject callReader(const QString& command, const std::filesystem::path& file,
                       QJsonObject arguments = {});

/// The same for tests/export/models.py, in real PyTorch. Call WICK_NEEDS_PYTORCH() first.
QJsonObject callPyTorch(const QString& command, const std::filesystem::path& file,
                        QJsonObject arguments = {});

/// Writes each tensor as a .npy file, in place of the last ones with this number.
QJsonArray asFiles(const layers::Tensors& tensors, qsizetype run);

/// A tensor as a reader saw it.
struct Array {
  Scalar scalar = Scalar::Float;
  Shape shape;
  std::vector<double> values;

  bool operator==(const Array&) const = default;
};

Array arrayOf(const Graph& graph, NodeId tensor);
/// The .npy file that a reply names, which the next call may replace.
Array arrayIn(const QJsonValue& path);

}  // namespace wick::test

#define WICK_NEEDS_PYTHON() \
  if (qEnvironmentVariableIsEmpty("WICK_PYTHON")) QSKIP("WICK_PYTHON is not set")

#define WICK_NEEDS_PYTORCH() \
  if (qEnvironmentVariableIsEmpty("WICK_PYTORCH")) QSKIP("WICK_PYTORCH is not set")
