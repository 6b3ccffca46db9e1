#include "engine/views/diagram_plan.h"

namespace wick {

std::vector<BoxPlan> planBoxes(const Inventory& inventory, const Diagram& diagram,
                               const SharingPlan& plan) {
  std::vector<BoxPlan> plans(diagram.boxes.size());
  for (const StepPlan& step : plan.steps) {
    for (const PlannedBuffer& buffer : step.buffers) {
      const ModuleIndex module = inventory.moduleAt(buffer.module);
      const BoxIndex box = diagram.boxOf(inventory, module);
      if (box == noBox) continue;
      BoxPlan& boxPlan = plans[box];
      if (diagram.boxes[box].module == module) {
        (buffer.field == BufferField::Output ? boxPlan.output : boxPlan.gradInput) = buffer;
      }
      boxPlan.buffers += buffer.ownsMemory();
      boxPlan.shareable += buffer.ownsMemory() && buffer.isShareable();
    }
  }
  // Further uses of a module have its buffers, and so has the point where it joins its branches.
  for (BoxIndex box = 0; box < diagram.boxes.size(); ++box) {
    const DiagramBox::Kind kind = diagram.boxes[box].kind;
    if (kind == DiagramBox::Kind::Port || kind == DiagramBox::Kind::Omitted) continue;
    plans[box] = plans[diagram.firstBoxes.at(diagram.boxes[box].module)];
  }
  return plans;
}

}  // namespace wick
