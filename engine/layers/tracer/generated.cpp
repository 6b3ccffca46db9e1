#include "engine/layers/tracer/generated.h"

namespace wick::layers {

using namespace compute;

namespace {

template <typename Stored, typename Function>
void fill(void* destination, int64_t count, const Function& element) {
  auto* elements = static_cast<Stored*>(destination);
  for (int64_t i = 0; i < count; ++i) elements[i] = static_cast<Stored>(element(i));
}

}  // namespace

Var generated(Program& program, Shape shape, std::function<double(int64_t)> element) {
  Loader load = [element = std::move(element)](const ValueType& type, void* destination) {
    if (type.element == Element::Float) {
      fill<float>(destination, type.count(), element);
    } else {
      fill<double>(destination, type.count(), element);
    }
  };
  return program.leaf(std::move(shape), {LeafKind::Constant, std::move(load)});
}

Var generatedIndices(Program& program, Shape shape, std::function<int64_t(int64_t)> element) {
  Loader load = [element = std::move(element)](const ValueType& type, void* destination) {
    fill<int64_t>(destination, type.count(), element);
  };
  return program.indexLeaf(std::move(shape), {LeafKind::Constant, std::move(load)});
}

}  // namespace wick::layers
