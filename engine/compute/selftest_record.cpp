#include "engine/compute/selftest_record.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>

namespace wick::compute {
namespace {

std::mutex mutex;
std::map<std::string, Fitness> tested;

/// The file holds the whole identity, so neither a collision of names nor a cut file is a pass.
std::filesystem::path fileOf(const std::string& identity) {
  const std::string name =
      fmt::format("wick/self-test-{:016x}", std::hash<std::string>()(identity));
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache && *cache == '/') return std::filesystem::path(cache) / name;
  return home && *home == '/' ? std::filesystem::path(home) / ".cache" / name : "";
}

}  // namespace

std::optional<Fitness> recallFitness(const std::string& identity) {
  if (identity.empty()) return std::nullopt;
  const std::scoped_lock lock(mutex);
  if (tested.contains(identity)) return tested[identity];
  std::ifstream file(fileOf(identity));
  const std::string content(std::istreambuf_iterator<char>(file), {});
  return content == identity ? std::optional(Fitness()) : std::nullopt;
}

void recordFitness(const std::string& identity, const Fitness& fitness) {
  if (identity.empty()) return;
  const std::scoped_lock lock(mutex);
  tested[identity] = fitness;
  const std::filesystem::path file = fileOf(identity);
  std::error_code ignored;
  if (fitness.floatProblem.empty() && fitness.doubleProblem.empty()) {
    create_directories(file.parent_path(), ignored);
    std::ofstream(file) << identity;
  } else {
    remove(file, ignored);
  }
}

}  // namespace wick::compute
