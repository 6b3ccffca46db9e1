#include "engine/verify/rules.h"

#include <algorithm>

namespace wick {
namespace {

constexpr RuleRow rows[]{
    {Rule::Buffers, "buffers",
     "A pass fills a buffer before it reads it, and the contract of its class still holds."},
    {Rule::Recomputed, "recomputed", "Every pass works the value out again before it reads it."},
    {Rule::StepsForgotten, "steps-forgotten",
     "A recurrent module is at another time step, as after forget().",
     "A recurrent module was saved at another time step: one that remembers its state goes on from "
     "there"},
    {Rule::Clones, "clones",
     "Its class makes clones of a module when it needs them, and those that are there are "
     "faithful."},
    {Rule::GradientsStripped, "gradients-stripped", "A forward pass reads no gradient.",
     "The second file has stripped gradients: it runs forward, and trains only once they are "
     "restored"},
    {Rule::GradientsRestored, "gradients-restored",
     "The new gradients have the sizes and the ties of their parameters."},
    {Rule::GradientsTied, "gradients-tied",
     "The gradients now overlap exactly as their parameters do.",
     "Tied parameters now have tied gradients: that suits getParameters(), but updateParameters() "
     "would apply the sum once for each use"},
    {Rule::GradientValues, "gradient-values",
     "Training sets gradients to zero before it adds to them."},
    {Rule::Layout, "layout",
     "The elements are the same, and are contiguous or in a class that takes any strides."},
    {Rule::Cast, "cast", "Each value is the original, rounded to the narrower type."},
    {Rule::Half, "half", "The values are those of a cast.",
     "The second file is in half precision: on a CPU, call :float() after loading"},
    {Rule::Twin, "twin", "Both classes come to the same fields when they are converted to nn."},
    {Rule::NeedsCuda, "needs-cuda", "A cast after loading is all that is missing.",
     "The second file has cudnn modules with host tensors: they run only after a cast to cuda"},
    {Rule::Nesting, "nesting",
     "A Sequential in a Sequential, an Identity and an added Contiguous compute nothing."},
    {Rule::Unwrapped, "unwrapped", "A parallel container only places its model on devices."},
    {Rule::InPlace, "in-place", "Nothing else reads the memory that the module writes over."},
    {Rule::Mode, "mode", "Both files are run in both modes.",
     "The files were saved in different modes: see the train flag of {}"},
    {Rule::SharedForInference, "shared-for-inference",
     "No buffer is written to before the forward pass has read it.",
     "The second file shares its buffers for inference: a backward pass would give wrong "
     "gradients"},
    {Rule::CloneMarks, "clone-marks",
     "The buffers that are marked to be shared between clones are safe to share."},
    {Rule::KnownFunction, "known-function",
     "Torch7 itself saved the function, and does the same without it."},
    {Rule::DeviceTag, "device-tag", "A tag says only where torch.load puts a tensor."},
    {Rule::KeyOrder, "key-order",
     "A state_dict, the top dict and an object's attributes are read by name."},
    {Rule::Container, "container",
     "load_state_dict takes any dict, and safetensors holds nothing of a tensor but its values."},
    {Rule::TopValue, "top-value",
     "A plain value in the top table, such as an epoch, is no part of a model."},
    {Rule::Dropped, "dropped", "What remains beside the models is the same."},
    {Rule::Added, "added", "What both files hold beside the models is the same."},
    {Rule::Intended, "intended", "An edit that was asked for made this change."},
};

}  // namespace

std::span<const RuleRow> allRules() {
  return rows;
}

const RuleRow& rowOf(Rule rule) {
  return *std::ranges::find(rows, rule, &RuleRow::rule);
}

}  // namespace wick
