#include "io/hdf5/plugin/handle.h"

#include <fmt/format.h>

#include <string>
#include <vector>

#include "engine/base/text.h"
#include "io/file/library_error.h"

namespace wick::hdf5 {
namespace {

/// IEEE binary16, which libhdf5 predefines only from version 1.14.4.
Handle halfType() {
  Handle type(H5Tcopy(H5T_IEEE_F32LE));
  checked(H5Tset_fields(*type, 15, 10, 5, 0, 10));
  checked(H5Tset_size(*type, 2));
  checked(H5Tset_ebias(*type, 15));
  return type;
}

/// As h5py writes it.
Handle complexType(hid_t component) {
  const size_t width = H5Tget_size(component);
  Handle type(H5Tcreate(H5T_COMPOUND, 2 * width));
  checked(H5Tinsert(*type, "r", 0, component));
  checked(H5Tinsert(*type, "i", width, component));
  return type;
}

/// A failed system call is described with a date, addresses and offsets around its message.
std::string withoutDetails(const std::string& description) {
  constexpr std::string_view marker = "error message = '";
  const size_t found = description.find(marker);
  if (found == std::string::npos) return description;
  const size_t start = found + marker.size();
  return description.substr(start, description.find('\'', start) - start);
}

}  // namespace

void throwLibraryError() {
  std::string reason = "no reason given";
  const auto keepInnermost = [](unsigned depth, const H5E_error2_t* error, void* kept) -> herr_t {
    if (depth == 0 && error->desc) *static_cast<std::string*>(kept) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keepInnermost, &reason);
  throw LibraryError(printable(withoutDetails(reason)));
}

Handle typeOf(Scalar scalar) {
  switch (scalar) {
    case Scalar::Byte:
      return Handle(H5Tcopy(H5T_STD_U8LE));
    case Scalar::Char:
      return Handle(H5Tcopy(H5T_STD_I8LE));
    case Scalar::Short:
      return Handle(H5Tcopy(H5T_STD_I16LE));
    case Scalar::Int:
      return Handle(H5Tcopy(H5T_STD_I32LE));
    case Scalar::Long:
      return Handle(H5Tcopy(H5T_STD_I64LE));
    case Scalar::Half:
      return halfType();
    case Scalar::Float:
      return Handle(H5Tcopy(H5T_IEEE_F32LE));
    case Scalar::Bool:
      return booleanType();
    case Scalar::UInt16:
      return Handle(H5Tcopy(H5T_STD_U16LE));
    case Scalar::UInt32:
      return Handle(H5Tcopy(H5T_STD_U32LE));
    case Scalar::UInt64:
      return Handle(H5Tcopy(H5T_STD_U64LE));
    case Scalar::ComplexFloat:
      return complexType(H5T_IEEE_F32LE);
    case Scalar::ComplexDouble:
      return complexType(H5T_IEEE_F64LE);
    default:
      return Handle(H5Tcopy(H5T_IEEE_F64LE));
  }
}

Handle booleanType() {
  Handle type(H5Tenum_create(H5T_NATIVE_INT8));
  for (const int8_t value : {0, 1}) {
    checked(H5Tenum_insert(*type, value == 1 ? "TRUE" : "FALSE", &value));
  }
  return type;
}

Handle stringType() {
  Handle type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(*type, H5T_VARIABLE));
  checked(H5Tset_cset(*type, H5T_CSET_UTF8));
  return type;
}

Handle spaceOf(const Shape& shape) {
  if (shape.empty()) return Handle(H5Screate(H5S_SCALAR));
  if (shape.size() > H5S_MAX_RANK) {
    throw RequestError(fmt::format("HDF5 takes at most {} dimensions, and a tensor has {}",
                                   H5S_MAX_RANK, shape.size()));
  }
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  return Handle(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr));
}

}  // namespace wick::hdf5
