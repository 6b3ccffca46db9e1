// Choosing a device, the self-test and falling back. The "GPUs" here are the CPU backend under
// another name, with faults added, so no CUDA is needed.

#include "engine/compute/device.h"

#include <fmt/format.h>
#include <QRegularExpression>
#include <QTest>
#include <cmath>

#include "engine/base/plugin.h"
#include "engine/compute/effort.h"
#include "engine/compute/executor.h"
#include "engine/compute/open_cpu.h"
#include "engine/compute/ops.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"

using namespace wick;
using namespace wick::compute;
using wick::test::messageOf;

namespace {

/// Changes the first number of a primitive's first result.
using Fault = std::function<double(const Primitive&, Element, double)>;

class FakeGpu final : public Backend {
public:
  FakeGpu(std::string name, Fault fault) : name_(std::move(name)), fault_(std::move(fault)) {}

  std::string name() const override { return name_; }
  uint64_t availableBytes() override { return cpu_->availableBytes(); }
  std::shared_ptr<Buffer> upload(const ValueType& type,
                                 const std::function<void(void*)>& fill) override {
    return cpu_->upload(type, fill);
  }
  void download(const Buffer& buffer, const std::function<void(const void*)>& read) override {
    cpu_->download(buffer, read);
  }

  Buffers run(const Primitive& primitive, const Buffers& operands,
              const std::vector<ValueType>& results) override {
    Buffers buffers = cpu_->run(primitive, operands, results);
    if (!fault_) return buffers;
    HostTensor tensor;
    download(*buffers[0], [&](const void* data) { tensor = HostTensor({results[0], data}); });
    std::vector<double> values = tensor.toDoubles();
    const double changed = fault_(primitive, results[0].element, values[0]);
    if (changed == values[0] || std::isnan(values[0])) return buffers;
    values[0] = changed;
    tensor = HostTensor(results[0], values);
    buffers[0] = upload(results[0], [&](void* to) {
      std::copy(tensor.bytes.begin(), tensor.bytes.end(), static_cast<std::byte*>(to));
    });
    return buffers;
  }

private:
  std::string name_;
  Fault fault_;
  std::unique_ptr<Backend> cpu_ = openCpuBackend();
};

struct FakeDriver final : GpuDriver {
  struct Gpu {
    Fault fault;
    std::string problem;
    bool isFull = false;
    std::string identity;
  };
  std::vector<Gpu> gpus;
  bool isBroken = false;
  mutable int listings = 0;

  explicit FakeDriver(std::vector<Gpu> all) : gpus(std::move(all)) {}

  std::vector<DeviceInfo> list() const override {
    ++listings;
    if (isBroken) throw DeviceError("cuDNN is incomplete");
    if (gpus.empty()) throw NoGpuError("no driver");
    std::vector<DeviceInfo> infos;
    infos.reserve(gpus.size());
    for (const Gpu& gpu : gpus) {
      infos.push_back({.name = "cuda:" + std::to_string(infos.size()),
                       .problem = gpu.problem,
                       .identity = gpu.identity});
    }
    return infos;
  }

