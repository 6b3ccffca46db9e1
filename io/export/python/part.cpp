#include "io/export/python/part.h"

#include <fmt/ranges.h>

namespace wick::python {
namespace {

void describe(const Part& part, std::string& text) {
  text += fmt::format("{}({} {} {};", part.type, part.training ? Literal(*part.training).text : "",
                      part.node, fmt::join(part.forward, ";"));
  for (const Argument& argument : part.arguments) text += argument.value + ",";
  for (const Binding& tensor : part.tensors) text += tensor.name + tensor.identity();
  for (const Part& member : part.members) describe(member, text += member.attribute + "=");
  text += ')';
}

}  // namespace

std::string Binding::identity() const {
  std::string text = fmt::format("{} {} {}", fmt::join(shape, ","), isParameter, isFrozen);
  for (const Tensor& piece : pieces) {
    text += fmt::format("[{} {} {}", piece.storage, piece.offset, piece.count());
    if (piece.isContiguous()) continue;
    text += fmt::format(" {} {}", fmt::join(piece.size, ","), fmt::join(piece.stride, ","));
  }
  return text;
}

Part&& Part::sized(std::string unit, int64_t count) && {
  arguments.push_back({.name = std::move(unit), .value = Literal(count).text, .isSize = true});
  return std::move(*this);
}

Part&& Part::given(std::string name, const Literal& value) && {
  arguments.push_back({std::move(name), value.text});
  return std::move(*this);
}

Part&& Part::named(std::string name, const Literal& value, const Literal& fallback) && {
  arguments.push_back({std::move(name), value.text, fallback.text});
  return std::move(*this);
}

Part&& Part::holding(std::string name, Part member) && {
  member.attribute = std::move(name);
  members.push_back(std::move(member));
  return std::move(*this);
}

Part&& Part::with(std::optional<Binding> tensor) && {
  if (tensor) tensors.push_back(std::move(*tensor));
  return std::move(*this);
}

Part&& Part::inMode(bool isTraining) && {
  training = isTraining;
  return std::move(*this);
}

Part&& Part::keeping(Memory kept, NodeId owner) && {
  memory = kept;
  node = owner;
  return std::move(*this);
}

bool Part::holdsTensors() const {
  return !tensors.empty() || std::ranges::any_of(members, &Part::holdsTensors);
}

bool Part::keeps(Memory kept) const {
  if (memory == Memory::Forgets && kept == Memory::Steps) return false;
  return memory == kept ||
         std::ranges::any_of(members, [&](const Part& member) { return member.keeps(kept); });
}

std::string Part::identity() const {
  std::string text;
  describe(*this, text);
  return text;
}

}  // namespace wick::python
