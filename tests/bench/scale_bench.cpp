// Inspecting and cleaning large files: Wick beside Torch7 and beside a synced copy.
//
//   scale_bench [resnet50] [sequencer] [large] [views] [diff] [clones]      all by default
//
// WICK_TORCH7 names a Torch7, and WICK_BASELINE the build folder of release 0.1.0, with its
// window_bench, for which `clones` needs a display. Files go to TMPDIR, which needs 14 GB. Each
// figure is that of a whole process, from start to exit, with its input in the page cache. The exit
// status is 1 if a target is missed.

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "tests/bench/process.h"

namespace wick::bench {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

constexpr double megabyte = 1e6;

class Bench {
public:
  Bench() {
    if (const char* program = std::getenv("WICK_TORCH7")) torch7_ = program;
    if (torch7_.empty()) fmt::print("Torch7 is skipped: WICK_TORCH7 is not set\n");
  }

  void resnet50() {
    make("ResNet-50 after a step at batch 8", "resnet50", 8);
    const Measurement inspect = time("wick inspect", {wick_, "inspect", in_}, 5);
    const Measurement unrun = time("wick clean --no-run", clean({"--no-run"}), 5);
    const Measurement copy = timeCopy(5);
    const Measurement verified = time("wick clean", clean(), 3);
    expectVerified(verified);
    atMost("inspect, MB", inspect.peakBytes / megabyte, 64);
    atMost("clean --no-run, MB", unrun.peakBytes / megabyte, 150);
    atMost("clean --no-run / the copy", unrun.seconds / copy.seconds, 3);
    if (torch7_.empty()) return;
    const Measurement load = time("Torch7: load", torch7("nn", "binary", {in_}), 3);
    const Measurement saved = time("Torch7: load, clear, save", torch7("nn", "binary"), 3);
    atLeast("Torch7 / inspect", load.seconds / inspect.seconds, 30);
    atLeast("Torch7 / clean --no-run", saved.seconds / unrun.seconds, 8);
    atLeast("Torch7 / clean", saved.seconds / verified.seconds, 1);
  }

  void sequencer() {
    Measurement fewer;
    for (const int steps : {100, 1000, 10000}) {
      make(fmt::format("Sequencer after {} steps", formatCount(steps)), "sequencer", steps);
      const Measurement cleaned = time("wick clean", clean(), steps == 100 ? 5 : 3);
      expectVerified(cleaned);
      if (steps > 100) {
        atMost("time / that of a tenth of the steps", cleaned.seconds / fewer.seconds, 12);
        judgeMemory(cleaned);
      } else if (!torch7_.empty()) {
        const Measurement saved = time("Torch7: load, clear, save", torch7("rnn", "binary"), 1);
        atLeast("Torch7 / clean", saved.seconds / cleaned.seconds, 50);
      }
      fewer = cleaned;
    }
    // Memory follows the number of objects, so the smallest tensors make the worst ratio.
    for (const int steps : {1000, 10000}) {
      make(fmt::format("The same at batch 1 after {} steps", formatCount(steps)), "sequencer1",
           steps);
      const Measurement cleaned = time("wick clean", clean(), 1);
      expectVerified(cleaned);
      judgeMemory(cleaned);
    }
  }

