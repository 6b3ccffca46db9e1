#include "engine/edits/table.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/edits/python/steps.h"
#include "engine/edits/steps.h"

namespace wick {

namespace {

using enum EditKind;

// clang-format off
const EditRow rows[]{
    {.edit = {ClearState}, .run = clearState, .group = EditGroup::Trim,
     .name = "clear-state", .title = "Clear state",
     .summary = "Empty the buffers and drop the time-step clones",
     .label = "C&lear state", .shortcut = "Ctrl+L",
     .meaning = "Empty the outputs and scratch buffers, and drop time-step clones.",
     .icon = "clear"},
    {.edit = {StripGradients}, .run = stripGradients, .group = EditGroup::Trim,
     .name = "strip-gradients", .title = "Strip gradients",
     .summary = "Empty the gradients, for inference",
     .label = "Strip &gradients", .shortcut = "Ctrl+G",
     .meaning = "Remove the gradients. The model still runs forward.", .icon = "strip"},
    {.edit = {DropOptimizer}, .runPython = python::dropOptimizer, .group = EditGroup::Trim,
     .name = "drop-optimizer", .title = "Drop the optimiser",
     .summary = "PyTorch: remove the state of every optimiser",
     .label = "Drop the &optimiser", .shortcut = "Ctrl+K",
     .meaning = "Remove the optimiser's state. Training can then start afresh, but not resume.",
     .icon = "strip"},
    {.edit = {Compact}, .run = compact, .runPython = python::compact,
     .group = EditGroup::Trim,
     .name = "compact", .title = "Compact", .summary = "Remove the bytes that no tensor views",
     .label = "Co&mpact", .shortcut = "Ctrl+M",
     .meaning = "Remove the bytes that no tensor views. Ties and strides are kept.",
     .pythonMeaning = "Remove the bytes that no tensor views. Ties are kept.",
     .icon = "compact"},
    {.edit = {DropFunctions}, .run = dropFunctions, .group = EditGroup::Trim,
     .name = "drop-functions", .title = "Drop functions",
     .summary = "Remove saved Lua functions",
     .label = "Drop &functions", .shortcut = "Ctrl+Shift+L",
     .meaning = "Remove saved Lua functions, which load only in the Lua that wrote them."},
    {.edit = {StripPrefix}, .runPython = python::stripPrefix, .group = EditGroup::Trim,
     .name = "strip-prefix", .title = "Strip prefixes",
     .summary = "PyTorch: take module. and _orig_mod. from the keys",
     .label = "Strip &prefixes", .shortcut = "Ctrl+J",
     .meaning = "Take from the keys what DataParallel and torch.compile put before them."},
    {.edit = {WeightsOnly}, .runPython = python::makeWeightsOnly, .group = EditGroup::Trim,
     .name = "weights-only", .title = "Make plain",
     .summary = "PyTorch: make the file load with weights_only=True, or fail",
     .label = "Make plain, for &weights_only", .shortcut = "Ctrl+U",
     .meaning = "Turn modules into state_dicts, and numpy values and namespaces into plain ones."},
    {.edit = {RestoreGradients}, .run = restoreGradients, .group = EditGroup::Training,
     .name = "restore-gradients", .title = "Restore gradients",
     .summary = "Give stripped parameters zero gradients",
     .label = "Re&store gradients", .shortcut = "Ctrl+Shift+G",
     .meaning = "Give every parameter a gradient again, tied and flattened as it is."},
    {.edit = {Drop}, .run = drop, .runPython = python::drop,
     .group = EditGroup::OnPath,
     .name = "drop", .title = "Drop", .summary = "Remove a field; may be repeated",
     .value = "PATH", .repeats = true},
    {.edit = {Extract}, .run = extract, .runPython = python::extract,
     .group = EditGroup::OnPath,
     .name = "extract", .title = "Extract",
     .summary = "Keep only this part, as a file of its own", .value = "PATH"},
    {.edit = {Set}, .run = setFields, .group = EditGroup::OnPath,
     .name = "set", .title = "Set",
     .summary = "Give a field a number, a flag, text or a short list; may be repeated",
     .value = "PATH=VALUE", .repeats = true},
    {.edit = {CutAfter}, .run = cutAfter, .group = EditGroup::OnPath,
     .name = "cut-after", .title = "Cut after", .summary = "End the model at this module",
     .value = "PATH"},
    {.edit = {Remove}, .run = removeModules, .group = EditGroup::OnPath,
     .name = "remove", .title = "Remove",
     .summary = "Take a module out and join its neighbours; may be repeated",
     .value = "PATH", .repeats = true},
    {.edit = {Evaluate}, .run = setMode, .group = EditGroup::Mode,
     .name = "evaluate", .title = "Switch to evaluation", .summary = "Do what evaluate() does",
     .label = "Switch to e&valuation", .shortcut = "Ctrl+Alt+E",
     .meaning = "Turn dropout off, and let batch normalisation use its running statistics."},
    {.edit = {Training}, .run = setMode, .group = EditGroup::Mode,
     .name = "training", .title = "Switch to training", .summary = "Do what training() does",
     .label = "Switch to tr&aining", .shortcut = "Ctrl+Alt+R",
     .meaning = "Turn dropout on, and let batch normalisation use the statistics of each batch."},
    {.edit = {RemoveDropout}, .run = removeDropout, .group = EditGroup::Inference,
     .name = "remove-dropout", .title = "Remove dropout",
     .summary = "Take dropout out, and keep the scaling that it does in evaluation",
     .label = "Remove dropo&ut", .shortcut = "Ctrl+Alt+O",
     .meaning = "Take the dropout layers out. The model computes the same in evaluation."},
    {.edit = {FoldBatchNorm}, .run = foldBatchNorm, .group = EditGroup::Inference,
     .name = "fold-batchnorm", .title = "Fold batch normalisation",
     .summary = "Fold batch normalisation into the layer before it",
     .label = "Fold &batch normalisation", .shortcut = "Ctrl+Alt+B",
     .meaning = "Fold each into the layer before it. The model computes the same in evaluation."},
    {.edit = {Cpu}, .run = convertToCpu, .runPython = python::tagForCpu,
     .group = EditGroup::Cpu,
     .name = "cpu", .title = "Convert to CPU",
     .summary = "--backend nn --type float --unwrap-parallel, or fail; for PyTorch, tags only",
     .label = "To &CPU", .shortcut = "Ctrl+P",
     .meaning = "Make the file load without a GPU: nn modules, float tensors, no parallel wrappers.",
     .pythonMeaning = "Tag every tensor for the CPU. Its type stays as it is."},
    {.edit = {.kind = Gpu, .type = {Scalar::Float, Residence::Cuda}}, .run = convertToGpu,
     .group = EditGroup::Cpu,
     .name = "gpu", .title = "Convert to GPU",
     .summary = "--backend cudnn --type cuda --restore-gradients",
     .label = "To &GPU", .shortcut = "Ctrl+Alt+G",
     .meaning = "Make the file ready to train on a GPU: cudnn modules, cuda tensors and gradients."},
    {.edit = {.kind = Backend, .backend = LayerBackend::Nn}, .run = convertBackend,
     .group = EditGroup::Backend,
     .name = "backend", .choice = "nn", .title = "Convert to nn",
     .summary = "Use the layers of a package", .value = "NAME",
     .label = "To &nn", .shortcut = "Ctrl+N",
     .meaning = "Replace cudnn modules with their twins in nn."},
    {.edit = {.kind = Backend, .backend = LayerBackend::Cudnn}, .run = convertBackend,
     .group = EditGroup::Backend,
     .name = "backend", .choice = "cudnn", .title = "Convert to cudnn",
     .label = "To c&udnn", .shortcut = "Ctrl+Shift+N",
     .meaning = "Replace nn modules with their twins in cudnn."},
    {.edit = {.kind = Type, .type = {Scalar::Float}}, .run = castType,
     .runPython = python::castType, .group = EditGroup::Type,
     .name = "type", .choice = "float", .title = "Convert to float",
     .summary = "Cast the tensors", .value = "TYPE",
     .label = "To &float", .shortcut = "Ctrl+Shift+F", .meaning = "Cast to torch.FloatTensor.",
     .pythonMeaning = "Cast to float32. Counts, steps and random state stay as they are."},
    {.edit = {.kind = Type, .type = {Scalar::Double}}, .run = castType,
     .runPython = python::castType, .group = EditGroup::Type,
     .name = "type", .choice = "double", .title = "Convert to double",
     .label = "To &double", .shortcut = "Ctrl+Shift+D",
     .meaning = "Cast to torch.DoubleTensor.",
     .pythonMeaning = "Cast to float64. Counts, steps and random state stay as they are."},
    {.edit = {.kind = Type, .type = {Scalar::Half}}, .run = castType,
     .runPython = python::castType, .group = EditGroup::Type,
     .name = "type", .choice = "half", .title = "Convert to half",
     .label = "To &half", .shortcut = "Ctrl+Shift+H",
     .meaning = "Cast to torch.HalfTensor, which Torch7 stores but cannot compute with.",
     .pythonMeaning = "Cast to float16. Counts, steps and random state stay as they are."},
    {.edit = {.kind = Type, .type = {Scalar::BFloat16}}, .runPython = python::castType,
     .group = EditGroup::Type,
     .name = "type", .choice = "bfloat16", .title = "Convert to bfloat16",
     .label = "To &bfloat16", .shortcut = "Ctrl+Shift+J",
     .meaning = "Cast to bfloat16, which has the range of float32 and fewer digits than float16."},
    {.edit = {.kind = Type, .type = {Scalar::Float, Residence::Cuda}}, .run = castType,
     .group = EditGroup::Type,
     .name = "type", .choice = "cuda", .title = "Convert to cuda",
     .label = "To cud&a", .shortcut = "Ctrl+Shift+A", .meaning = "Cast to torch.CudaTensor."},
    {.edit = {.kind = Type, .type = {Scalar::Half, Residence::Cuda}}, .run = castType,
     .group = EditGroup::Type,
     .name = "type", .choice = "cuda-half", .title = "Convert to cuda-half",
     .label = "To cuda-ha&lf", .shortcut = "Ctrl+Shift+K",
     .meaning = "Cast to torch.CudaHalfTensor."},
    {.edit = {UnwrapParallel}, .run = unwrapParallel, .group = EditGroup::Parallel,
     .name = "unwrap-parallel", .title = "Unwrap parallel containers",
     .summary = "Replace multi-GPU containers by their model",
     .label = "Unwrap &parallel containers", .shortcut = "Ctrl+Shift+P",
     .meaning = "Keep the one model inside DataParallelTable and its kin."},
    {.edit = {TieGradients}, .run = tieGradients, .group = EditGroup::Sharing,
     .name = "tie-gradients", .title = "Tie gradients",
     .summary = "Give tied parameters tied gradients",
     .label = "Tie &gradients", .shortcut = "Ctrl+T",
     .meaning = "Give tied parameters tied gradients, so that getParameters() works."},
    {.edit = {TieDuplicates}, .run = tieDuplicates, .runPython = tieDuplicates,
     .group = EditGroup::Sharing,
     .name = "tie-duplicates", .title = "Tie duplicates",
     .summary = "Tie parameters that hold the same values",
     .label = "Tie &duplicates", .shortcut = "Ctrl+Shift+T",
     .meaning = "Tie parameters that hold the same values. They then train as one."},
    {.edit = {ShareForInference}, .run = shareForInference, .group = EditGroup::Sharing,
     .name = "share-buffers", .choice = "inference", .title = "Share buffers for inference",
     .summary = "Clear state, then share buffers", .value = "MODE",
     .label = "Share buffers for &inference", .shortcut = "Ctrl+B",
     .meaning = "Let buffers that are never needed together use one storage. Not for training."},
    {.edit = {ShareBetweenClones}, .run = shareBetweenClones, .group = EditGroup::Sharing,
     .name = "share-buffers", .choice = "clones", .title = "Share buffers between clones",
     .label = "Share buffers between &clones", .shortcut = "Ctrl+Shift+B",
     .meaning = "Mark the buffers that time-step clones may share, as OpenNMT does."},
};
// clang-format on

}  // namespace

std::span<const EditRow> allEdits() {
  return rows;
}

const EditRow& rowOf(const Edit& edit) {
  const EditRow* found = nullptr;
  for (const EditRow& row : allEdits()) {
    if (row.edit.kind != edit.kind) continue;
    if (!found || (row.edit.backend == edit.backend && row.edit.type == edit.type)) found = &row;
  }
  if (!found) throw Error("an edit has no row in the table");
  return *found;
}

Edit editFor(const Remedy& remedy) {
  for (const EditRow& row : allEdits()) {
    if (row.name != remedy.edit || row.choice != remedy.choice) continue;
    Edit edit = row.edit;
    edit.tensors = remedy.tensors;
    edit.path = remedy.path;
    return edit;
  }
  throw Error(fmt::format("there is no edit called {} {}", remedy.edit, remedy.choice));
}

}  // namespace wick
