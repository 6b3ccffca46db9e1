#include "io/export/python/classes.h"

#include <fmt/ranges.h>

#include <utility>

#include "io/export/python/helpers.h"

namespace wick::python {
namespace {

using Kind = Part::Kind;
using Column = std::vector<std::string>;

/// An nn.Sequential that repeats gets a class if it has this many items.
constexpr size_t leastItemsOfClass = 3;
/// So many equal items in a row are written as a loop.
constexpr size_t leastRepeats = 3;

/// An argument of a class's constructor, with its value in each instance.
struct Parameter {
  Argument argument;
  Column values;
};

/// Parts that are alike but for their arguments.
struct Form {
  std::vector<const Part*> instances;
  /// How often its text would stand in the source.
  size_t mentions = 0;
  /// Empty unless it is a class.
  std::string name;
};

/// Gives the text for an argument of a layer.
using Resolver = std::function<std::string(const Argument&)>;

std::string typeOf(const Column& values) {
  std::set<std::string> types;
  for (const std::string& value : values) {
    if (value == "True" || value == "False") {
      types.insert("bool");
    } else if (value.find_first_not_of("-0123456789") == std::string::npos) {
      types.insert("int");
    } else if (value.find_first_not_of("-0123456789.e") == std::string::npos) {
      types.insert("float");
    } else {
      types.insert(value.starts_with('(') ? "tuple" : value.starts_with('"') ? "str" : "object");
    }
  }
  if (types.contains("float")) types.erase("int");
  return types.contains("object") ? "object" : fmt::to_string(fmt::join(types, " | "));
}

std::vector<std::string> withRepeatsFolded(const std::vector<std::string>& items) {
  std::vector<std::string> folded;
  for (auto first = items.begin(); first != items.end();) {
    const auto end =
        std::find_if(first, items.end(), [&](const auto& item) { return item != *first; });
    if (static_cast<size_t>(end - first) >= leastRepeats) {
      folded.push_back(fmt::format("*({} for _ in range({}))", *first, end - first));
    } else {
      folded.insert(folded.end(), first, end);
    }
    first = end;
  }
  return folded;
}

/// Names a count of channels or features by where it stands in the block.
std::string wishForSize(const Parameter& size, const std::vector<const Part*>& instances,
                        bool isFirst) {
  const auto equals = [&](int64_t Part::* field) {
    return std::ranges::equal(size.values, instances, {}, {},
                              [&](const Part* part) { return std::to_string(part->*field); });
  };
  const bool isInput = equals(&Part::inputSize) || (isFirst && instances[0]->inputSize == 0);
  const bool isOutput = equals(&Part::outputSize);
  const std::string& name = size.argument.name;
  const std::string unit = name.find("channels") != std::string::npos ? "channels" : "features";
  return isInput && isOutput ? unit : (isInput ? "in_" : isOutput ? "out_" : "mid_") + unit;
}

class Writer {
public:
  explicit Writer(const Part& model) {
    forms_[classify(model)].mentions = 1;
    for (size_t i = forms_.size(); i-- > 0;) decide(forms_[i], i + 1 == forms_.size());
    Names scope(takenNames());
    for (Form& form : forms_) {
      if (!form.name.empty() && &form != &forms_.back()) form.name = scope.claim(form.name);
    }
  }

  std::vector<std::string> write(const std::vector<std::string>& wiring) && {
    std::vector<std::string> classes;
    for (const Form& form : forms_) {
      if (form.name.empty()) continue;
      classes.push_back(writeClass(form, &form == &forms_.back() ? wiring : Column()));
    }
    return classes;
  }

private:
  /// Members get their forms before the part that holds them.
  size_t classify(const Part& part) {
    std::string key = fmt::format("{} {} {}", static_cast<int>(part.kind), part.type,
                                  fmt::join(part.forward, "\n"));
    for (const Argument& argument : part.arguments)
      key += fmt::format(" {}={}", argument.name, argument.fallback.value_or(""));
    for (const Part& member : part.members)
      key += fmt::format(" {}:{}", member.attribute, classify(member));
    const auto [found, isNew] = formOfKey_.try_emplace(std::move(key), forms_.size());
    if (isNew) forms_.emplace_back();
    forms_[found->second].instances.push_back(&part);
    return formOfPart_[&part] = found->second;
  }

  void decide(Form& form, bool isModel) {
    const Part& part = *form.instances[0];
    const bool isBlock = part.kind == Kind::Sequence && form.mentions > 1 &&
                         part.members.size() >= leastItemsOfClass &&
                         std::ranges::count(part.members, Kind::Library, &Part::kind) > 0;
    if (isModel || isBlock || part.kind == Kind::Generated) form.name = part.type;
    for (const Part& member : part.members)
      forms_[formOfPart_.at(&member)].mentions += form.name.empty() ? form.mentions : 1;
  }

  static void addArguments(std::vector<std::string>& items, const std::vector<Argument>& arguments,
                           const Resolver& resolve, bool namesAll) {
    for (const Argument& argument : arguments) {
      const std::string value = resolve(argument);
      if (value == argument.fallback) continue;
      const bool isNamed = argument.fallback || (namesAll && !argument.isSize);
      items.push_back(isNamed ? argument.name + "=" + value : value);
    }
  }

  std::vector<std::string> itemsOf(const Part& part, const Resolver& resolve) const {
    std::vector<std::string> items;
    items.reserve(part.members.size());
    for (const Part& member : part.members) items.push_back(expressionFor(member, resolve));
    return part.kind == Kind::Sequence ? withRepeatsFolded(items) : items;
  }

