#include "engine/verify/python/verify.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/graph/numpy.h"
#include "engine/graph/path.h"
#include "engine/model/python/loading.h"
#include "engine/verify/python/steps.h"

namespace wick {
namespace {

using Kind = Difference::Kind;

Verification finish(Comparison& c) {
  python::compareTensors(c);
  std::erase_if(c.matches, [&](const TensorMatch& match) {
    return viewOf(c.before.graph(), c.before.views()[match.before[0]].node).isEmpty();
  });
  compareOverlaps(c);
  c.result.isOnlyStored = true;
  return std::move(c.result);
}

Verification withVerdict(Verification result) {
  result.conclude();
  return result;
}

/// The slot at `path`, or the root if that is a model which was extracted from there.
Slot chooseSlot(const Inventory& inventory, const std::string& path, bool mayBeExtracted) {
  try {
    return resolvePath(inventory.graph(), path);
  } catch (const RequestError&) {
    if (!mayBeExtracted || inventory.moduleAt(inventory.graph().roots[0].id()) == noModule) throw;
    return {};
  }
}

/// Where the second file is one model and the first is a checkpoint around it, pairs the two and
/// names the rest.
Slot findExtracted(Comparison& c) {
  const Graph& graph = c.before.graph();
  const NodeId root = graph.roots[0].id();
  if (c.options.strict || c.before.moduleAt(root) != noModule || c.before.models().empty() ||
      c.after.moduleAt(c.after.graph().roots[0].id()) == noModule) {
    return {};
  }
  const Slot model = c.before.placeOf(c.before.modules()[c.before.chooseModule({})].node);
  for (Slot kept = model; kept.holder != noNode; kept = c.before.placeOf(kept.holder)) {
    for (uint32_t index = 1; graph.table(kept.holder) && index < slotCount(graph, kept.holder);
         index += 2) {
      if (index == kept.index) continue;
      c.explain(Rule::Dropped, Slot{kept.holder, index});
      c.result.dropped.push_back(c.before.pathOf(Slot{kept.holder, index}));
    }
  }
  return model;
}

/// The edited graph with the tensors and storages of the original, which every edit keeps in their
/// nodes. A file that is right differs from it only by what the edits do to those.
Graph withOriginalTensors(const Graph& original, Graph edited) {
  for (const NodeId id : reachable(edited)) {
    const Tensor* tensor = original.tensor(id);
    if (const auto array = edited.tensor(id) ? readNumpy(original, id) : std::nullopt) {
      const Tensor made = tensorOfArray(edited, *array);
      edited.replace(id, made);
    }
    if (tensor) edited.replace(id, *tensor);
    const NodeId storage = tensor ? tensor->storage : id;
    if (original.storage(storage)) edited.replace(storage, original.copyOf(storage));
  }
  return edited;
}

/// Checks the CRCs on a thread of its own.
class DamageSearch {
public:
  explicit DamageSearch(const Inventory& inventory)
      : found_(std::async(std::launch::async, [this, &inventory] {
          return findDamage(inventory, {nullptr, [this] { return isAbandoned_.load(); }});
        })) {}
  DamageSearch(const DamageSearch&) = delete;
  DamageSearch& operator=(const DamageSearch&) = delete;
  ~DamageSearch() { isAbandoned_ = true; }

  std::vector<const PythonFile::Checksum*> take() { return found_.get(); }

private:
  std::atomic<bool> isAbandoned_ = false;
  std::future<std::vector<const PythonFile::Checksum*>> found_;
};

}  // namespace

void python::compareFiles(Comparison& c) {
  const PythonFile& ours = *c.before.graph().python;
  const PythonFile& theirs = *c.after.graph().python;
  for (const std::string& name : theirs.hiddenCalls) {
    if (std::ranges::count(ours.hiddenCalls, name) == 0) {
      c.differ(Kind::Structure, noModule,
               fmt::format("only the second file calls {} when it is loaded", name));
    } else if (!c.isEdit) {
      c.skip(
          noModule,
          fmt::format(
              "both files call {} without keeping the result, so its arguments were not compared",
              name));
    }
  }
  for (const auto& [name, content] : ours.attachments) {
    const auto other = theirs.attachments.find(name);
    if (other == theirs.attachments.end() || !content.hasSameBytesAs(other->second, c.progress))
      c.differ(Kind::Structure, noModule,
               fmt::format("the record {} is {}", name,
                           other == theirs.attachments.end() ? "gone" : "another"));
  }
  for (const auto& [name, content] : theirs.attachments) {
    if (!ours.attachments.contains(name))
      c.differ(Kind::Structure, noModule,
               fmt::format("only the second file has the record {}", name));
  }
  for (const auto& [name, source] : ours.classSources) {
    const auto other = theirs.classSources.find(name);
    if (other != theirs.classSources.end() && other->second.second != source.second)
      c.differ(Kind::Structure, noModule,
               fmt::format("the saved source of {} is another", name.substr(name.find('\n') + 1)));
  }
}

Verification verifyPythonFiles(const Inventory& before, const Inventory& after,
                               const VerifyOptions& options, const Progress& progress) {
  if (options.run.input || options.run.shape || options.run.picture)
    refusePython(before.graph(), "run on an input");
  refuseIncomplete(before.graph());
  refuseIncomplete(after.graph());
  Comparison c{before, after, progress, options};
  if (const std::optional<std::string>& path = options.run.module) {
    const Slot theirs = chooseSlot(after, *path, true);
    python::walkValues(c, chooseSlot(before, *path, theirs.holder != noNode), theirs, false);
  } else {
    const Slot ours = findExtracted(c);
    python::walkValues(c, ours, {}, ours.holder == noNode && !before.models().empty());
    if (!before.models().empty() && after.models().empty() && c.result.differences.empty())
      c.differ(Kind::Structure, noModule, "the second file holds no model");
    python::compareFiles(c);
  }
  return withVerdict(finish(c));
}

Verification verifyPythonEdit(const Inventory& before, const Graph& edited,
                              const Inventory& written, const VerifyOptions& options,
                              const Progress& progress) {
  if (options.run.input || options.run.shape || options.run.picture)
    refusePython(before.graph(), "run on an input");
  Comparison audit{before, written, progress, options, true};
  python::auditEdits(audit, edited);

  const Inventory reference(withOriginalTensors(before.graph(), edited), progress);
  DamageSearch search(reference);
  Comparison c{reference, written, progress, options, true};
  c.result = std::move(audit.result);
  python::walkValues(c, {}, {}, false);
  python::compareFiles(c);
  Verification result = finish(c);
  const auto damaged = search.take();
  // An exact copy keeps the wrong CRC, and so the evidence.
  if (!damaged.empty() && findDamage(written, progress).empty()) {
    for (const PythonFile::Checksum* record : damaged) {
      const std::span<const ViewIndex> views = reference.viewsOf(record->storage);
      result.differences.push_back(
          {Kind::Data, noNode,
           views.empty() ? "" : reference.pathOf(reference.views()[views[0]].slot),
           printable(record->name) +
               " fails its CRC in the original, and the new file would hide that"});
    }
  }
  return withVerdict(std::move(result));
}

}  // namespace wick
