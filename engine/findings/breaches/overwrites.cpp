// Memory that Torch7 would write to while something has yet to read it.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/findings/breaches/breaches.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/model/footprints.h"
#include "engine/plan/sizes.h"

namespace wick {
namespace {

/// Only so many earlier readers or writers of one memory are held against a later writer.
constexpr size_t mostEarlier = 16;

/// An empty tensor will grow from its offset.
bool mayMeet(const Tensor& a, const Tensor& b) {
  const auto end = [](const Tensor& tensor) {
    return tensor.isEmpty() ? INT64_MAX : tensor.offset + tensor.span();
  };
  return a.offset < end(b) && b.offset < end(a);
}

/// What the backward pass of a call reads. A later run of a module is read as its class says.
Reads readsOf(const Inventory& inventory, const FlowCall& call) {
  const Module& module = inventory.modules()[call.module];
  const bool isLayer =
      routingOf(inventory.graph(), module.node, *module.info) < Routing::Sequential;
  return isLayer ? backwardReadsOf(inventory.graph(), module.node, *module.info) : Reads::Nothing;
}

bool readsInput(Reads reads) {
  return reads == Reads::Input || reads == Reads::Both;
}
bool readsOutput(Reads reads) {
  return reads == Reads::Output || reads == Reads::Both;
}

std::string nameOf(const Inventory& inventory, const FlowCall& call) {
  return displayPath(inventory.pathOf(inventory.modules()[call.module].node));
}

/// Buffers that lie in one storage, or that a module fills twice in a pass.
class SharedBuffers {
public:
  SharedBuffers(const Inventory& inventory, const Dataflow& flow, std::vector<Breach>& breaches)
      : inventory_(inventory),
        graph_(inventory.graph()),
        flow_(flow),
        breaches_(breaches),
        lastReads_(flow.values.size()) {}

  void check() {
    findLastReads();
    for (const FlowCall& call : flow_.calls) addWrites(call);
    for (auto& [memory, writes] : writes_) {
      std::ranges::stable_sort(writes, {}, &Write::time);
      checkStored(memory, writes);
      std::vector<const Write*> live;
      for (const Write& write : writes) {
        std::erase_if(live, [&](const Write* earlier) {
          return std::max(earlier->read.forward, earlier->read.backward) < write.time;
        });
        for (const Write* earlier : live) checkPair(*earlier, write);
        if (live.size() == mostEarlier) live.erase(live.begin());
        live.push_back(&write);
      }
    }
  }

private:
  struct LastRead {
    uint32_t forward = 0;
    uint32_t backward = 0;
  };

  struct Write {
    const FlowCall* call = nullptr;
    std::string_view field;
    const Tensor* tensor = nullptr;
    uint32_t time = 0;
    LastRead read;
  };

  void findLastReads() {
    const auto read = [&](FlowId value, LastRead time) {
      if (value == noFlow) return;
      lastReads_[value] = {std::max(lastReads_[value].forward, time.forward),
                           std::max(lastReads_[value].backward, time.backward)};
    };
    for (const FlowCall& call : flow_.calls) {
      if (call.children.empty()) {
        const Reads reads = readsOf(inventory_, call);
        read(call.input, {call.end, readsInput(reads) ? call.backwardEnd : 0});
        read(call.output.value, {0, readsOutput(reads) ? call.backwardEnd : 0});
        read(call.gradOutput, {0, call.backwardEnd});
      }
      for (const CallId id : call.children) {
        const FlowCall& child = flow_.calls[id];
        if (call.output.own != noFlow) read(child.output.value, {call.end});
        // A container adds up each child's gradInput as soon as the child has returned.
        if (call.gradInput.own != noFlow) read(child.gradInput.value, {0, child.backwardEnd});
      }
    }
    for (const auto& [gradient, time] : flow_.summed) read(gradient, {0, time});
    const FlowCall& model = flow_.calls.front();
    read(model.output.value, {model.end});
    read(model.gradInput.value, {0, model.backwardEnd});
    for (size_t value = flow_.values.size(); value-- > 0;) {
      for (const FlowId part : flow_.values[value].parts) read(part, lastReads_[value]);
    }
  }

