#include "io/export/python/source.h"

#include <fmt/ranges.h>

#include "io/export/files.h"
#include "io/export/python/classes.h"
#include "io/export/python/helpers.h"

namespace wick::python {
namespace {

/// In double precision, rounding is too small to tip a maximum, so the bound can be tight. It
/// leaves room for the positions that Torch7 interpolates at, which are always floats.
constexpr std::string_view checkStart = R"py(if __name__ == "__main__":
    example = load_file(STEM + "{}")
    count = sum(name.startswith("input") for name in example)
    inputs = [example.pop(f"input_{{i}}") for i in range(count)]
    outputs = load().double().eval()(*inputs)
    for i, found in enumerate([outputs] if torch.is_tensor(outputs) else outputs):
        expected = example.pop(f"output_{{i}}")
)py";

constexpr std::string_view checkValues =
    R"py(        scale = expected.double().nan_to_num(0, 0, 0).abs().max().item() or 1
        error = (found - expected).abs().max().item() / scale
        print(f"Output {i} differs from Wick's by {error:.2g} of its largest value.")
        torch.testing.assert_close(found, expected, rtol=0, atol=1e-5 * scale)
)py";

constexpr std::string_view checkShapes =
    R"py(        torch.testing.assert_close(found.shape, expected.shape)
        print(f"Output {i} has the shape of Wick's. Its values are random, so unchecked.")
)py";

constexpr std::string_view checkEnd = "    assert not example, \"an output is missing\"\n";

constexpr std::string_view checkNothing = R"py(if __name__ == "__main__":
    load()
    raise SystemExit("The weights load. Wick could not run this model: nothing is checked.")
)py";

std::string loaderFor(const Wiring& wiring) {
  std::string text = fmt::format(R"py(def load() -> Model:
    """The model with its weights, in the mode that it was saved in."""
    model = Model()
    model.load_state_dict(load_file(STEM + "{}"))
)py",
                                 weightsSuffix);
  if (wiring.modes.size() == 1) return text + layOut(4, "return " + wiring.modes[0]);
  for (const std::string& statement : wiring.modes) text += layOut(4, statement);
  return text + "    return model\n";
}

std::string headerFor(std::string_view code) {
  const std::set<std::string> names = namesIn(code);
  return fmt::format(R"py("""A Torch7 model, exported by Wick. Run this file to check it."""

{}{}from safetensors.torch import load_file
from torch import {}nn

STEM = __file__.rpartition(".")[0]
)py",
                     names.contains("torch") ? "import torch\n" : "",
                     names.contains("F") ? "import torch.nn.functional as F\n" : "",
                     names.contains("Tensor") ? "Tensor, " : "");
}

}  // namespace

std::string writeSource(const Part& model, const Wiring& wiring, Check check) {
  const std::vector<std::string> classes = writeClasses(model, wiring.statements);
  std::string body = fmt::format("{}\n\n{}\n\n", fmt::join(classes, "\n\n"), loaderFor(wiring));
  std::string helpers;
  for (const std::string_view helper : helpersFor(body)) helpers.append(helper).append("\n\n");
  if (check == Check::Nothing) {
    body += checkNothing;
  } else {
    body += fmt::format(checkStart, exampleSuffix);
    body.append(check == Check::Values ? checkValues : checkShapes).append(checkEnd);
  }
  body.insert(0, helpers);
  return headerFor(body) + "\n\n" + body;
}

}  // namespace wick::python
