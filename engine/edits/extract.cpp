#include <fmt/format.h>

#include "engine/edits/steps.h"
#include "engine/graph/path.h"

namespace wick {

void extract(Editor& editor, const Edit& edit) {
  const std::vector<Value> roots{editor.target().value};
  if (editor.graph().roots != roots) {
    editor.change().roots = roots;
    editor.note(fmt::format("Extracted {} ({}).", displayPath(*edit.path),
                            describeValue(editor.before(), roots.front())));
  }
  // Slices of a flattened storage would otherwise bring the whole model's parameters along.
  editor.begin({}, 0);
  compact(editor, edit);
}

}  // namespace wick
