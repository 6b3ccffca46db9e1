#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/base/text.h"
#include "engine/edits/python/steps.h"
#include "engine/graph/python.h"

namespace wick::python {

void finishEditing(Editor& editor) {
  const PythonFile& original = *editor.original().python;
  if (original.isDeflated) {
    editor.change();
    editor.note("The tensors are no longer compressed, so mmap=True reads them rightly.");
  }
  if (!original.hiddenCalls.empty() && !editor.graph().python->isAsRead) {
    editor.note(printable(fmt::format("The file no longer calls {}, whose result it did not keep.",
                                      fmt::join(original.hiddenCalls, " or "))));
  }
}

}  // namespace wick::python