  std::unique_ptr<Backend> open(size_t position) const override {
    if (gpus[position].isFull) throw MemoryError("it is full");
    return std::make_unique<FakeGpu>("cuda:" + std::to_string(position), gpus[position].fault);
  }
};

const FakeDriver::Gpu sound;

template <class Kind>
FakeDriver::Gpu faulty(Element element, const std::function<double(double)>& change) {
  return {[=](const Primitive& primitive, Element actual, double value) {
    return std::holds_alternative<Kind>(primitive) && actual == element ? change(value) : value;
  }};
}

const FakeDriver::Gpu wrongPool = faulty<Pool>(Element::Float, [](double v) { return v + 1e-3; });

DeviceRunner afterAJob(std::string_view choice, const GpuDriver& driver,
                       const Workload& workload = {}, const Progress& progress = {}) {
  DeviceRunner runner(choice, progress, driver);
  runner.run([](Backend&) {}, workload);
  return runner;
}

QString refusal(std::string_view choice, const GpuDriver& driver) {
  return messageOf<RequestError>([&] { afterAJob(choice, driver); });
}

/// Without the shapes of the case, which must be there.
QString brief(const std::string& problem) {
  static const QRegularExpression shapes(R"( of \d[\dx]*( and [\dx]+)*,)");
  const QString text = QString::fromStdString(problem);
  return text.contains(shapes) ? QString(text).replace(shapes, ",") : "no shapes in: " + text;
}

using Names = std::vector<std::string>;

/// A job that notes each device it is given, and fails on a GPU.
template <class Failure>
std::function<void(Backend&)> failingJob(Names& names) {
  return [&](Backend& backend) {
    names.push_back(backend.name());
    if (backend.name() != "cpu") throw Failure("why");
  };
}

}  // namespace

class DeviceTest : public QObject {
  Q_OBJECT

private slots:
  void rejectsWhatIsNoChoice() {
    for (const char* choice : {"auto", "cpu", "cuda", "cuda:0", "cuda:12"})
      checkDeviceChoice(choice);
    for (const char* choice : {"", "gpu", "CUDA", "cuda:", "cuda:-1", "cuda:0x", "cpu:0"}) {
      QCOMPARE(refusal(choice, FakeDriver({sound})),
               QString("'%1' is not a device: choose auto, cpu, cuda or cuda:N").arg(choice));
    }
  }

  void cpuNeverAsksTheDriver() {
    const FakeDriver driver({sound});
    QCOMPARE(afterAJob("cpu", driver).name(), "cpu");
    QCOMPARE(driver.listings, 0);
  }

  void withoutAGpu() {
    const FakeDriver none({});
    const DeviceRunner runner = afterAJob("auto", none);
    QCOMPARE(runner.name(), "cpu");
    QVERIFY(runner.notes().empty());
    QCOMPARE(refusal("cuda", none), "cannot use cuda: no driver");
    const std::vector<DeviceInfo> devices = selfTestDevices({}, none);
    QCOMPARE(devices.size(), 2);
    QCOMPARE(devices[1].name, "cuda");
    QCOMPARE(devices[1].problem, "no driver");
  }

  void choosesTheFirstGpuThatWorks() {
    const FakeDriver driver({{.problem = "too old"}, {.isFull = true}, sound, sound});
    const DeviceRunner runner = afterAJob("auto", driver);
    QCOMPARE(runner.name(), "cuda:2");
    QCOMPARE(runner.notes(),
             (Names{"cannot use cuda:0: too old", "cannot use cuda:1: it is full"}));
    QCOMPARE(DeviceRunner("cuda:3", {}, driver).name(), "cuda:3");
    QCOMPARE(refusal("cuda:0", driver), "cannot use cuda:0: too old");
    QCOMPARE(refusal("cuda:4", driver), "cannot use cuda:4: this machine has 4 GPUs");
  }

  void refusesAGpuThatFailsTheSelfTest() {
    const FakeDriver driver({wrongPool});
    const std::string why =
        "cannot use cuda:0: it failed the self-test: Pool in float, the result differs from the "
        "CPU's";
    QCOMPARE(brief(refusal("cuda", driver).toStdString()), why.c_str());
    const DeviceRunner runner = afterAJob("auto", driver);
    QCOMPARE(runner.name(), "cpu");
    QCOMPARE(runner.notes().size(), 1U);
    QCOMPARE(brief(runner.notes()[0]), (why + "; running on the CPU instead").c_str());
  }

