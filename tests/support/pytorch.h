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

/// In protocol 2, with its STOP.
std::string pickleOf(const std::string& instructions);
std::string repeated(std::string_view text, size_t times);
/// A zip archive whose one record is a deflated data.pkl, which claims to have `size` bytes.
std::string deflatedPickle(const std::string& content, size_t size);

/// The kinds of a file's findings, each once.
QStringList findingKinds(const Checkpoint& checkpoint);

}  // namespace wick::test
