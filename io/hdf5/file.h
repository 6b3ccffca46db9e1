#pragma once

// What the plugin wick-hdf5.so offers. libhdf5 brings some thirty other libraries with it, which
// would slow the start of every command.

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "engine/base/shape.h"
#include "engine/graph/tensor_type.h"

namespace wick::hdf5 {

template <typename Element>
struct Array {
  /// Empty for a single number.
  Shape shape;
  std::vector<Element> elements;
};

/// A string is UTF-8 without zero bytes.
using Attribute = std::variant<bool, std::string, Array<int64_t>, Array<double>>;

struct Dataset {
  Scalar scalar = Scalar::Float;
  Shape shape;

  bool operator==(const Dataset&) const = default;
};

/// Whether a dataset can have this type, as h5py would write it.
inline bool holds(Scalar scalar) {
  return scalar <= Scalar::ComplexDouble && scalar != Scalar::BFloat16 &&
         scalar != Scalar::ComplexHalf;
}

/// Fills or takes the row-major elements from `first` on, a megabyte or so at a time.
using BlockHandler = std::function<void(int64_t first, std::span<std::byte> block)>;

/// An open file. Failures are LibraryError. Only one is open at a time in a process, since libhdf5
/// is seldom built for threads: a second thread waits.
class File {
public:
  File() = default;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  virtual ~File() = default;

  // Groups on the way to a new object are made as needed.

  virtual void addGroup(const std::string& path) = 0;
  virtual void addAttribute(const std::string& path, const std::string& name,
                            const Attribute& value) = 0;
  /// `compression` is a deflate level, or 0.
  virtual void addDataset(const std::string& path, const Dataset& dataset, int compression,
                          const BlockHandler& fill) = 0;
  virtual void addHardLink(const std::string& path, const std::string& existing) = 0;
  /// Unlike destruction, reports what could not be written.
  virtual void close() = 0;

  /// The paths of all datasets.
  virtual std::vector<std::string> datasets() = 0;
  virtual bool hasDataset(const std::string& path) = 0;
  /// Unsigned types that Torch7 lacks count as Long. Throws RequestError for other than numbers.
  virtual Dataset describe(const std::string& path) = 0;
  /// Whether a dataset has exactly the type and the shape that addDataset would give it.
  virtual bool isStoredAs(const std::string& path, const Dataset& dataset) = 0;
  /// `dataset` is what `describe` gives, or what `isStoredAs` accepts.
  virtual void read(const std::string& path, const Dataset& dataset, const BlockHandler& take) = 0;
};

enum class Access : uint8_t { Read, Create };

}  // namespace wick::hdf5

/// The caller owns the result.
extern "C" wick::hdf5::File* wickOpenHdf5(const std::filesystem::path& path,
                                          wick::hdf5::Access access);
