#include "io/hdf5/file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "io/file/library_error.h"
#include "io/hdf5/plugin/handle.h"

namespace wick::hdf5 {
namespace {

using Sizes = std::vector<hsize_t>;

/// The largest box of at most a megabyte whose elements are consecutive in row-major order.
Sizes blockSizesOf(const Shape& shape, size_t width) {
  hsize_t room = (1U << 20U) / width;
  Sizes block(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    const auto size = static_cast<hsize_t>(shape[axis]);
    block[axis] = std::min(size, room);
    room = std::max<hsize_t>(room / size, 1);
  }
  return block;
}

/// Calls `transfer(first, buffer, memory space, file space)` for each block of a dataset in turn.
template <typename Transfer>
void forEachBlock(const Shape& shape, size_t width, const Transfer& transfer) {
  const int64_t total = elementCount(shape);
  if (total == 0) return;
  const Sizes block = blockSizesOf(shape, width);
  const Shape strides = denseStrides(shape);
  const Handle fileSpace = spaceOf(shape);
  std::vector<std::byte> buffer;
  Sizes start(shape.size());
  Shape extent(shape.size());
  for (int64_t first = 0; first < total; first += elementCount(extent)) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      start[axis] = first / strides[axis] % shape[axis];
      extent[axis] = static_cast<int64_t>(std::min(block[axis], shape[axis] - start[axis]));
    }
    if (!shape.empty()) {
      const Sizes count(extent.begin(), extent.end());
      checked(H5Sselect_hyperslab(*fileSpace, H5S_SELECT_SET, start.data(), nullptr, count.data(),
                                  nullptr));
    }
    buffer.resize(elementCount(extent) * width);
    transfer(first, std::span(buffer), *spaceOf(extent), *fileSpace);
  }
}

/// Without times, so that the same weights give the same file.
Handle creationList(hid_t kind) {
  Handle list(H5Pcreate(kind));
  checked(H5Pset_obj_track_times(*list, false));
  return list;
}

