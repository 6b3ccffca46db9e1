#include "io/image/image.h"

#include <fmt/format.h>
#include <png.h>
#include <turbojpeg.h>

#include <memory>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "io/file/atomic_file.h"
#include "io/file/file_source.h"

namespace wick {
namespace {

constexpr std::string_view pngMagic = "\x89PNG";
constexpr std::string_view jpegMagic = "\xff\xd8\xff";
constexpr int64_t mostPixels = 1 << 27;

[[noreturn]] void refuse(const std::filesystem::path& path, const char* reason) {
  throw FormatError(fmt::format("cannot read the picture {}: {}", printable(path.string()), reason),
                    0);
}

/// With room for `stored` bytes a pixel.
Bitmap blank(int64_t height, int64_t width, bool hasColour, int stored) {
  if (height * width > mostPixels)
    throw LimitError(fmt::format("a picture of {}x{} pixels is too large", height, width));
  return {height, width, hasColour ? 3 : 1, std::vector<uint8_t>(height * width * stored)};
}

Bitmap decodePng(const std::vector<uint8_t>& content, const std::filesystem::path& path) {
  png_image image{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, void (*)(png_imagep)> release(&image, png_image_free);
  if (png_image_begin_read_from_memory(&image, content.data(), content.size()) == 0)
    refuse(path, image.message);
  const bool hasColour = (image.format & PNG_FORMAT_FLAG_COLOR) != 0;
  // Asking for the alpha channel, and then dropping it, leaves the colours as they are stored.
  image.format = hasColour ? PNG_FORMAT_RGBA : PNG_FORMAT_GA;
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  const size_t channels = hasColour ? 3 : 1;
  Bitmap bitmap = blank(image.height, image.width, hasColour, hasColour ? 4 : 2);
  if (png_image_finish_read(&image, nullptr, bitmap.bytes.data(), 0, nullptr) == 0)
    refuse(path, image.message);
  const size_t kept = bitmap.height * bitmap.width * channels;
  for (size_t i = 0; i < kept; ++i) bitmap.bytes[i] = bitmap.bytes[i + i / channels];
  bitmap.bytes.resize(kept);
  return bitmap;
}

Bitmap decodeJpeg(const std::vector<uint8_t>& content, const std::filesystem::path& path) {
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  int width = 0;
  int height = 0;
  int sampling = 0;
  int space = 0;
  if (tjDecompressHeader3(decoder.get(), content.data(), content.size(), &width, &height, &sampling,
                          &space) != 0)
    refuse(path, tjGetErrorStr2(decoder.get()));
  if (width <= 0 || height <= 0) refuse(path, "it holds no image");
  const bool hasColour = space != TJCS_GRAY;
  Bitmap bitmap = blank(height, width, hasColour, hasColour ? 3 : 1);
  if (tjDecompress2(decoder.get(), content.data(), content.size(), bitmap.bytes.data(), width, 0,
                    height, hasColour ? TJPF_RGB : TJPF_GRAY, TJFLAG_ACCURATEDCT) != 0)
    refuse(path, tjGetErrorStr2(decoder.get()));
  return bitmap;
}

}  // namespace

bool isPicture(std::string_view head) {
  return head.starts_with(pngMagic) || head.starts_with(jpegMagic);
}

Bitmap readPicture(const std::filesystem::path& path) {
  const FileSource file(path);
  if (file.size() > 8 * mostPixels)
    throw LimitError(printable(path.string()) + " is too large for a picture");
  std::vector<uint8_t> content(file.size());
  file.readExactly(0, std::as_writable_bytes(std::span(content)));
  return !content.empty() && content[0] == 0xff ? decodeJpeg(content, path)
                                                : decodePng(content, path);
}

void writePng(const Bitmap& bitmap, const std::filesystem::path& path, bool replace) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(bitmap.width),
                  .height = static_cast<png_uint_32>(bitmap.height),
                  .format = bitmap.channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::byte> content(size);
  if (png_image_write_to_memory(&image, content.data(), &size, 0, bitmap.bytes.data(), 0,
                                nullptr) == 0)
    throw FileError(fmt::format("cannot write {}: {}", path.string(), image.message));
  AtomicFile file(path, {.replace = replace});
  file.write(std::span(content).first(size));
  file.commit();
}

}  // namespace wick
