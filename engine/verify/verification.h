#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/graph/value.h"
#include "engine/verify/rules.h"

// The result of comparing two files. Every text is printable. Nodes and paths are those of the
// first file, which in a save are also those of the open document.

namespace wick {

enum class Verdict : uint8_t { Verified, PartlyVerified, Differs };

/// "verified", "partly verified", "differs".
std::string_view nameOf(Verdict verdict);

struct Difference {
  enum class Kind : uint8_t { Structure, Setting, Parameter, State, Data, Tie, Output, Gradient };

  Kind kind = Kind::Structure;
  /// The module at which they part, or noNode outside all modules.
  NodeId module = noNode;
  std::string path;
  /// A whole sentence, without the path.
  std::string message;
  /// Relative to the largest value; infinite where a size or a NaN differs. 0 for a difference
  /// that has no size.
  double error = 0;
  /// Where one value has taken the place of another, both in short. One is empty for a value that
  /// only the other file holds. `field` is its path, where that is longer than `path`.
  std::string was;
  std::string is;
  std::string field;

  const std::string& exactPath() const { return field.empty() ? path : field; }
};

/// "structure", "setting", "parameter", ...
std::string_view nameOf(Difference::Kind kind);

/// The changes that one rule has explained.
struct Explanation {
  Rule rule = Rule::Buffers;
  size_t count = 0;
  /// Of the first.
  std::string path;
};

/// A deliberate change.
struct Intention {
  /// Of its edit: "cut-after", "Cut after modules[3]".
  std::string edit;
  std::string title;
  std::string path;
  /// What must hold, as a sentence without its full stop.
  std::string promise;
  enum class Outcome : uint8_t { Kept, Unproven, Broken } outcome = Outcome::Kept;
  /// The largest error of the runs that tried it. None if it needed none.
  std::optional<double> error;
  /// It changes what the model computes in some mode, and not only its mode.
  bool restructures = true;
};

/// "kept", "not proven", "broken".
std::string_view nameOf(Intention::Outcome outcome);

/// A module that was not run, or whose run proved nothing.
struct NotRun {
  NodeId module = noNode;
  std::string path;
  std::string reason;
};

/// A pair of models, or of parts of them, that ran forward and backward in both modes.
struct RunRecord {
  NodeId module = noNode;
  std::string path;
  /// "2x3x224x224", and how it was chosen: see InputShape::Origin.
  std::string input;
  std::string inputOrigin;
  double outputError = 0;
  double gradientError = 0;
  double tolerance = 0;
  /// The input with another batch size on which it also ran. Empty if there was none.
  std::string otherInput;
  /// Torch7 would refuse its backward pass in evaluation mode.
  bool backwardOnlyInTraining = false;
  std::string device;
};

/// The largest errors of one module that ran, over both modes. Where a model's outputs and
/// gradients are all identical, its modules' outputs are not looked at, and count as 0.
struct ModuleErrors {
  NodeId module = noNode;
  std::string path;
  std::string className;
  double outputError = 0;
  /// Of its own parameters.
  double gradientError = 0;
  double tolerance = 0;
};

struct Tally {
  size_t total = 0;
  size_t identical = 0;
  /// Not identical, but within the cast or the tolerance.
  size_t close = 0;

  size_t matching() const { return identical + close; }
};

struct Verification {
  Verdict verdict = Verdict::PartlyVerified;
  /// Stored values first, in the order of the tree, then what the runs showed.
  std::vector<Difference> differences;
  /// Every other change, in the order of the rules.
  std::vector<Explanation> explanations;
  std::vector<Intention> intended;
  /// The paths of what only the first file holds beside its models.
  std::vector<std::string> dropped;
  std::vector<NotRun> notRun;
  std::vector<RunRecord> runs;
  /// In the order in which they ran.
  std::vector<ModuleErrors> modules;
  std::vector<std::string> notes;

  /// Parameters, state and tensors outside modules.
  Tally tensors;
  /// Each once, with its worse mode. Gradients are those of the inputs and of the parameters.
  Tally outputs;
  Tally gradients;
  /// Ties among the compared parameters.
  size_t tiesBefore = 0;
  size_t tiesKept = 0;
  size_t tiesAfter = 0;
  /// Some model did not run as a whole, so the outputs are those of its parts.
  bool onlyParts = false;
  /// The files are PyTorch's, which hold no model that could be run.
  bool isOnlyStored = false;

  /// The GPU if anything ran there, or else "cpu". Empty if nothing ran.
  std::string device;

  /// Sets the verdict from the differences and from what was not run.
  void conclude() {
    verdict = !differences.empty() ? Verdict::Differs
              : notRun.empty()     ? Verdict::Verified
                                   : Verdict::PartlyVerified;
  }
};

/// "outputs identical, 161 of 161 gradients identical, 2 of 2 ties kept". Without the verdict.
std::string summarize(const Verification& verification);

/// "forward and backward in both modes on cpu, input 2x3 (found by search), and at 3x3".
std::string describeRun(const RunRecord& run);

/// "intended: Cut after modules[3]: the model gives ... (kept)".
std::string describeIntention(const Intention& intention);

/// The differences, the intended changes, what was not run, and the notes: a line each, and at most
/// `most` of a kind.
std::vector<std::string> explain(const Verification& verification, size_t most = 10);

}  // namespace wick
