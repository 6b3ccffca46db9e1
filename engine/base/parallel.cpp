#include "engine/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace wick {

void forEachInParallel(size_t count, size_t mostThreads, std::string_view stage,
                       const Progress& progress,
                       const std::function<void(size_t, const Progress&)>& work,
                       const std::function<void(size_t)>& done) {
  std::vector<std::promise<void>> ends(count);
  std::vector<std::future<void>> awaited;
  awaited.reserve(count);
  for (std::promise<void>& end : ends) awaited.push_back(end.get_future());
  std::atomic<size_t> next = 0;
  const auto serve = [&](const std::stop_token& stop) {
    const Progress own{nullptr, [&] { return stop.stop_requested(); }};
    for (size_t i = next++; i < count && !stop.stop_requested(); i = next++) {
      try {
        work(i, own);
        ends[i].set_value();
      } catch (...) {
        ends[i].set_exception(std::current_exception());
      }
    }
  };
  std::vector<std::jthread> threads(std::max<size_t>(
      std::min<size_t>({count, mostThreads, std::thread::hardware_concurrency()}), 1));
  for (std::jthread& thread : threads) thread = std::jthread(serve);
  try {
    for (size_t i = 0; i < count; ++i) {
      do {
        progress.report(stage, i, count);
      } while (awaited[i].wait_for(std::chrono::milliseconds(20)) != std::future_status::ready);
      awaited[i].get();
      if (done) done(i);
    }
  } catch (...) {
    // All at once: none should start more work while another is being joined.
    for (std::jthread& thread : threads) thread.request_stop();
    throw;
  }
}

}  // namespace wick
