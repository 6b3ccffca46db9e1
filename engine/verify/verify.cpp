#include "engine/verify/verify.h"

#include <fmt/format.h>

#include <map>

#include "engine/base/text.h"
#include "engine/graph/path.h"
#include "engine/run/picture.h"
#include "engine/verify/compare/walk.h"
#include "engine/verify/promises/stages.h"
#include "engine/verify/python/verify.h"
#include "engine/verify/runs/parts.h"

namespace wick {
namespace {

using RootPairs = std::vector<std::pair<ModuleIndex, ModuleIndex>>;

/// Models and criteria.
std::vector<ModuleIndex> topLevel(const Inventory& inventory) {
  std::vector<ModuleIndex> found;
  for (const Mention& mention : inventory.mentionsIn(noModule)) {
    if (!mention.isLink) found.push_back(mention.module);
  }
  return found;
}

std::string pathOfModule(const Inventory& inventory, ModuleIndex module) {
  return inventory.pathOf(inventory.modules()[module].node);
}

RootPairs pairChosen(const Comparison& c, const std::string& path) {
  const auto choose = [&](const Inventory& inventory) {
    try {
      return inventory.chooseModule(path);
    } catch (const RequestError&) {
      return noModule;
    }
  };
  ModuleIndex ours = choose(c.before);
  ModuleIndex theirs = choose(c.after);
  // One file may be the other's module, extracted.
  if (ours == noModule)
    ours = c.before.chooseModule(theirs == noModule ? std::optional(path) : std::nullopt);
  if (theirs == noModule)
    theirs =
        c.after.chooseModule(c.after.models().size() == 1 ? std::nullopt : std::optional(path));
  return {{ours, theirs}};
}

RootPairs pairByPath(Comparison& c) {
  const std::vector<ModuleIndex> ourModels = c.before.models();
  const std::vector<ModuleIndex> theirModels = c.after.models();
  const bool oneEach = ourModels.size() == 1 && theirModels.size() == 1;
  std::map<std::string, ModuleIndex> theirs;
  for (const ModuleIndex module : topLevel(c.after)) theirs[pathOfModule(c.after, module)] = module;
  RootPairs roots;
  for (const ModuleIndex module : topLevel(c.before)) {
    const bool isModel = !c.before.modules()[module].info->isCriterion;
    const auto other = theirs.extract(pathOfModule(c.before, module));
    if (oneEach && isModel) {
      roots.emplace_back(module, theirModels[0]);
    } else if (other) {
      roots.emplace_back(module, other.mapped());
    } else if (isModel) {
      c.differ(Difference::Kind::Structure, module,
               "the second file has no model here; pass --module to compare one alone");
    }
  }
  for (const auto& [path, module] : theirs) {
    if (oneEach || c.after.modules()[module].info->isCriterion) continue;
    c.result.differences.push_back(
        {Difference::Kind::Structure, noNode, path, "only the second file has a model here"});
  }
  return roots;
}

/// The outermost of the parallel containers that an edit has taken from around a model.
ModuleIndex withWrappers(const Comparison& c, ModuleIndex module) {
  ModuleIndex outer = module;
  for (ModuleIndex parent = c.before.modules()[module].parent; parent != noModule;
       parent = c.before.modules()[parent].parent) {
    if (!c.before.modules()[parent].info->is(Trait::ParallelWrapper)) break;
    outer = parent;
  }
  return outer;
}

/// Edits keep node ids, so whatever remains is paired with what it was.
RootPairs pairByOrigin(Comparison& c) {
  RootPairs roots;
  for (const ModuleIndex module : topLevel(c.after)) {
    const ModuleIndex original = c.before.moduleAt(c.originOf(c.after.modules()[module].node));
    if (original != noModule) {
      roots.emplace_back(withWrappers(c, original), module);
    } else {
      c.result.differences.push_back({Difference::Kind::Structure, noNode,
                                      pathOfModule(c.after, module),
                                      "the original has no such module"});
    }
  }
  return roots;
}

/// The module that the user's input is for, if there is an input.
ModuleIndex chooseFed(const Comparison& c, const RunSettings& settings, const RootPairs& roots) {
  if (!settings.input && !settings.shape) return noModule;
  std::vector<ModuleIndex> models;
  for (const auto& [before, after] : roots) {
    if (!c.before.modules()[before].info->isCriterion) models.push_back(before);
  }
  const bool named = settings.module && c.isEdit;
  return models.size() == 1 && !named ? models[0] : c.before.chooseModule(settings.module);
}

/// Where the runs part at a module whose class changed, one difference gives the cause and the
/// effect.
void joinCausesToEffects(Comparison& c) {
  std::vector<Difference>& differences = c.result.differences;
  std::map<NodeId, Difference*> effects;
  for (Difference& difference : differences) {
    if (difference.kind >= Difference::Kind::Output)
      effects.emplace(difference.module, &difference);
  }
  std::map<NodeId, std::string> causes;
  for (const ModulePair& pair : c.pairs) {
    const Module& was = c.before.modules()[pair.before];
    if (effects.contains(was.node) && was.info != c.after.modules()[pair.after].info)
      causes[was.node];
  }
  const auto isCause = [&](const Difference& difference) {
    return difference.kind <= Difference::Kind::Setting && causes.contains(difference.module);
  };
  for (const Difference& difference : differences) {
    if (isCause(difference)) causes[difference.module] += difference.message + "; ";
  }
  for (const auto& [module, text] : causes) effects[module]->message.insert(0, text);
  std::erase_if(differences, isCause);
}

bool hasLoosePicture(const VerifyOptions& options) {
  return options.run.picture && !options.run.input;
}

VerifyOptions withPictureFitted(const Inventory& inventory, VerifyOptions options,
                                const Progress& progress) {
  fitPicture(inventory, options.run, progress);
  return options;
}

void walk(Comparison& c, const RootPairs& roots, bool withRest) {
  Walk walker(c);
  for (const auto& [before, after] : roots) walker.addModels(before, after);
  if (withRest) walker.addRoots();
  walker.run();
}

Verification finish(Comparison& c, const RootPairs& roots, bool withRest) {
  const VerifyOptions& options = c.options;
  const ModuleIndex fed = chooseFed(c, options.run, roots);
  walk(c, roots, withRest);
  compareGradients(c);
  compareStoredValues(c);
  compareOverlaps(c);
  compareBreaches(c);
  if (options.runModels) {
    runModels(c, options.run, fed);
    joinCausesToEffects(c);
  } else {
    for (const auto& [before, after] : roots) {
      if (!c.before.modules()[before].info->isCriterion)
        c.skip(before, "only stored values were compared, as asked");
    }
  }
  for (const Explanation& explanation : c.result.explanations) {
    const std::string_view note = rowOf(explanation.rule).note;
    if (!note.empty())
      c.result.notes.push_back(fmt::format(fmt::runtime(note), displayPath(explanation.path)));
  }
  c.result.conclude();
  return std::move(c.result);
}

}  // namespace

void walkFiles(Comparison& c) {
  walk(c, pairByPath(c), true);
}

Verification verifyFiles(const Inventory& before, const Inventory& after,
                         const VerifyOptions& options, const Progress& progress) {
  if (before.graph().dialect() != after.graph().dialect())
    throw RequestError(
        "one file is Torch7's and the other is PyTorch's, so they cannot be compared");
  if (before.graph().isPython()) return verifyPythonFiles(before, after, options, progress);
  if (hasLoosePicture(options))
    return verifyFiles(before, after, withPictureFitted(before, options, progress), progress);
  Comparison comparison{before, after, progress, options};
  if (options.run.module)
    return finish(comparison, pairChosen(comparison, *options.run.module), false);
  return finish(comparison, pairByPath(comparison), true);
}

Verification verifyEdited(const Inventory& before, const Inventory& after,
                          const VerifyOptions& options, const Progress& progress,
                          const std::vector<NodeId>& origins) {
  if (before.graph().isPython())
    return verifyPythonEdit(before, after.graph(), after, options, progress);
  if (hasLoosePicture(options))
    return verifyEdited(before, after, withPictureFitted(before, options, progress), progress,
                        origins);
  if (!options.intents.empty()) return verifyInStages(before, after, options, progress, origins);
  Comparison comparison{before, after, progress, options, true, origins};
  return finish(comparison, pairByOrigin(comparison), true);
}

}  // namespace wick
