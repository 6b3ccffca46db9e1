#include "io/npy/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "io/file/atomic_file.h"
#include "io/file/file_source.h"
#include "io/npy/header.h"

namespace wick {
namespace {

using npy::Header;

/// The whole content of a .npy file.
struct Content {
  Bytes bytes;
  uint64_t size = 0;

  void require(uint64_t offset, uint64_t count) const {
    if (offset > size || count > size - offset) {
      throw FormatError(fmt::format("it is cut off: it has {} and needs {}", plural(size, "byte"),
                                    formatCount(offset + count)),
                        size);
    }
  }

  std::string text(uint64_t offset, uint64_t count) const {
    require(offset, count);
    std::string result(count, '\0');
    bytes.read(offset, std::as_writable_bytes(std::span(result)));
    return result;
  }
};

/// The header, and the offset of the first element.
std::pair<Header, uint64_t> readPreamble(const Content& content) {
  if (content.text(0, std::min<uint64_t>(content.size, npy::magic.size())) != npy::magic) {
    throw FormatError("it is not a .npy file", 0);
  }
  uint64_t at = npy::magic.size();
  const int version = static_cast<unsigned char>(content.text(at, 2)[0]);
  if (version < 1 || version > 3) {
    throw FormatError(fmt::format("it has version {}, and Wick reads 1 to 3", version), at);
  }
  at += 2;
  const std::string lengthBytes = content.text(at, version == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, lengthBytes.data(), lengthBytes.size());
  at += lengthBytes.size();
  return {npy::parseHeader(content.text(at, length)), at + length};
}

bool needsWidening(const Header& header) {
  return header.kind == 'u' && header.width > 1;
}

Scalar scalarOf(const Header& header) {
  if (needsWidening(header)) return Scalar::Long;
  const bool floating = header.kind == 'f';
  switch (header.width) {
    case 1:
      return header.kind == 'i' ? Scalar::Char : Scalar::Byte;
    case 2:
      return floating ? Scalar::Half : Scalar::Short;
    case 4:
      return floating ? Scalar::Float : Scalar::Int;
    default:
      return floating ? Scalar::Double : Scalar::Long;
  }
}

/// The elements as a storage holds them: little-endian, and of one of Torch7's types.
Bytes nativeElements(const Header& header, const Bytes& stored, size_t count) {
  if (!header.bigEndian && !needsWidening(header)) return stored;
  std::vector<std::byte> raw(count * header.width);
  stored.read(0, raw);
  const size_t width = widthOf(scalarOf(header));
  std::vector<std::byte> native(count * width);
  for (size_t i = 0; i < count; ++i) {
    const auto from = std::span(raw).subspan(i * header.width, header.width);
    const auto to = std::span(native).subspan(i * width, width);
    if (header.bigEndian) std::reverse(from.begin(), from.end());
    std::copy(from.begin(), from.end(), to.begin());
    if (needsWidening(header) && to.back() >= std::byte{0x80}) {
      throw FormatError("it holds an unsigned integer that is too large for a Long", stored.offset);
    }
  }
  return ownedBytes(std::move(native));
}

NodeId addArray(Graph& graph, const Content& content) {
  const auto [header, start] = readPreamble(content);
  const TensorType type{scalarOf(header)};
  const int64_t count = elementCount(header.size);
  if (count == 0) return graph.addTensor(type);
  content.require(start, checkedMultiply(count, static_cast<int64_t>(header.width)));

  const Shape size = header.size.empty() ? Shape{1} : header.size;
  const NodeId id =
      graph.addTensor(type, size, nativeElements(header, content.bytes.advanced(start), count));
  if (header.fortranOrder) {
    const Shape reversed = denseStrides(Shape(size.rbegin(), size.rend()));
    graph.edit<Tensor>(id).stride = Shape(reversed.rbegin(), reversed.rend());
  }
  return id;
}

}  // namespace

NodeId readNpy(Graph& graph, const std::filesystem::path& path) {
  const auto file = std::make_shared<FileSource>(path);
  try {
    return addArray(graph, {{file}, file->size()});
  } catch (const FormatError& error) {
    throw FormatError(fmt::format("cannot read {}: {}", printable(path.string()), error.what()),
                      error.offset());
  }
}

NodeId readNpyFromMemory(Graph& graph, std::string_view content) {
  return addArray(graph, {ownedBytes(content), content.size()});
}

void writeNpy(const Graph& graph, const Tensor& view, const std::filesystem::path& path,
              const Progress& progress, bool replace) {
  Scalar scalar = view.type.scalar;
  // numpy has no bfloat16 and no float8, whose values float32 holds exactly.
  if (isFloating(scalar) && scalar > Scalar::Double) scalar = Scalar::Float;
  if (scalar == Scalar::ComplexHalf) throw RequestError("numpy has no complex32");
  const std::string_view dtype = dtypeOf(scalar);
  const char kind = componentOf(scalar)                                     ? 'c'
                    : isFloating(scalar)                                    ? 'f'
                    : scalar == Scalar::Bool                                ? 'b'
                    : dtype.starts_with("int") || dtype.starts_with("qint") ? 'i'
                                                                            : 'u';
  const std::string preamble =
      npy::formatPreamble({.kind = kind,
                           .width = widthOf(scalar),
                           .size = view.size.empty() ? Shape{0} : view.shape()});
  AtomicFile file(path, {.replace = replace, .isDerived = true});
  file.write(std::as_bytes(std::span(preamble)));
  uint64_t done = 0;
  streamElements(graph, view, scalar, [&](std::span<const std::byte> block) {
    file.write(block);
    done += block.size();
    progress.report("Writing", done, view.viewedBytes());
  });
  file.commit();
}

}  // namespace wick
