#include "engine/compute/device.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "engine/base/text.h"
#include "engine/compute/open_cpu.h"

namespace wick::compute {
namespace {

const std::string& problemIn(const Fitness& fitness, Element precision) {
  return precision == Element::Double ? fitness.doubleProblem : fitness.floatProblem;
}

/// A GPU that passed in one precision only. A job may turn to the other in its course.
class HalfFitGpu final : public Backend {
public:
  HalfFitGpu(std::unique_ptr<Backend> gpu, Fitness fitness)
      : gpu_(std::move(gpu)), fitness_(std::move(fitness)) {}

  std::string name() const override { return gpu_->name(); }
  uint64_t availableBytes() override { return gpu_->availableBytes(); }
  RouteCounts takeRoutes() override { return gpu_->takeRoutes(); }
  std::shared_ptr<Buffer> upload(const ValueType& type,
                                 const std::function<void(void*)>& fill) override {
    return gpu_->upload(type, fill);
  }
  void download(const Buffer& buffer, const std::function<void(const void*)>& read) override {
    gpu_->download(buffer, read);
  }
  Buffers run(const Primitive& primitive, const Buffers& operands,
              const std::vector<ValueType>& results) override {
    for (const ValueType& type : results) refuseIfUnfit(type.element);
    for (const auto& operand : operands) refuseIfUnfit(operand->type().element);
    return gpu_->run(primitive, operands, results);
  }

private:
  void refuseIfUnfit(Element element) const {
    if (element != Element::Index && !problemIn(fitness_, element).empty())
      throw DeviceError(problemIn(fitness_, element));
  }

