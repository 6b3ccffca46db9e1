#include "engine/views/in_training.h"

#include "engine/edits/edit.h"

namespace wick {

Graph graphInTraining(const Inventory& inventory, const Cost& cost, const Progress& progress) {
  const std::string path = inventory.pathOf(inventory.modules()[cost.model].node);
  const auto within = path.empty() ? std::nullopt : std::optional(path);
  Graph graph =
      applyEdits(inventory, {{EditKind::ClearState, within}, {EditKind::RestoreGradients, within}},
                 progress)
          .graph;
  for (const ModuleCost& module : cost.modules) {
    for (const BufferCost& buffer : module.buffers) {
      NodeId holder = inventory.modules()[module.module].node;
      std::string_view field = buffer.field;
      if (const size_t dot = field.find('.'); dot != field.npos) {
        holder = graph.field(holder, field.substr(0, dot)).id();
        field.remove_prefix(dot + 1);
      }
      if (graph.fieldsOf(holder) == noNode || buffer.training == 0) continue;
      // Both a module and its parent may have a rule for one field.
      const Tensor* earlier = graph.tensor(graph.field(holder, field).id());
      const int64_t count = buffer.training + (earlier ? earlier->count() : 0);
      graph.setField(holder, field, Value::node(graph.addTensor(buffer.type, {count})));
    }
  }
  return graph;
}

}  // namespace wick
