#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/base/text.h"
#include "engine/edits/backend/conversion.h"
#include "engine/edits/steps.h"
#include "engine/findings/breaches/breaches.h"

namespace wick {
namespace {

struct Family {
  /// How the names of its cudnn classes end. The first match counts.
  std::string_view suffix;
  Refusal (*convert)(Conversion&);
};

constexpr std::array families{
    Family{"TemporalConvolution", convertTemporalConvolution},
    Family{"Convolution", convertConvolution},
    Family{"Pooling", convertPooling},
    Family{"BatchNormalization", convertBatchNormalization},
    Family{"LRN", convertResponseNormalization},
    Family{"SoftMax", convertSoftMax},
    Family{"CrossEntropyCriterion", convertCrossEntropy},
    Family{"", convertActivation},
};

bool isCudnn(std::string_view className) {
  return className.starts_with("cudnn.");
}

/// The twin of a class in the target backend, or empty if it has none or is there already.
std::string_view twinIn(LayerBackend target, const ClassInfo& info) {
  if (target == LayerBackend::Cudnn) return isCudnn(info.twin) ? info.twin : "";
  if (isCudnn(info.name)) return info.twin;
  // inn's classes run only on a GPU, and reach nn through their cudnn twins.
  return info.package == "inn" && !info.twin.empty() ? findClass(info.twin)->twin : "";
}

Refusal convert(BackendPass& pass, const Module& module, std::string_view twin) {
  const std::string_view cudnnName =
      isCudnn(module.info->name) ? module.info->name : module.info->twin;
  const Family& family = *std::find_if(families.begin(), families.end(), [&](const Family& each) {
    return cudnnName.ends_with(each.suffix);
  });
  Conversion conversion(pass, module, twin);
  return (module.info->is(Trait::PacksParameters) ? convertRecurrent : family.convert)(conversion);
}

bool isOrWillBeCuda(const Editor& editor) {
  const auto& packages = editor.inventory().packages();
  return std::find(packages.begin(), packages.end(), "cutorch") != packages.end() ||
         std::any_of(editor.edits().begin(), editor.edits().end(),
                     [](const Edit& edit) { return edit.type.residence == Residence::Cuda; });
}

}  // namespace

void convertBackend(Editor& editor, const Edit& edit) {
  const bool toNn = edit.backend == LayerBackend::Nn;
  const Graph& graph = editor.before();
  BackendPass pass{.editor = editor, .target = edit.backend};
  for (const Module& module : editor.inventory().modules()) {
    if (!toNn) pass.unpooled.insert(graph.field(module.node, "pooling").id());
  }

  const std::vector<bool> takesTable =
      toNn ? std::vector<bool>() : findTableTakers(editor.inventory());
  std::unordered_set<NodeId> converted;
  size_t count = 0;
  for (const Module& module : editor.modules()) {
    editor.progress().throwIfCancelled();
    const std::string_view twin = twinIn(edit.backend, *module.info);
    if (twin.empty()) {
      if (toNn && isCudnn(graph.className(module.node))) {
        editor.leave(module, "nn has no class that computes the same");
      }
    } else if (!toNn && findClass(twin)->is(Trait::TakesNoTable) &&
               takesTable[editor.inventory().moduleAt(module.node)]) {
      editor.leave(module, "its input is a table, which cudnn's class does not take");
    } else if (Refusal refusal = convert(pass, module, twin)) {
      editor.leave(module, std::move(*refusal));
    } else if (!module.inClone) {
      ++count;
      converted.insert(module.node);
    }
  }
  if (count == 0) return;
  editor.note(fmt::format("Converted {} to {}.", plural(count, "module"), toNn ? "nn" : "cudnn"));
  for (const std::string& note : pass.notes) editor.note(note);
  if (toNn) return;
  editor.refresh();
  insertContiguous(editor, converted);
  const auto any = [&](Trait trait) {
    return std::ranges::any_of(editor.modules(),
                               [&](const Module& module) { return module.info->is(trait); });
  };
  if (any(Trait::StridedOutput) && any(Trait::Recurrent)) {
    editor.note(
        "cudnn's activations take only contiguous input, which SplitTable and Replicate may not "
        "give: put an nn.Contiguous after those that feed one in a recurrent module.");
  }
  if (any(Trait::BackwardOnlyInTraining)) {
    editor.note(
        "cudnn's batch normalisation has no backward pass in evaluation mode. Keep one that is to "
        "stay frozen in nn.");
  }
  if (!isOrWillBeCuda(editor)) {
    editor.note("cudnn modules run only after a cast to cuda or cuda-half.");
  }
}

}  // namespace wick