  std::unique_ptr<Backend> gpu_;
  Fitness fitness_;
};

DeviceInfo describeCpu() {
  return {
      .name = "cpu",
      .description = plural(std::max(1U, std::thread::hardware_concurrency()), "hardware thread"),
      .memoryBytes = static_cast<uint64_t>(std::max(0L, sysconf(_SC_PHYS_PAGES))) *
                     static_cast<uint64_t>(sysconf(_SC_PAGESIZE))};
}

bool allows(std::string_view choice, const DeviceInfo& gpu) {
  return choice == "auto" || choice == "cuda" || choice == gpu.name;
}

struct TestedGpu {
  std::unique_ptr<Backend> backend;
  Fitness fitness;
};

Fitness test(Backend& device, DeviceInfo& info, const Progress& progress) {
  info.selfTest = selfTest(device, *openCpuBackend(), progress);
  const auto problemOf = [&](Element precision) {
    const std::string problem = selfTestProblem(info.selfTest, precision);
    return problem.empty() ? problem : "it failed the self-test: " + problem;
  };
  Fitness fitness{problemOf(Element::Float), problemOf(Element::Double)};
  recordFitness(info.identity, fitness);
  return fitness;
}

/// The GPU, if it opens and is fit for some precision. Otherwise `info` says why not.
TestedGpu openTested(const GpuDriver& driver, size_t position, DeviceInfo& info,
                     const std::optional<Fitness>& known, const Progress& progress) {
  if (!info.problem.empty()) return {};
  try {
    std::unique_ptr<Backend> gpu = driver.open(position);
    const Fitness fitness = known ? *known : test(*gpu, info, progress);
    if (fitness.floatProblem.empty() && fitness.doubleProblem.empty()) return {std::move(gpu)};
    if (fitness.floatProblem.empty() || fitness.doubleProblem.empty())
      return {std::make_unique<HalfFitGpu>(std::move(gpu), fitness), fitness};
    info.problem = fitness.floatProblem;
  } catch (const DeviceError& error) {
    info.problem = error.what();
  } catch (const MemoryError& error) {
    info.problem = error.what();
  }
  return {};
}

std::string describe(const RouteCounts& counts) {
  Routes all;
  std::vector<std::string> declined;
  for (const auto& [primitive, routes] : counts) {
    all += routes;
    if (routes.declined > 0)
      declined.push_back(fmt::format("{} {}", formatCount(routes.declined), primitive));
  }
  return fmt::format("On the GPU, cuDNN and cuBLAS ran {} and Wick's own kernels {}{}",
                     plural(all.library, "operation"), formatCount(all.own + all.declined),
                     declined.empty() ? ""
                                      : fmt::format("; of those, cuDNN had declined {}",
                                                    fmt::join(declined, ", ")));
}

}  // namespace

std::vector<DeviceInfo> listDevices(const GpuDriver& driver) {
  std::vector<DeviceInfo> devices{describeCpu()};
  try {
    for (DeviceInfo& gpu : driver.list()) devices.push_back(std::move(gpu));
  } catch (const Error& error) {
    devices.push_back({.name = "cuda",
                       .problem = error.what(),
                       .isAbsent = dynamic_cast<const NoGpuError*>(&error) != nullptr});
  }
  return devices;
}

std::vector<DeviceInfo> selfTestDevices(const Progress& progress, const GpuDriver& driver,
                                        std::string_view choice) {
  checkDeviceChoice(choice);
  std::vector<DeviceInfo> devices = listDevices(driver);
  if (choice == "cpu") test(*openCpuBackend(), devices[0], progress);
  for (size_t i = 1; i < devices.size(); ++i) {
    if (allows(choice, devices[i])) openTested(driver, i - 1, devices[i], std::nullopt, progress);
  }
  return devices;
}

void checkDeviceChoice(std::string_view choice) {
  constexpr std::string_view prefix = "cuda:";
  const bool numbered = choice.starts_with(prefix) && choice != prefix &&
                        choice.find_first_not_of("0123456789", prefix.size()) == choice.npos;
  if (numbered || choice == "auto" || choice == "cpu" || choice == "cuda") return;
  throw RequestError(
      fmt::format("'{}' is not a device: choose auto, cpu, cuda or cuda:N", printable(choice)));
}

DeviceRunner::DeviceRunner(std::string_view choice, Progress progress, const GpuDriver& driver)
    : choice_(choice), progress_(std::move(progress)), driver_(driver) {
  checkDeviceChoice(choice);
  if (choice == "cpu" || choice == "auto") return;
  openGpu();
  if (!gpu_) throw RequestError(fmt::format("{}", fmt::join(notes_, "; ")));
  name_ = gpu_->name();
}

void DeviceRunner::openGpu() {
  std::vector<DeviceInfo> devices = listDevices(driver_);
  for (size_t i = 1; i < devices.size() && !gpu_; ++i) {
    DeviceInfo& info = devices[i];
    const bool standsForAll = info.name == "cuda";
    if (info.isAbsent ? choice_ == "auto" : !standsForAll && !allows(choice_, info)) continue;
    TestedGpu tested = openTested(driver_, i - 1, info, recallFitness(info.identity), progress_);
    gpu_ = std::move(tested.backend);
    fitness_ = tested.fitness;
    if (!gpu_)
      notes_.push_back(fmt::format("cannot use {}: {}",
                                   standsForAll && choice_ != "auto" ? choice_ : info.name,
                                   info.problem));
  }
  hasLooked_ = true;
  if (gpu_) return;
  if (choice_ == "auto" && !notes_.empty()) notes_.back() += "; running on the CPU instead";
  if (choice_ != "auto" && notes_.empty()) {
    notes_.push_back(fmt::format("cannot use {}: this machine has {}", choice_,
                                 plural(devices.size() - 1, "GPU")));
  }
}

bool DeviceRunner::suitsGpu(const Workload& workload) {
  const bool isAuto = choice_ == "auto";
  if (isAuto && workload.cpuSeconds < 1) return false;
  if (isAuto && !hasLooked_) openGpu();
  const std::string& problem = problemIn(fitness_, workload.precision);
  if (!gpu_ || problem.empty()) return gpu_ != nullptr;
  std::string note = fmt::format("cannot use {}: {}", gpu_->name(), problem);
  if (!isAuto) throw RequestError(note);
  note += "; running on the CPU instead";
  if (std::ranges::count(notes_, note) == 0) notes_.push_back(note);
  return false;
}

void DeviceRunner::run(const std::function<void(Backend&)>& job, const Workload& workload) {
  if (suitsGpu(workload)) {
    try {
      name_ = gpu_->name();
      job(*gpu_);
      for (const auto& [primitive, routes] : gpu_->takeRoutes()) routes_[primitive] += routes;
      return;
    } catch (const MemoryError& error) {
      if (choice_ != "auto") throw;
      leaveGpu(fmt::format("has too little memory ({})", error.what()));
    } catch (const DeviceError& error) {
      if (choice_ != "auto") throw;
      leaveGpu(fmt::format("failed ({})", error.what()));
    }
  }
  if (!cpu_) cpu_ = openCpuBackend();
  name_ = "cpu";
  job(*cpu_);
}

std::vector<std::string> DeviceRunner::notes() const {
  std::vector<std::string> all = notes_;
  if (!routes_.empty()) all.push_back(describe(routes_));
  return all;
}

void DeviceRunner::leaveGpu(const std::string& reason) {
  notes_.push_back(fmt::format("{} {}; running on the CPU instead", gpu_->name(), reason));
  gpu_.reset();
}

}  // namespace wick::compute
