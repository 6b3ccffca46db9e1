#pragma once

#include <map>

#include "io/pytorch/calls.h"

namespace wick::pytorch {

/// The persistent ids of the zip and legacy formats, and the storages that they name.
class StorageIds {
public:
  StorageIds(Calls& calls, const Input& input) : calls_(calls), input_(input) {}

  /// A PersistentLoad.
  Value operator()(Value id);

  /// By key. They have no data yet.
  std::map<std::string, NodeId, std::less<>> storages;

private:
  Calls& calls_;
  const Input& input_;
};

/// Keeps the source that early PyTorch saved with a class, and gives the class.
Value takeClassSource(Reading& reading, const Input& input,
                      std::span<const Value> classFileAndSource);

}  // namespace wick::pytorch