/// Readers then list 2 before 10.
Handle orderedCreationList(hid_t kind) {
  Handle list = creationList(kind);
  checked(H5Pset_link_creation_order(*list, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  return list;
}

Handle linkList() {
  Handle list(H5Pcreate(H5P_LINK_CREATE));
  checked(H5Pset_create_intermediate_group(*list, 1));
  checked(H5Pset_char_encoding(*list, H5T_CSET_UTF8));
  return list;
}

std::unique_lock<std::mutex> enterLibrary() {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  // Its handler at exit crashes on a file that could not be closed, as on a full disk.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

Handle openFile(const std::filesystem::path& path, Access access) {
  if (access == Access::Read) return Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  return Handle(
      H5Fcreate(path.c_str(), H5F_ACC_TRUNC, *orderedCreationList(H5P_FILE_CREATE), H5P_DEFAULT));
}

std::optional<Scalar> scalarOf(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  const size_t width = H5Tget_size(type);
  if (kind == H5T_FLOAT) {
    if (width == 2) return Scalar::Half;
    return width == 4 ? Scalar::Float : Scalar::Double;
  }
  // h5py writes booleans as an enumeration.
  if (kind != H5T_INTEGER && kind != H5T_ENUM) return std::nullopt;
  if (H5Tget_sign(type) == H5T_SGN_NONE) return width == 1 ? Scalar::Byte : Scalar::Long;
  switch (width) {
    case 1:
      return Scalar::Char;
    case 2:
      return Scalar::Short;
    case 4:
      return Scalar::Int;
    default:
      return Scalar::Long;
  }
}

Shape shapeOf(const Handle& data, const std::string& path) {
  const Handle space(H5Dget_space(*data));
  if (H5Sget_simple_extent_type(*space) == H5S_NULL) return {0};
  Sizes sizes(checked(H5Sget_simple_extent_ndims(*space)));
  checked(H5Sget_simple_extent_dims(*space, sizes.data(), nullptr));
  if (std::any_of(sizes.begin(), sizes.end(), [](hsize_t size) { return size > INT64_MAX; })) {
    throw LimitError("the dataset " + printable(path) + " is too large");
  }
  return Shape(sizes.begin(), sizes.end());
}

/// Otherwise the library would report the folder in which it looked for a plugin.
void checkFilters(const Handle& data, const std::string& path) {
  const Handle creation(H5Dget_create_plist(*data));
  for (int i = 0, count = checked(H5Pget_nfilters(*creation)); i < count; ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter = checked(
        H5Pget_filter2(*creation, i, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr));
    if (H5Zfilter_avail(filter) > 0) continue;
    throw LibraryError(fmt::format(
        "{} is compressed with the filter {} {}, which this HDF5 lacks. Save it with gzip, or as "
        ".npy",
        printable(path), filter, printable(name.data())));
  }
}

class LibraryFile : public File {
public:
  LibraryFile(const std::filesystem::path& path, Access access)
      : lock_(enterLibrary()), file_(openFile(path, access)) {}

  void addGroup(const std::string& path) override {
    const Handle group(H5Gcreate2(*file_, path.c_str(), *linkList(),
                                  *orderedCreationList(H5P_GROUP_CREATE), H5P_DEFAULT));
  }

  void addAttribute(const std::string& path, const std::string& name,
                    const Attribute& value) override {
    const Handle owner(H5Oopen(*file_, path.c_str(), H5P_DEFAULT));
    const auto put = [&](const Handle& type, const Shape& shape, const void* data) {
      const Handle attribute(
          H5Acreate2(*owner, name.c_str(), *type, *spaceOf(shape), H5P_DEFAULT, H5P_DEFAULT));
      checked(H5Awrite(*attribute, *type, data));
    };
    if (const auto* flag = std::get_if<bool>(&value)) {
      put(booleanType(), {}, flag);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      const char* characters = text->c_str();
      put(stringType(), {}, static_cast<const void*>(&characters));
    } else if (const auto* integers = std::get_if<Array<int64_t>>(&value)) {
      put(typeOf(Scalar::Long), integers->shape, integers->elements.data());
    } else {
      const auto& reals = std::get<Array<double>>(value);
      put(typeOf(Scalar::Double), reals.shape, reals.elements.data());
    }
  }

  void addDataset(const std::string& path, const Dataset& dataset, int compression,
                  const BlockHandler& fill) override {
    // The index of a chunked dataset takes more room than deflating a small one saves.
    constexpr int64_t leastToCompress = 1024;
    const Handle type = typeOf(dataset.scalar);
    const Handle space = spaceOf(dataset.shape);
    const size_t width = H5Tget_size(*type);
    const Handle creation = creationList(H5P_DATASET_CREATE);
    if (compression > 0 && elementCount(dataset.shape) >= leastToCompress) {
      const Sizes chunk = blockSizesOf(dataset.shape, width);
      checked(H5Pset_chunk(*creation, static_cast<int>(chunk.size()), chunk.data()));
      checked(H5Pset_shuffle(*creation));
      checked(H5Pset_deflate(*creation, compression));
    }
    Handle data(
        H5Dcreate2(*file_, path.c_str(), *type, *space, *linkList(), *creation, H5P_DEFAULT));
    forEachBlock(dataset.shape, width,
                 [&](int64_t first, std::span<std::byte> block, hid_t memory, hid_t stored) {
                   fill(first, block);
                   checked(H5Dwrite(*data, *type, memory, stored, H5P_DEFAULT, block.data()));
                 });
    checked(H5Dclose(data.release()));
  }

  void addHardLink(const std::string& path, const std::string& existing) override {
    checked(
        H5Lcreate_hard(*file_, existing.c_str(), *file_, path.c_str(), *linkList(), H5P_DEFAULT));
  }

  void close() override { checked(H5Fclose(file_.release())); }

  std::vector<std::string> datasets() override {
    std::vector<std::string> paths;
    const auto collect = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
      if (link->type != H5L_TYPE_HARD) return 0;
      static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + name);
      return 0;
    };
    checked(H5Lvisit(*file_, H5_INDEX_NAME, H5_ITER_INC, collect, &paths));
    std::erase_if(paths, [&](const std::string& path) { return !hasDataset(path); });
    return paths;
  }

  bool hasDataset(const std::string& path) override {
    if (H5Lexists(*file_, path.c_str(), H5P_DEFAULT) <= 0) return false;
    const hid_t object = H5Oopen(*file_, path.c_str(), H5P_DEFAULT);
    if (object >= 0) return H5Iget_type(*Handle(object)) == H5I_DATASET;
    try {
      throwLibraryError();
    } catch (const LibraryError& error) {
      throw LibraryError(fmt::format(
          "{} is damaged, or needs a newer HDF5 than {}.{} ({}). Save it as .npy instead",
          printable(path), H5_VERS_MAJOR, H5_VERS_MINOR, error.what()));
    }
  }

  Dataset describe(const std::string& path) override {
    const Handle data(H5Dopen2(*file_, path.c_str(), H5P_DEFAULT));
    const std::optional<Scalar> scalar = scalarOf(*Handle(H5Dget_type(*data)));
    if (!scalar) throw RequestError("the dataset " + printable(path) + " does not hold numbers");
    return {*scalar, shapeOf(data, path)};
  }

  bool isStoredAs(const std::string& path, const Dataset& dataset) override {
    const Handle data(H5Dopen2(*file_, path.c_str(), H5P_DEFAULT));
    return H5Tequal(*Handle(H5Dget_type(*data)), *typeOf(dataset.scalar)) > 0 &&
           shapeOf(data, path) == dataset.shape;
  }

  void read(const std::string& path, const Dataset& dataset, const BlockHandler& take) override {
    const Handle data(H5Dopen2(*file_, path.c_str(), H5P_DEFAULT));
    checkFilters(data, path);
    const Handle type = typeOf(dataset.scalar);
    forEachBlock(dataset.shape, H5Tget_size(*type),
                 [&](int64_t first, std::span<std::byte> block, hid_t memory, hid_t stored) {
                   checked(H5Dread(*data, *type, memory, stored, H5P_DEFAULT, block.data()));
                   take(first, block);
                 });
  }

private:
  std::unique_lock<std::mutex> lock_;
  Handle file_;
};

}  // namespace
}  // namespace wick::hdf5

wick::hdf5::File* wickOpenHdf5(const std::filesystem::path& path, wick::hdf5::Access access) {
  return new wick::hdf5::LibraryFile(path, access);
}
