#include "engine/catalog/packages.h"

#include <algorithm>
#include <array>

#include "engine/catalog/catalog.h"

namespace wick {

std::string_view packageOf(const Graph& graph, NodeId object) {
  const ClassInfo* info = classOf(graph, object);
  if (info && info->known && !info->is(Trait::KnownByFields)) return info->package;
  const std::string_view name = graph.className(object);
  const std::string_view prefix = name.substr(0, name.find_first_of("._"));
  if (name.starts_with("nn.DataParallelTable.")) return "cunn";
  if (prefix == "graph") return "nngraph";
  if (name == "torch.MultiCudaTensor" || name == "torch.AliasMultinomial") return "torchx";
  // Anyone may add a class to nn, so the name of one that nn lacks says nothing of its home.
  return prefix == "nn" || name.find('.') == std::string_view::npos
             ? (prefix == "tds" ? prefix : name)
             : prefix;
}

bool needsGpu(std::string_view package) {
  constexpr std::array<std::string_view, 10> packages{
      "ccn2", "clnn", "cltorch", "cudnn", "cunn", "cunnx", "cutorch", "fbcunn", "inn", "nccl"};
  return std::find(packages.begin(), packages.end(), package) != packages.end();
}

bool isPlumbing(std::string_view className) {
  const std::string_view prefix = className.substr(0, className.find('.'));
  return prefix == "graph" || prefix == "nngraph" || prefix == "tds" ||
         className.starts_with("nn.DataParallelTable.") || className == "torch.Generator" ||
         className == "torch.MultiCudaTensor";
}

std::string_view cudnnNameOf(Scalar scalar) {
  if (scalar == Scalar::Half) return "CUDNN_DATA_HALF";
  return scalar == Scalar::Double ? "CUDNN_DATA_DOUBLE" : "CUDNN_DATA_FLOAT";
}

Object::Body bodyOf(std::string_view className, int version) {
  if (className == "nn.GPU" || (className == "nn.DataParallelTable" && version >= 2)) {
    return Object::Body::HeaderAndFields;
  }
  if (className == "torch.MultiCudaTensor") return Object::Body::FieldsAndList;
  if (className == "tds.Hash" || className == "tds_hash") return Object::Body::Hash;
  if (className == "tds.Vec" || className == "tds_vec") return Object::Body::Vec;
  if (className == "tds.AtomicCounter") return Object::Body::Counter;
  if (className == "torch.Generator" || className == timerClass) return Object::Body::Generator;
  return Object::Body::Fields;
}

}  // namespace wick