  void eachPrecisionIsJudgedAlone() {
    const FakeDriver driver({faulty<MatMul>(Element::Double, [](double v) { return v + 1; })});
    DeviceRunner runner = afterAJob("auto", driver, {Element::Float});
    QCOMPARE(runner.name(), "cuda:0");
    QVERIFY(runner.notes().empty());
    runner.run([](Backend&) {}, {Element::Double});
    QCOMPARE(runner.name(), "cpu");
    QVERIFY(brief(runner.notes().at(0)).contains("MatMul in double, the result differs"));
    QCOMPARE(afterAJob("cuda", FakeDriver({wrongPool}), {Element::Double}).name(), "cuda:0");

    // A job in float that turns to double does not get the faulty numbers either.
    Program program(Element::Double);
    const Var x = full(program, {2, 2}, 1);
    double product = 0;
    runner.run(
        [&](Backend& backend) {
          product = evaluate(backend, {linear(x, x, {})})[0].toDoubles()[0];
        },
        {Element::Float});
    QCOMPARE(product, 2);
    QCOMPARE(runner.name(), "cpu");
  }

  void autoSaysThatAnInstallationIsBroken() {
    FakeDriver driver({sound});
    driver.isBroken = true;
    QCOMPARE(afterAJob("auto", driver).notes(),
             Names{"cannot use cuda: cuDNN is incomplete; running on the CPU instead"});
    QCOMPARE(refusal("cuda:1", driver), "cannot use cuda:1: cuDNN is incomplete");
    QVERIFY(!listDevices(driver).at(1).isAbsent);
  }

  void autoLeavesASmallJobToTheCpu() {
    const auto workOf = [](int64_t side) {
      Program program(Element::Float);
      convolution(full(program, {8, 256, side, side}, 1), full(program, {256, 256, 3, 3}, 1), {},
                  {});
      return Workload{Element::Float, estimateCpuSeconds(program)};
    };
    const FakeDriver driver({sound});
    QCOMPARE(afterAJob("auto", driver, workOf(16)).name(), "cpu");
    QCOMPARE(driver.listings, 0);
    QCOMPARE(afterAJob("cuda", driver, workOf(16)).name(), "cuda:0");
    QCOMPARE(afterAJob("auto", driver, workOf(512)).name(), "cuda:0");
  }

  void aSelfTestIsRunOnceAndOnlyAPassIsStored() {
    const std::filesystem::path cache = wick::test::scratchFile("cache");
    qputenv("XDG_CACHE_HOME", cache.c_str());
    const auto stored = [&] {
      return std::vector<std::filesystem::path>(std::filesystem::directory_iterator(cache / "wick"),
                                                {});
    };
    int runs = 0;
    double error = 0;
    const Fault counting = [&](const Primitive&, Element element, double value) {
      ++runs;
      return element == Element::Double ? value + error : value;
    };
    const auto isTested = [&](const char* identity) {
      runs = 0;
      afterAJob("cuda", FakeDriver({{.fault = counting, .identity = identity}}));
      return runs > 0;
    };
    QVERIFY(isTested("first"));
    QVERIFY(!isTested("first"));
    const std::filesystem::path file = stored().at(0);
    QCOMPARE(wick::test::readBytes(file), "first");

    // As another process would have left them: a whole record, and a cut one.
    const auto leave = [&](const std::string& identity, std::string_view content) {
      wick::test::writeBytes(
          cache / fmt::format("wick/self-test-{:016x}", std::hash<std::string>()(identity)),
          content);
    };
    leave("second", "second");
    leave("third", "thi");
    QVERIFY(!isTested("second"));
    QVERIFY(isTested("third"));

    error = 1;
    selfTestDevices({}, FakeDriver({{.fault = counting, .identity = "first"}}));
    QVERIFY(!exists(file));
    QVERIFY(!isTested("first"));
    QVERIFY(!recallFitness("first").value().doubleProblem.empty());
  }