  std::string expressionFor(const Part& part, const Resolver& resolve) const {
    const std::string& name = forms_[formOfPart_.at(&part)].name;
    std::vector<std::string> items = name.empty() ? itemsOf(part, resolve) : Column();
    addArguments(items, name.empty() ? part.arguments : passed_.at(&part), resolve, !name.empty());
    const std::string inside = fmt::to_string(fmt::join(items, ", "));
    if (!name.empty()) return fmt::format("{}({})", name, inside);
    if (part.kind == Kind::Sequence) return fmt::format("nn.Sequential({})", inside);
    if (part.kind == Kind::Parameter) return fmt::format("nn.Parameter(torch.zeros({}))", inside);
    if (part.kind == Kind::Buffer) return fmt::format("torch.zeros({})", inside);
    return part.kind == Kind::Setting ? inside : fmt::format("{}({})", part.type, inside);
  }

  /// The arguments that differ between the instances. `sources` gets, for each argument in the
  /// class's body, the position of its parameter, or none if it is constant.
  std::vector<Parameter> parametersOf(const Form& form,
                                      std::vector<std::optional<size_t>>& sources) const {
    std::vector<Parameter> columns;
    for (const Part* instance : form.instances) {
      size_t next = 0;
      itemsOf(*instance, [&](const Argument& argument) {
        if (next == columns.size()) columns.push_back({argument});
        return columns[next++].values.emplace_back(argument.value);
      });
    }
    std::vector<Parameter> parameters;
    std::map<std::pair<bool, Column>, size_t> positions;
    for (Parameter& column : columns) {
      if (std::ranges::count(column.values, column.values[0]) == std::ssize(column.values)) {
        sources.emplace_back();
        continue;
      }
      const auto [found, isNew] =
          positions.try_emplace({column.argument.isSize, column.values}, parameters.size());
      if (isNew) parameters.push_back(column);
      // A padding follows from a dilation, and a window from a stride.
      if (column.argument.name == "dilation" || column.argument.name == "stride")
        parameters[found->second].argument = column.argument;
      sources.emplace_back(found->second);
    }
    Names scope(takenNames());
    bool isFirst = true;
    for (Parameter& parameter : parameters) {
      Argument& argument = parameter.argument;
      argument.name = scope.claim(
          argument.isSize ? wishForSize(parameter, form.instances, std::exchange(isFirst, false))
                          : argument.name);
    }
    return parameters;
  }

  std::string writeClass(const Form& form, const std::vector<std::string>& wiring) {
    std::vector<std::optional<size_t>> sources;
    const std::vector<Parameter> parameters = parametersOf(form, sources);
    std::vector<Parameter> ordered = parameters;
    std::ranges::stable_sort(ordered, {}, [](const Parameter& parameter) {
      const Argument& argument = parameter.argument;
      return argument.isSize     ? (argument.name.starts_with("out_") ? 1 : 0)
             : argument.fallback ? 3
                                 : 2;
    });
    std::string signature = "def __init__(self";
    for (const Parameter& parameter : ordered) {
      const Argument& argument = parameter.argument;
      signature += fmt::format(", {}: {}", argument.name, typeOf(parameter.values));
      if (argument.fallback) signature += " = " + *argument.fallback;
    }
    for (size_t i = 0; i < form.instances.size(); ++i) {
      std::vector<Argument>& passed = passed_[form.instances[i]];
      for (const Parameter& parameter : ordered)
        passed.emplace_back(parameter.argument).value = parameter.values[i];
    }

    const Part& part = *form.instances[0];
    size_t next = 0;
    const std::vector<std::string> items = itemsOf(part, [&](const Argument& argument) {
      const std::optional<size_t> source = sources[next++];
      return source ? parameters[*source].argument.name : argument.value;
    });
    const bool isSequence = part.kind == Kind::Sequence;
    std::string text =
        fmt::format("class {}(nn.{}):\n", form.name, isSequence ? "Sequential" : "Module");
    if (!items.empty() || !wiring.empty()) {
      text += layOut(4, signature + ") -> None:");
      text += layOut(
          8, fmt::format("super().__init__({})", fmt::join(isSequence ? items : Column(), ", ")));
      for (size_t i = 0; !isSequence && i < items.size(); ++i) {
        const Part& member = part.members[i];
        text += layOut(
            8, member.kind == Kind::Buffer
                   ? fmt::format("self.register_buffer(\"{}\", {})", member.attribute, items[i])
                   : fmt::format("self.{} = {}", member.attribute, items[i]));
      }
      for (const std::string& statement : wiring) text += layOut(8, statement);
      if (!isSequence) text += '\n';
    }
    for (size_t i = 0; i < part.forward.size(); ++i) {
      const std::string& line = part.forward[i];
      const size_t colon = line.starts_with("if ") ? line.find(": ") : std::string::npos;
      text += colon == std::string::npos
                  ? layOut(i == 0 ? 4 : 8, line)
                  : layOut(8, line.substr(0, colon + 1)) + layOut(12, line.substr(colon + 2));
    }
    return text;
  }

  std::vector<Form> forms_;
  std::map<std::string, size_t> formOfKey_;
  std::unordered_map<const Part*, size_t> formOfPart_;
  /// What each instance of a class hands to its constructor.
  std::unordered_map<const Part*, std::vector<Argument>> passed_;
};

}  // namespace

std::vector<std::string> writeClasses(const Part& model, const std::vector<std::string>& wiring) {
  return Writer(model).write(wiring);
}

}  // namespace wick::python
