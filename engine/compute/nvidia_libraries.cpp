#include "engine/compute/nvidia_libraries.h"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace wick::compute {
namespace {

namespace fs = std::filesystem;
using Folders = std::vector<fs::path>;

constexpr int cudaMajor = WICK_CUDA_MAJOR;

Folders listedIn(const char* variable) {
  Folders folders;
  const char* value = std::getenv(variable);
  std::istringstream list(value ? value : "");
  for (std::string item; std::getline(list, item, ':');) {
    if (!item.empty()) folders.emplace_back(item);
  }
  return folders;
}

/// What matches a pattern under `root`, whose own name is no pattern.
Folders matches(const fs::path& root, std::string_view pattern) {
  std::string text;
  for (const char c : root.string()) text += c == '/' ? std::string{c} : std::string{'\\', c};
  glob_t found{};
  glob(fmt::format("{}/{}", text, pattern).c_str(), GLOB_BRACE, nullptr, &found);
  Folders paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

Folders namedRoots() {
  Folders roots = listedIn("WICK_CUDA_PATH");
  for (const fs::path& root : roots) {
    std::error_code error;
    if (root.is_absolute() && is_directory(root, error)) continue;
    throw DeviceError(fmt::format("WICK_CUDA_PATH names {}, which is not {}",
                                  printable(root.string()),
                                  root.is_absolute() ? "a folder" : "a full path"));
  }
  return roots;
}

Folders usualRoots() {
  Folders roots;
  const auto add = [&](const Folders& more) {
    roots.insert(roots.end(), more.begin(), more.end());
  };
  for (const char* variable :
       {"VIRTUAL_ENV", "CONDA_PREFIX", "LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH"})
    add(listedIn(variable));
  add({WICK_BUILD_FOLDERS});
  add(matches("/usr", "local/cuda*"));
  add({"/opt/cuda", "/usr/local", "/usr"});
  for (const fs::path& home : listedIn("HOME")) roots.push_back(home / ".local");
  for (const fs::path& bin : listedIn("PATH")) {
    std::error_code error;
    if (exists(bin / "python3", error)) roots.push_back(bin / "..");
  }
  std::erase_if(roots, [](const fs::path& root) { return !root.is_absolute(); });
  return roots;
}

/// A root is a folder of libraries, a toolkit, a prefix, or pip's site-packages or its nvidia/.
Folders under(const fs::path& root, std::string_view file) {
  return matches(
      root, fmt::format("{{,lib64/,lib/,lib/*-linux-gnu/,targets/*/lib/,cu*/lib/,nvidia/*/lib/,"
                        "lib*/python3*/*-packages/nvidia/*/lib/}}{}",
                        file));
}

fs::path firstUnder(const Folders& roots, std::string_view file) {
  for (const fs::path& root : roots) {
    for (const fs::path& path : under(root, file)) {
      std::error_code error;
      if (is_regular_file(path, error)) return path.lexically_normal();
    }
  }
  return {};
}

[[noreturn]] void reportMissing(const Folders& roots, const std::string& name) {
  const fs::path other = firstUnder(roots, name.substr(0, name.rfind('.')) + ".[0-9]*");
  throw DeviceError(fmt::format(
      "{} was not found{}; install CUDA {} and cuDNN 9, as with `pip install nvidia-cudnn-cu{} "
      "'cuda-toolkit[cudart,cublas,nvrtc]=={}.*'`, or name their folders in WICK_CUDA_PATH",
      name, other.empty() ? "" : ", only " + printable(other.string()), cudaMajor, cudaMajor,
      cudaMajor));
}

}  // namespace

std::vector<NvidiaLibrary> findNvidiaLibraries() {
  const auto ofCuda = [](const char* stem) { return fmt::format("lib{}.so.{}", stem, cudaMajor); };
  const std::vector<std::string> needed{ofCuda("cudart"), ofCuda("cublasLt"), ofCuda("cublas"),
                                        "libcudnn.so.9"};

  // Libraries that were installed together suit each other. The cuDNN for another CUDA has the
  // same name, so a root with all of them comes before those with some.
  Folders roots = namedRoots();
  Folders usual = usualRoots();
  std::ranges::stable_partition(usual, [&](const fs::path& root) {
    return std::ranges::none_of(needed,
                                [&](const std::string& name) { return under(root, name).empty(); });
  });
  roots.insert(roots.end(), usual.begin(), usual.end());

  std::vector<NvidiaLibrary> libraries;
  for (const std::string& name : needed) {
    libraries.push_back({name, firstUnder(roots, name)});
    if (libraries.back().path.empty()) reportMissing(roots, name);
  }
  // cuDNN compiles some of its kernels as it runs, and asks for this one by name.
  if (const fs::path path = firstUnder(roots, ofCuda("nvrtc")); !path.empty())
    libraries.push_back({ofCuda("nvrtc"), path});
  return libraries;
}

}  // namespace wick::compute
