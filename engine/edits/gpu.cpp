#include "engine/edits/steps.h"

namespace wick {

void convertToGpu(Editor& editor, const Edit& edit) {
  if (edit.type.residence != Residence::Cuda)
    throw RequestError(nameOfCastType(edit.type) + " is not a GPU type");
  convertBackend(editor, {.kind = EditKind::Backend, .backend = LayerBackend::Cudnn});
  editor.refresh();
  castType(editor, edit);
  editor.refresh();
  restoreGradients(editor, edit);
}

}  // namespace wick
