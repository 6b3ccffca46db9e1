#pragma once

#include <span>
#include <string_view>

#include "engine/edits/edit.h"
#include "engine/findings/findings.h"

// Every edit that a user can ask for. The command line makes its options from this table, and the
// window its menus.

namespace wick {

class Editor;

/// Edits that belong together in a menu.
enum class EditGroup : uint8_t {
  OnPath,  ///< acts on the value at its path, which it cannot do without
  Trim,
  Training,
  Mode,
  Inference,
  Cpu,
  Backend,
  Type,
  Parallel,
  Sharing,
};

struct EditRow {
  using Step = void (*)(Editor&, const Edit&);

  Edit edit;
  /// For Torch7's files, and for PyTorch's. Null where the edit does not apply.
  Step run = nullptr;
  Step runPython = nullptr;
  EditGroup group = EditGroup::Trim;
  /// Rows of one name are the choices of one option, told apart by `choice`: "type" and "float".
  std::string_view name;
  std::string_view choice;
  /// For history and messages: "Convert to float".
  std::string_view title;

  // For the help of the command line, in the first row of a name.
  std::string_view summary;
  /// What the option's value is called, if it takes one.
  std::string_view value;
  bool repeats = false;

  // For the window. An edit on a path has none of these, since it belongs to the selection.
  /// With & before its key.
  std::string_view label;
  std::string_view shortcut;
  std::string_view meaning;
  /// Where that is another for a PyTorch file.
  std::string_view pythonMeaning;
  std::string_view icon;

  Step stepFor(Dialect dialect) const { return dialect == Dialect::Python ? runPython : run; }
};

/// In the order of the menus and of the help.
std::span<const EditRow> allEdits();

/// The row with the edit's kind and, where there are several, its backend and type.
const EditRow& rowOf(const Edit& edit);

/// The edit that carries out the remedy of a finding.
Edit editFor(const Remedy& remedy);

}  // namespace wick