  void addWrites(const FlowCall& call) {
    const Module& module = inventory_.modules()[call.module];
    const Routing routing = routingOf(graph_, module.node, *module.info);
    if (routing == Routing::Opaque || routing == Routing::CopiesChild) return;
    const auto add = [&](std::string_view field, uint32_t time, LastRead read) {
      for (const NodeId id : tensorsIn(graph_, module.node, field)) {
        const Tensor& tensor = *graph_.tensor(id);
        writes_[tensor.storage == noNode ? id : tensor.storage].push_back(
            {&call, field, &tensor, time, read});
      }
    };
    // A later run is opaque in the flow, and has an `own` whether or not its class writes one.
    const bool isLaterRun = call.routing != routing;
    if (isLaterRun && routing != Routing::Computes) return;
    if (call.output.own != noFlow)
      add("output", routing == Routing::Concat ? call.end : call.begin,
          lastReads_[call.output.own]);
    if (call.gradInput.own != noFlow && !module.info->gradInputViewsGradOutput) {
      add("gradInput",
          call.children.empty() ? call.backwardBegin : flow_.calls[call.children[0]].backwardEnd,
          lastReads_[call.gradInput.own]);
    }
    if (!call.children.empty()) return;
    const std::vector<std::string_view> memos = memosOf(graph_, module);
    for (const std::string_view field : memos) add(field, call.begin, {call.end, call.backwardEnd});
    const std::string_view scratch = module.info->scratch;
    if (!scratch.empty() && std::ranges::count(memos, scratch) == 0)
      add(scratch, call.begin, {call.end});
  }

  void checkPair(const Write& earlier, const Write& later) {
    if (!mayMeet(*earlier.tensor, *later.tensor)) return;
    if (earlier.call == later.call && earlier.field == later.field) return;
    const ClassInfo& writer = *inventory_.modules()[later.call->module].info;
    // An element-wise module may write over the very tensor that it reads.
    const bool inStep = writer.is(Trait::MayOverwriteInput) && earlier.field == later.field;
    const bool forward =
        earlier.read.forward >= later.time && !(inStep && earlier.read.forward == later.call->end);
    const bool backward =
        earlier.read.backward >= later.time &&
        !(inStep && later.field == "gradInput" && earlier.read.backward == later.call->backwardEnd);
    if (!forward && !backward) return;
    const bool isRunAgain =
        earlier.call->module == later.call->module && earlier.field == later.field;
    const std::string victim =
        isRunAgain ? "that of its own earlier run"
                   : fmt::format("the {} of {}", earlier.field, nameOf(inventory_, *earlier.call));
    breaches_.push_back({isRunAgain ? Breach::Kind::Overwritten : Breach::Kind::SharedBuffer,
                         later.call->module, later.field,
                         fmt::format("writes its {} over {}, which the {} pass has yet to read",
                                     later.field, victim, forward ? "forward" : "backward"),
                         !forward});
  }

  /// A buffer must not lie in a parameter, a gradient or state.
  void checkStored(NodeId storage, const std::vector<Write>& writes) {
    size_t checked = 0;
    for (const ViewIndex index : inventory_.viewsOf(storage)) {
      const View& view = inventory_.views()[index];
      if (view.role > Role::Gradient || !graph_.tensor(view.node) ||
          graph_.tensor(view.node)->isEmpty())
        continue;
      if (++checked * writes.size() > 1'000'000) return;
      for (const Write& write : writes) {
        const bool isOwnField =
            view.module == write.call->module && keyOf(graph_, view.slot).text() == write.field;
        if (isOwnField || !mayMeet(*write.tensor, *graph_.tensor(view.node))) continue;
        breaches_.push_back(
            {Breach::Kind::SharedBuffer, write.call->module, write.field,
             fmt::format("writes its {} over {}", write.field, inventory_.pathOf(view.slot)),
             write.field == "gradInput" || view.role == Role::Gradient});
      }
    }
  }

