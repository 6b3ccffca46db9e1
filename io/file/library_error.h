#pragma once

#include "engine/base/error.h"

namespace wick {

/// Why a format's writer or reader failed. The caller adds the name of the file, since they may
/// have seen only a temporary one.
class LibraryError : public FileError {
public:
  using FileError::FileError;
};

}  // namespace wick
