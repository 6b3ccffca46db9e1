#include "io/export/python/function.h"

#include <fmt/ranges.h>

#include "engine/layers/tracer/settings.h"
#include "io/export/python/helpers.h"

namespace wick::python {
namespace {

constexpr size_t mostSteps = 1'000'000;
/// Of an expression with its operands inlined, where a mark counts as a short name.
constexpr size_t widestExpression = 66;

/// Where a text refers to a step. `stringLiteral` never lets these characters through.
struct Mark {
  size_t begin;
  size_t end;
  size_t step;
};

std::string markFor(size_t step) {
  return fmt::format("\1{:04}\2", step);
}

std::vector<Mark> marksIn(const std::string& text) {
  std::vector<Mark> marks;
  for (size_t at = text.find('\1'); at != std::string::npos; at = text.find('\1', at + 1)) {
    const size_t end = text.find('\2', at) + 1;
    marks.push_back({at, end, std::stoul(text.substr(at + 1, end - at - 2))});
  }
  return marks;
}

std::optional<size_t> stepOf(const std::string& text) {
  const std::vector<Mark> marks = marksIn(text);
  if (marks.size() != 1 || marks[0].end - marks[0].begin != text.size()) return std::nullopt;
  return marks[0].step;
}

/// The grip that an operand needs to stand between these two without brackets.
Grip gripNeeded(std::string_view before, std::string_view after) {
  Grip left = Grip::Atom;
  if (before.empty() || before.ends_with('(') || before.ends_with('[') || before.ends_with(", ")) {
    left = Grip::Loose;
  } else if (before.ends_with(" + ") || before.ends_with(" - ")) {
    left = Grip::Product;
  }
  Grip right = Grip::Atom;
  if (after.empty() || after.find_first_of(")],") == 0) {
    right = Grip::Loose;
  } else if (after.starts_with(" + ") || after.starts_with(" - ")) {
    right = Grip::Sum;
  } else if (after.starts_with(" * ") || after.starts_with(" / ")) {
    right = Grip::Product;
  }
  return std::max(left, right);
}

}  // namespace

std::string textOf(const Symbol& symbol) {
  return symbol.isTable() ? fmt::format("[{}]", fmt::join(symbol.items(), ", ")) : symbol.tensor();
}

std::string Function::add(Step step) {
  if (steps_.size() == mostSteps) throw LimitError("the model is too large to write as Python");
  steps_.push_back(std::move(step));
  return markFor(steps_.size() - 1);
}

Symbol Function::argument(const std::string& name, std::string annotation) {
  return add({.kind = Step::Kind::Argument, .text = std::move(annotation), .wish = name});
}

bool Function::isArgument(const Symbol& value) const {
  const std::optional<size_t> step = stepOf(value.tensor());
  return step && steps_[*step].kind == Step::Kind::Argument;
}

Symbol Function::let(const Symbol& value, const std::string& wish) {
  return value.map([&](const std::string& text) {
    return stepOf(text) ? text : add({.text = text, .wish = wish});
  });
}

void Function::name(const Symbol& value, const std::string& wish) {
  const std::optional<size_t> step = value.isTable() ? std::nullopt : stepOf(value.tensor());
  if (!step || steps_[*step].isNamed || steps_[*step].wish.starts_with('*')) return;
  steps_[*step].wish = wish;
  steps_[*step].isNamed = true;
}

void Function::perform(std::string statement) {
  add({.kind = Step::Kind::Effect, .text = std::move(statement)});
}

Symbols Function::unpack(const Symbol& table, size_t count) {
  if (table.isTable() || count == 1) {
    Symbols items;
    for (size_t i = 0; i < count; ++i) items.push_back(item(table, static_cast<int64_t>(i)));
    return items;
  }
  Symbols& items = unpacked_[table.tensor()];
  if (items.size() == count) return items;
  items.clear();
  add({.kind = Step::Kind::Unpacking, .text = table.tensor(), .items = count});
  for (size_t i = 0; i < count; ++i)
    items.emplace_back(add({.kind = Step::Kind::Item, .wish = "part#"}));
  return items;
}

Symbol Function::item(const Symbol& table, int64_t index) {
  const auto unpacked = table.isTable() ? unpacked_.end() : unpacked_.find(table.tensor());
  if (table.isTable() || unpacked != unpacked_.end()) {
    const Symbols& items = table.isTable() ? table.items() : unpacked->second;
    if (index < 0) index += std::ssize(items);
    if (index < 0 || index >= std::ssize(items)) layers::badInput("its input has too few items");
    return items[index];
  }
  const auto [known, isNew] = items_.try_emplace(fmt::format("{}[{}]", table, index));
  if (isNew) known->second = let(known->first, "part");
  return known->second;
}

std::string Function::hold(Part member, const std::string& wish) {
  const bool isShareable = member.holdsTensors() || member.keeps(Part::Memory::Steps);
  std::string unshared;
  std::string& attribute = isShareable ? attributeOf_[member.identity()] : unshared;
  if (attribute.empty()) {
    member.attribute = attribute = attributes_.claim(wish);
    members_.push_back(std::move(member));
  }
  return "self." + attribute;
}

Symbol Function::call(Part module, const Symbols& arguments, const std::string& wish) {
  // The order of such calls matters, so they stay where they are.
  const bool hasEffect = module.keeps(Part::Memory::Steps) || module.keeps(Part::Memory::Indices);
  const std::string callee = hold(std::move(module), wish);
  return add({.kind = hasEffect ? Step::Kind::Effect : Step::Kind::Value,
              .text = fmt::format("{}({})", callee, fmt::join(arguments, ", ")),
              .wish = callee.substr(callee.find('.') + 1)});
}

void Function::overwrite(const Symbol& target, const Symbol& result, NodeId writer) {
  const std::string memory =
      sights_.try_emplace(target.tensor(), Sight{target.tensor()}).first->second.memory;
  writes_[memory].emplace_back(result.tensor(), writer);
  sights_[result.tensor()] = {memory, writes_[memory].size()};
}

Symbol Function::current(const Symbol& value, std::set<NodeId>& writers) {
  if (sights_.empty()) return value;
  return value.map([&](const std::string& tensor) {
    const auto found = sights_.find(tensor);
    if (found == sights_.end()) return tensor;
    const Sight sight = found->second;
    const auto& writes = writes_[sight.memory];
    if (sight.writes == writes.size()) return tensor;
    for (size_t i = sight.writes; i < writes.size(); ++i) writers.insert(writes[i].second);
    std::string now =
        add({.text = fmt::format("overwritten({}, {})", tensor, writes.back().first), .wish = "x"});
    sights_[now] = {sight.memory, writes.size()};
    return now;
  });
}

void Function::countUses() {
  for (size_t i = steps_.size(); i-- > 0;) {
    Step& step = steps_[i];
    for (size_t item = 1; item <= step.items; ++item) step.uses += steps_[i + item].uses;
    if (step.kind == Step::Kind::Argument) continue;
    if (step.uses == 0 && step.kind != Step::Kind::Effect) continue;
    // The body of a comprehension runs many times.
    const size_t loop = step.text.find(" for ");
    for (const Mark& mark : marksIn(step.text))
      steps_[mark.step].uses += loop != std::string::npos && mark.begin < loop ? 2 : 1;
  }
}

void Function::inlineOperands(Step& step) {
  const std::vector<Mark> marks = marksIn(step.text);
  const bool isBare = stepOf(step.text).has_value();
  for (auto mark = marks.rbegin(); mark != marks.rend(); ++mark) {
    Step& operand = steps_[mark->step];
    if (operand.kind != Step::Kind::Value || operand.uses != 1 || operand.isNamed) continue;
    const size_t length = mark->end - mark->begin;
    if (!isBare && step.text.size() - length + operand.text.size() > widestExpression) continue;
    const std::string_view text = step.text;
    const bool fits =
        gripOf(operand.text) >= gripNeeded(text.substr(0, mark->begin), text.substr(mark->end));
    step.text.replace(mark->begin, length, fits ? operand.text : "(" + operand.text + ")");
    operand.isInlined = true;
  }
}

std::vector<std::string> Function::nameVariables() const {
  std::vector<size_t> lastUse(steps_.size());
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (step.isInlined || (step.uses == 0 && step.kind != Step::Kind::Effect)) continue;
    for (const Mark& mark : marksIn(step.text)) lastUse[mark.step] = i;
  }
  Names scope(takenNames());
  scope.claim("x");
  std::vector<std::string> names(steps_.size(), "_");
  // `x` serves for one value after another.
  size_t xUntil = 0;
  size_t numbered = 0;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    const bool isArgument = step.kind == Step::Kind::Argument;
    if (step.isInlined || step.items > 0 || (step.uses == 0 && !isArgument)) continue;
    const bool isPassedOn = step.kind == Step::Kind::Value && step.uses == 1 && !step.isNamed;
    if ((step.wish == "x" || isPassedOn) && xUntil <= i) {
      names[i] = "x";
      xUntil = std::max(lastUse[i], isArgument ? i + 1 : 0);
    } else if (step.wish.ends_with('#')) {
      names[i] = scope.claim(fmt::format("{}{}", step.wish.substr(0, 4), ++numbered));
    } else {
      names[i] = scope.claim(step.wish.substr(step.wish.starts_with('*') ? 1 : 0));
    }
  }
  return names;
}