  const Inventory& inventory_;
  const Graph& graph_;
  const Dataflow& flow_;
  std::vector<Breach>& breaches_;
  std::vector<LastRead> lastReads_;
  /// By storage, or by the tensor itself where it has none yet.
  std::map<NodeId, std::vector<Write>> writes_;
};

/// Modules that work in place on what an earlier module's backward pass reads.
void checkInPlace(const Inventory& inventory, const Dataflow& flow, std::vector<Breach>& breaches) {
  std::vector<FlowId> memoryOf(flow.values.size());
  for (FlowId id = 0; id < flow.values.size(); ++id) {
    const FlowValue& value = flow.values[id];
    memoryOf[id] =
        value.kind == FlowValue::Kind::Tensor && value.parts.size() == 1 && !value.isStrided
            ? memoryOf[value.parts[0]]
            : id;
  }
  struct Reader {
    const FlowCall* call;
    /// The memory holds its result, and not only its input.
    bool wrote;
  };
  std::map<FlowId, std::vector<Reader>> readers;
  for (const FlowCall& call : flow.calls) {
    const ClassInfo& info = *inventory.modules()[call.module].info;
    if (call.routing == Routing::InPlace && !info.is(Trait::RestoresInput)) {
      for (const Reader& reader : readers[memoryOf[call.output.value]]) {
        const ClassInfo& other = *inventory.modules()[reader.call->module].info;
        // Either way, every element that was changed in a way that matters has a gradient of zero.
        if (reader.wrote &&
            (info.is(Trait::Rectifies) || (other.is(Trait::Rectifies) && info.is(Trait::Dropout))))
          continue;
        breaches.push_back(
            {Breach::Kind::Overwritten, call.module, "inplace",
             fmt::format("works in place on the {} of {}, which its backward pass reads",
                         reader.wrote ? "output" : "input", nameOf(inventory, *reader.call)),
             true});
      }
    }
    const auto add = [&](FlowId value, bool wrote) {
      std::vector<Reader>& list = readers[memoryOf[value]];
      if (list.size() < mostEarlier) list.push_back({&call, wrote});
    };
    const Reads reads = call.children.empty() ? readsOf(inventory, call) : Reads::Nothing;
    if (readsOutput(reads) || (readsInput(reads) && call.routing == Routing::InPlace))
      add(call.output.value, true);
    if (!readsInput(reads) || call.routing == Routing::InPlace) continue;
    const FlowValue& input = flow.values[call.input];
    if (input.kind != FlowValue::Kind::Table) add(call.input, false);
    for (size_t i = 0;
         input.kind == FlowValue::Kind::Table && i < std::min(input.parts.size(), mostEarlier); ++i)
      add(input.parts[i], false);
  }
}

}  // namespace

void checkOverwrites(const Inventory& inventory, const Dataflow& flow,
                     std::vector<Breach>& breaches) {
  SharedBuffers(inventory, flow, breaches).check();
  checkInPlace(inventory, flow, breaches);
}

void checkGradientMemory(const Inventory& inventory, std::vector<Breach>& breaches) {
  FootprintFinder finder(inventory);
  for (const NodeId storage : inventory.storages()) {
    std::vector<ViewIndex> kept;
    std::vector<ViewIndex> gradients;
    for (const ViewIndex index : inventory.viewsOf(storage)) {
      const Role role = inventory.views()[index].role;
      if (role <= Role::Gradient) (role == Role::Gradient ? gradients : kept).push_back(index);
    }
    if (kept.empty() || gradients.empty()) continue;
    std::vector<Range> all;
    for (const Ranges& ranges : finder.find(kept).ranges)
      all.insert(all.end(), ranges.begin(), ranges.end());
    const Ranges taken = merged(std::move(all));
    const Footprints footprints = finder.find(gradients);
    for (size_t i = 0; i < gradients.size(); ++i) {
      if (intersection(taken, footprints.ranges[footprints.ofView[i]]).empty()) continue;
      const View& view = inventory.views()[gradients[i]];
      breaches.push_back({Breach::Kind::Overwritten, view.module,
                          keyOf(inventory.graph(), view.slot).text(),
                          fmt::format("keeps its {} in the memory of a parameter or of state, "
                                      "which a backward pass would overwrite",
                                      inventory.pathWithin(view.module, view.slot)),
                          true});
    }
  }
}

std::vector<bool> findSafeInPlace(const Inventory& inventory) {
  std::vector<bool> safe(inventory.modules().size());
  forEachFlow(inventory, [&](const Dataflow& flow) {
    // By value: how many modules and other values take it, and whether its maker is done with it.
    std::vector<int> uses(flow.values.size());
    std::vector<bool> isSpent(flow.values.size());
    for (const FlowValue& value : flow.values) {
      for (const FlowId part : value.parts) ++uses[part];
    }
    ++uses[flow.calls.front().output.value];
    for (const FlowCall& call : flow.calls) {
      if (call.children.empty()) {
        ++uses[call.input];
        ++uses[call.gradOutput];
      }
      if (call.output.own != noFlow && call.routing != Routing::Opaque)
        isSpent[call.output.own] = !readsOutput(readsOf(inventory, call));
    }
    std::vector<FlowId> sources(flow.values.size());
    for (FlowId id = 0; id < sources.size(); ++id) {
      const std::vector<FlowId>& parts = flow.values[id].parts;
      sources[id] = uses[id] != 1 || parts.size() > 1 ? noFlow
                    : parts.empty()                   ? id
                                                      : sources[parts[0]];
    }
    for (const FlowCall& call : flow.calls) {
      const FlowId source = sources[call.input];
      safe[call.module] = call.routing == Routing::Computes && !call.repeated &&
                          inventory.modules()[call.module].info->is(Trait::SameInPlace) &&
                          source != noFlow && isSpent[source] && sources[call.gradOutput] != noFlow;
    }
  });
  return safe;
}

}  // namespace wick
