#include "io/export/python/site.h"

#include "io/export/python/translator.h"

namespace wick::python {

Site::Site(Translator& translator, NodeId module, Function* function, std::string wish)
    : Settings(translator.graph(), module),
      translator_(translator),
      info_(*classOf(translator.graph(), module)),
      function_(function),
      wish_(std::move(wish)) {}

void Site::note(std::string sentence) {
  translator_.note(std::move(sentence));
}

std::span<const Use> Site::uses() const {
  return translator_.observations().usesOf(module());
}

bool Site::always(const std::function<bool(const Use&)>& test) const {
  return !uses().empty() && std::ranges::all_of(uses(), test);
}

bool Site::alwaysHasRank(const std::function<bool(int)>& test) const {
  return always([&](const Use& use) {
    const compute::ValueType* type = firstTypeOf(use.input);
    return type != nullptr && test(static_cast<int>(type->shape.size()));
  });
}

bool Site::exampleHasRank(int rank) const {
  return std::ranges::any_of(uses(), [&](const Use& use) {
    const compute::ValueType* type = firstTypeOf(use.input);
    return use.isExample && type != nullptr && std::ssize(type->shape) == rank;
  });
}

std::optional<bool> Site::takesTable() const {
  for (const bool answer : {true, false}) {
    if (always([&](const Use& use) { return use.input.isTable() == answer; })) return answer;
  }
  return std::nullopt;
}

std::optional<int64_t> Site::fixedAxis(const std::function<int64_t(int)>& rule, int added) const {
  for (const int fromEnd : {0, 1}) {
    std::optional<int64_t> found;
    if (alwaysHasRank([&](int rank) {
          const int64_t axis = rule(rank) - fromEnd * (rank + added);
          if (!found) found = axis;
          return found == axis;
        })) {
      return found;
    }
  }
  return std::nullopt;
}

std::string Site::axis(const Symbol& x, int64_t dimension, std::string_view rankField) const {
  if (dimension == 0) layers::invalid("there is no dimension 0");
  if (dimension < 0) return std::to_string(dimension);
  if (rankField.empty() || !has(rankField)) return std::to_string(dimension - 1);
  const int64_t batchRank = integer(rankField) + 1;
  const auto fixed = fixedAxis([&](int rank) { return dimension - (rank == batchRank ? 0 : 1); });
  if (fixed) return std::to_string(*fixed);
  return fmt::format("{} if {}.dim() == {} else {}", dimension, x, batchRank, dimension - 1);
}

TensorSource& Site::tensors() const {
  return translator_.tensors();
}

Binding Site::tensor(std::string_view name, const Shape& shape) const {
  return tensors().field(*this, name, shape);
}

std::optional<Binding> Site::optionalTensor(std::string_view name, const Shape& shape) const {
  return has(name) ? std::optional(tensor(name, shape)) : std::nullopt;
}

bool Site::holdsElements(std::string_view name) const {
  const Tensor* stored = graph().tensor(field(name).id());
  return stored != nullptr && !stored->isEmpty();
}

Part Site::partOf(NodeId child, const std::vector<std::string>& arguments) const {
  return translator_.partOf(child, arguments);
}

Part Site::chainOf(const std::vector<NodeId>& children) const {
  return translator_.chainOf(children);
}

std::string Site::own(Binding tensor) const {
  std::string name = identifierOf(tensor.name);
  if (name.empty()) name = "tensor";
  if (!wish_.empty()) name = wish_ + "_" + name;
  Part part("", tensor.isParameter ? Part::Kind::Parameter : Part::Kind::Buffer);
  part.arguments = {{"shape", Literal(tensor.shape).text}};
  if (!tensor.isReal) {
    const std::string_view type = dtypeOf(tensor.pieces.at(0).type.scalar);
    part.arguments.push_back({"dtype", fmt::format("torch.{}", type), "None"});
  }
  part.tensors = {std::move(tensor).as("")};
  return function_->hold(std::move(part), name);
}

Symbol Site::call(Part layer, const Symbols& arguments) const {
  const std::string wish = wish_.empty() ? attributeFor(layer) : wish_;
  return function_->call(std::move(layer), arguments, wish);
}

Symbol Site::run(NodeId child, const Symbol& input, const std::string& wish) const {
  return translator_.run(*function_, child, input, wish);
}

Symbol Site::runChain(const std::vector<NodeId>& children, const Symbol& input) const {
  return translator_.runChain(*function_, children, input, wish_);
}

Symbol Site::current(const Symbol& value) const {
  return translator_.current(*function_, value);
}

Symbol Site::let(const Symbol& value, const std::string& wish) const {
  return function_->let(value, wish);
}

Symbol Site::item(const Symbol& table, int64_t index) const {
  return function_->item(table, index);
}

Symbols Site::items(const Symbol& input, size_t count) const {
  if (always([&](const Use& use) { return use.input.items().size() == count; }))
    return function_->unpack(input, count);
  Symbols first;
  for (size_t i = 0; i < count; ++i) first.push_back(item(input, static_cast<int64_t>(i)));
  return first;
}

}  // namespace wick::python
