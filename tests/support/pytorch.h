#pragma once

#include <QJsonObject>
#include <QStringList>

#include "io/checkpoint/checkpoint.h"

namespace wick::test {

/// What PyTorch measured of each file in tests/data/pytorch, by its name.
const QJsonObject& pytorchExpectations();

Checkpoint openPyTorch(std::string_view name);

/// The whole file, in the format called `format`.
std::string bytesOf(const Graph& graph, std::string_view format);

/// The kinds of a file's findings, each once.
QStringList findingKinds(const Checkpoint& checkpoint);

}  // namespace wick::test