  void large() {
    make("One storage past 4 GB", "linear", 33'000);
    time("wick inspect", {wick_, "inspect", in_}, 1);
    timeCopying();
    timeCopy(1);

    make("ASCII", "ascii", 2'650);
    time("wick inspect", {wick_, "inspect", in_}, 3);
    timeCopying();
    expectVerified(time("wick clean", clean(), 3));
    if (torch7_.empty()) return;
    time("Torch7: load", torch7("nn", "ascii", {in_}), 1);
    time("Torch7: load, clear, save", torch7("nn", "ascii"), 1);
  }

  void views() {
    const auto cleaned = [&](const std::string& title, const std::string& kind, int size) {
      make(title, kind, size);
      const Measurement cleaning = time("wick clean", clean(), 5);
      expectVerified(cleaning);
      return cleaning.seconds;
    };
    const double plain = cleaned("A 5,000 x 5,000 Linear", "linear", 5000);
    atMost("time / the contiguous one's",
           cleaned("The same with a transposed weight", "transposed", 5000) / plain, 2);
    const double fewer = cleaned("10,000 column views", "columns", 10'000);
    atMost("time / that of a tenth of the views",
           cleaned("100,000 column views", "columns", 100'000) / fewer, 15);
    make("5,000 tiny tensors", "tiny", 5000);
    const auto cast = [&](const std::string& type) {
      return time("--type " + type, {wick_, "convert", in_, "-o", out_, "--type", type}, 5).seconds;
    };
    const double wide = cast("double");
    atMost("half / double", cast("half") / wide, 2);
  }

  /// Against a copy whose values have been rounded to half precision, so that all of them differ.
  void diff() {
    for (const int width : {8000, 16'000}) {
      make(fmt::format("A Linear of width {}", formatCount(width)), "linear", width);
      const std::string other = folder_.file("other.t7");
      measure({wick_, "convert", in_, "-o", other, "--type", "half", "--no-run", "--force"});
      measure({wick_, "convert", other, "-o", other, "--type", "float", "--no-run", "--force"});
      const Measurement read =
          time("reading both", {"sh", "-c", R"(cat "$0" "$1" >/dev/null)", in_, other}, 5);
      const Measurement compared = time(
          "wick diff", {"sh", "-c", R"("$0" diff "$1" "$2"; test $? = 1)", wick_, in_, other}, 5);
      atMost("diff / reading both", compared.seconds / read.seconds, 2);
      atMost("diff, MB", compared.peakBytes / megabyte, 64);
    }
  }

  void clones() {
    const char* baseline = std::getenv("WICK_BASELINE");
    if (!baseline) return fmt::print("clones is skipped: WICK_BASELINE is not set\n");
    make("Sequencer after 10,000 steps", "sequencer", 10'000);
    Command earlier = clean();
    earlier[0] = fs::path(baseline) / "bin/wick";
    compare("wick clean", earlier, clean());
    const auto show = [&](const fs::path& programs) {
      return Command{programs / "window_bench", "--show", folder_.file("settings"), in_};
    };
    compare("the window until its tree", show(fs::path(baseline) / "tests/bin"), show(programs_));
  }

  bool metAllTargets() const { return misses_ == 0; }

private:
  void make(const std::string& title, const std::string& kind, int size) {
    fs::remove(in_);
    measure({programs_ / "make_model", in_, kind, std::to_string(size)});
    fmt::print("\n{}: {}\n", title, formatBytes(fs::file_size(in_)));
  }

  Command clean(const Command& options = {}) const {
    Command command{wick_, "clean", in_, "-o", out_, "--json"};
    command.insert(command.end(), options.begin(), options.end());
    return command;
  }

  Command torch7(const std::string& package, const std::string& format, Command files = {}) const {
    if (files.empty()) files = {in_, out_};
    files.insert(files.begin(), {torch7_, WICK_BENCH_DIR "/scale.lua", package, format});
    return files;
  }

  /// The run of median time.
  Measurement time(const std::string& title, const Command& command, int rounds) const {
    std::vector<Measurement> runs;
    for (int round = 0; round < rounds; ++round) {
      fs::remove(out_);
      runs.push_back(measure(command));
    }
    std::ranges::sort(runs, {}, &Measurement::seconds);
    const Measurement& median = runs[runs.size() / 2];
    fmt::print("  {:<38}{:>9.3f} s{:>10}\n", title, median.seconds, formatBytes(median.peakBytes));
    std::fflush(stdout);
    return median;
  }

  /// The two take turns, so that a busy spell of the machine hits both.
  void compare(const std::string& title, const Command& earlier, const Command& ours) {
    constexpr int rounds = 5;
    std::vector<double> times;
    std::vector<double> memories;
    for (int round = 0; round < rounds; ++round) {
      const Measurement was = time("0.1.0: " + title, earlier, 1);
      const Measurement is = time(title, ours, 1);
      times.push_back(was.seconds / is.seconds);
      memories.push_back(static_cast<double>(is.peakBytes) / static_cast<double>(was.peakBytes));
    }
    std::ranges::sort(times);
    std::ranges::sort(memories);
    atLeast("0.1.0 / time", times[rounds / 2], 3);
    atMost("memory / 0.1.0", memories[rounds / 2], 0.5);
  }

  /// Of the last output.
  Measurement timeCopy(int rounds) const {
    const std::string source = folder_.file("copied.t7");
    fs::rename(out_, source);
    const Measurement copy =
        time("synced copy of " + formatBytes(fs::file_size(source)),
             {"dd", "if=" + source, "of=" + out_, "bs=1M", "conv=fsync", "status=none"}, rounds);
    fs::remove(source);
    return copy;
  }

  void timeCopying() const {
    time("wick convert --no-run", {wick_, "convert", in_, "-o", out_, "--no-run"}, 1);
    measure({"cmp", in_, out_});
  }

  static void expectVerified(const Measurement& cleaning) {
    if (cleaning.output.find(R"("verdict": "verified")") == std::string::npos) {
      throw Error("the cleaned file is not fully verified:\n" + cleaning.output);
    }
  }

  void judgeMemory(const Measurement& cleaning) {
    atMost("memory / the file", static_cast<double>(cleaning.peakBytes) / fs::file_size(in_), 1.5);
  }

  void atMost(const std::string& what, double figure, double target) {
    judge(what, figure, fmt::format("at most {}", target), figure <= target);
  }

  void atLeast(const std::string& what, double figure, double target) {
    judge(what, figure, fmt::format("at least {}", target), figure >= target);
  }

  void judge(const std::string& what, double figure, const std::string& target, bool met) {
    fmt::print("    {:<36}{:>9.2f}     {:<14}{}\n", what, figure, target, met ? "met" : "MISSED");
    misses_ += met ? 0 : 1;
  }

  TemporaryFolder folder_;
  std::string in_ = folder_.file("in.t7");
  std::string out_ = folder_.file("out.t7");
  fs::path programs_ = fs::read_symlink("/proc/self/exe").parent_path();
  std::string wick_ = programs_ / "../../bin/wick";
  std::string torch7_;
  int misses_ = 0;
};

}  // namespace
}  // namespace wick::bench

int main(int count, char** words) {
  std::vector<std::string> parts(words + 1, words + count);
  if (parts.empty()) parts = {"resnet50", "sequencer", "large", "views", "diff", "clones"};
  try {
    wick::bench::Bench bench;
    for (const std::string& part : parts) {
      if (part == "resnet50") {
        bench.resnet50();
      } else if (part == "sequencer") {
        bench.sequencer();
      } else if (part == "large") {
        bench.large();
      } else if (part == "views") {
        bench.views();
      } else if (part == "diff") {
        bench.diff();
      } else if (part == "clones") {
        bench.clones();
      } else {
        throw wick::RequestError(
            "the parts are resnet50, sequencer, large, views, diff and clones");
      }
    }
    return bench.metAllTargets() ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "scale_bench: {}\n", error.what());
    return 2;
  }
}