Part Function::finish(std::string type, const std::string& result, const std::string& annotation,
                      std::string_view more) && {
  // The last call with an effect can stand in the return statement as well.
  if (stepOf(result) == steps_.size() - 1 && steps_.back().kind == Step::Kind::Effect)
    steps_.back().kind = Step::Kind::Value;
  perform(result);
  countUses();
  for (Step& step : steps_) {
    if (step.uses > 0 || step.kind == Step::Kind::Effect) inlineOperands(step);
  }
  const std::vector<std::string> names = nameVariables();

  Part part(std::move(type), Part::Kind::Generated);
  part.members = std::move(members_);
  std::string signature = "def forward(self";
  part.forward.emplace_back();
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (step.kind == Step::Kind::Argument) {
      signature +=
          fmt::format(", {}{}: {}", step.wish.starts_with('*') ? "*" : "", names[i], step.text);
      continue;
    }
    if (step.isInlined || step.kind == Step::Kind::Item) continue;
    if (step.uses == 0 && step.kind != Step::Kind::Effect) continue;
    std::string text = step.text;
    const std::vector<Mark> marks = marksIn(text);
    for (auto mark = marks.rbegin(); mark != marks.rend(); ++mark)
      text.replace(mark->begin, mark->end - mark->begin, names[mark->step]);
    if (i + 1 == steps_.size()) {
      text.insert(0, "return ");
    } else if (step.items > 0) {
      text = fmt::format("{} = {}", fmt::join(std::span(names).subspan(i + 1, step.items), ", "),
                         text);
    } else if (step.uses > 0) {
      text = fmt::format("{} = {}", names[i], text);
    }
    part.forward.push_back(std::move(text));
  }
  part.forward[0] = fmt::format("{}{}) -> {}:", signature, more, annotation);
  return part;
}

}  // namespace wick::python