  void selfTestCoversEveryPrimitiveAndBlamesOnlyTheFaultyOne() {
    const std::vector<DeviceInfo> devices = selfTestDevices({}, FakeDriver({wrongPool}));
    const std::vector<PrimitiveCheck>& checks = devices.at(1).selfTest;
    QCOMPARE(checks.size(), std::variant_size_v<Primitive> - 2);  // All but Load and Identity.
    for (const PrimitiveCheck& check : checks) {
      QCOMPARE(check.problem().empty(), check.primitive != "Pool");
      QVERIFY(check.cases >= 2);
    }
    const QString table = QString::fromStdString(formatSelfTest(checks));
    QCOMPARE(table.count("  ok\n"), checks.size() - 1);
    QVERIFY2(table.contains("0.0e+00  FAILED in float of "), qPrintable(table));
  }

  void selfTestNoticesEachKindOfFault() {
    const auto problem = [](const FakeDriver::Gpu& gpu) {
      return brief(selfTestProblem(selfTestDevices({}, FakeDriver({gpu})).at(1).selfTest));
    };
    QCOMPARE(problem(faulty<MatMul>(Element::Double, [](double v) { return float(v); })),
             "MatMul in double, the result differs from the CPU's");
    QCOMPARE(problem(faulty<Softmax>(Element::Float, [](double) { return NAN; })),
             "Softmax in float, the result differs from the CPU's");
    QCOMPARE(problem(faulty<MaxPoolIndices>(Element::Index, [](double v) { return v + 1; })),
             "MaxPoolIndices in float, the result differs from the CPU's");
    int calls = 0;
    QCOMPARE(
        problem(faulty<Gather>(Element::Double, [&](double v) { return v + ++calls * 1e-14; })),
        "Gather in double, two runs give different results");
    QCOMPARE(
        problem(faulty<Pad>(Element::Float, [](double) -> double { throw DeviceError("broken"); })),
        "Pad in float, broken");
  }

  void theSelfTestCanBeCancelled() {
    const Progress cancelled{.isCancelled = [] { return true; }};
    QCOMPARE(messageOf<Cancelled>([&] { afterAJob("auto", FakeDriver({sound}), {}, cancelled); }),
             "cancelled");
  }

  void autoFallsBackAndSaysSo() {
    Names names;
    const FakeDriver driver({sound});
    DeviceRunner full("auto", {}, driver);
    full.run(failingJob<MemoryError>(names));
    full.run(failingJob<MemoryError>(names));
    QCOMPARE(names, (Names{"cuda:0", "cpu", "cpu"}));
    QCOMPARE(full.name(), "cpu");
    QCOMPARE(full.notes(), Names{"cuda:0 has too little memory (why); running on the CPU instead"});

    DeviceRunner broken("auto", {}, driver);
    QCOMPARE(messageOf<IndexError>([&] { broken.run(failingJob<IndexError>(names)); }), "why");
    QCOMPARE(broken.name(), "cuda:0");  // That was the model's fault.
    broken.run(failingJob<DeviceError>(names));
    QCOMPARE(broken.notes(), Names{"cuda:0 failed (why); running on the CPU instead"});
  }

  void aChosenGpuNeverFallsBack() {
    Names names;
    const FakeDriver driver({sound});
    DeviceRunner runner("cuda", {}, driver);
    QCOMPARE(messageOf<MemoryError>([&] { runner.run(failingJob<MemoryError>(names)); }), "why");
    QCOMPARE(messageOf<DeviceError>([&] { runner.run(failingJob<DeviceError>(names)); }), "why");
    QCOMPARE(names, (Names{"cuda:0", "cuda:0"}));
  }

  void aMissingPluginIsAClearError() {
    QVERIFY(messageOf<DeviceError>([] {
              pluginFunction("none", "f");
            }).startsWith("wick-none.so is not installed in /"));
    QVERIFY(messageOf<DeviceError>([] {
              pluginFunction("cpu", "f");
            }).startsWith("cannot load the cpu backend: "));
  }
};

QTEST_APPLESS_MAIN(DeviceTest)
#include "device_test.moc"
