#include "io/export/python/emitters/emitter.h"

#include <sstream>

namespace wick::python {

const Emitter* findEmitter(std::string_view id) {
  static const std::map<std::string, Emitter, std::less<>> all = [] {
    std::map<std::string, Emitter, std::less<>> table;
    for (const auto family :
         {activationEmitters, arithmeticEmitters, containerEmitters, convolutionEmitters,
          gradientEmitters, linearEmitters, noiseEmitters, normalizationEmitters, paddingEmitters,
          poolingEmitters, recurrentEmitters, sequenceEmitters, shapeEmitters, tableEmitters}) {
      for (const Emitter& emitter : family()) {
        std::istringstream classes{std::string(emitter.classes)};
        for (std::string name; classes >> name;) table.emplace(name, emitter);
      }
    }
    return table;
  }();
  const auto found = all.find(id);
  return found == all.end() ? nullptr : &found->second;
}

Emitter::Layer plain(const char* type) {
  return [type](Site&) { return Part(type); };
}

Emitter::Formula pattern(std::string_view text) {
  return [text](Site& site, const Symbol& input) {
    const Symbols pair = text.find("{b}") == std::string::npos ? Symbols() : site.items(input, 2);
    std::string expression;
    size_t done = 0;
    for (size_t at = text.find('{'); at != std::string::npos; at = text.find('{', done)) {
      expression += text.substr(done, at - done);
      done = text.find('}', at) + 1;
      const std::string field(text.substr(at + 1, done - at - 2));
      if (field.size() == 1 && field.find_first_of("xab") == 0) {
        expression += textOf(field == "x" ? input : pair[field[0] - 'a']);
        continue;
      }
      const size_t equals = field.find('=');
      std::optional<double> fallback;
      if (equals != std::string::npos) {
        std::istringstream number(field.substr(equals + 1));
        number.imbue(std::locale::classic());
        number >> fallback.emplace();
      }
      expression += Literal(site.number(field.substr(0, equals), fallback)).text;
    }
    return expression.append(text.substr(done));
  };
}

NodeId firstChildOf(Site& site) {
  return site.firstChild();
}

Part forBatches(const Site& site, Part layer, int rank) {
  if (!site.exampleHasRank(rank - 1)) return layer;
  return Part("Batched").holding("layer", std::move(layer)).given("rank", rank);
}

}  // namespace wick::python
