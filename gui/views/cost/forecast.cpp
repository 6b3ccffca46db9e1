#include "gui/views/cost/forecast.h"

#include "engine/base/text.h"
#include "engine/run/picture.h"
#include "engine/run/run_model.h"
#include "engine/views/blocks.h"
#include "engine/views/in_training.h"
#include "gui/core/text.h"
#include "gui/views/common/descriptions.h"

namespace wick::gui {
namespace {

enum Column : uint8_t { Module, Inference, Training, Parameters, Flops, Forward, Backward, Output };

QString withShared(const QString& plain, const QString& shared) {
  return plain == shared ? plain : QObject::tr("%1 (%2 with buffers shared)").arg(plain, shared);
}

QString describeBudget(const Inventory& inventory, const Cost& cost, const std::string& typed,
                       const Progress& progress) {
  try {
    const uint64_t budget = parseBytes(typed);
    const LargestBatches batches = findLargestBatches(inventory, cost, budget, progress);
    return QObject::tr("In %1, the largest batch is %2 for training and %3 for inference.")
        .arg(bytesText(budget),
             withShared(countText(batches.training), countText(batches.sharedTraining)),
             withShared(countText(batches.inference), countText(batches.sharedInference)));
  } catch (const RequestError& error) {
    return sentence(error.what());
  }
}

}  // namespace

CostForecast::CostForecast(SnapshotPtr snapshot, const CostQuery& query, const Progress& progress)
    : file(std::move(snapshot)) {
  const Inventory& inventory = file->inventory;
  const ModuleIndex model = inventory.moduleAt(query.model);
  RunSettings settings = query.run.toOptions(progress).run;
  settings.module = inventory.pathOf(query.model);
  try {
    fitPicture(inventory, settings, progress);
    InputShape input = chooseInput(inventory, model, settings, InputSize::AsCached, progress,
                                   &file->checkpoint.original());
    if (const std::optional<Batching> batching = Batching::find(inventory, model, input.types)) {
      batch = query.batch.value_or(batching->batch());
      if (batch != batching->batch()) {
        settings.input.reset();
        input.types = batching->withBatch(*batch);
      }
    }
    cost = forecastCost(inventory, model, input, progress);
    if (query.isTimed) device = measureTimes(inventory, cost, settings, progress);
  } catch (const layers::LayerError& error) {
    throw RequestError("cannot run " + describeError(inventory, error));
  }
  if (!query.budget.empty()) budgetText = describeBudget(inventory, cost, query.budget, progress);
  inTraining = makeSnapshot(
      Checkpoint::ofGraph(graphInTraining(inventory, cost, progress), progress), progress);
}

std::vector<TableModel::Column> CostForecast::columns() {
  const auto number = [](const QString& title, const QString& tip) {
    return TableModel::Column{title, tip, TableModel::Content::Number};
  };
  return {
      {QObject::tr("Module"), QObject::tr("Its figures include those of the modules within it")},
      number(QObject::tr("Inference"), QObject::tr("What Torch7 holds after a forward pass")),
      number(QObject::tr("Training"), QObject::tr("What Torch7 holds after forward and backward")),
      number(QObject::tr("Parameters"), QObject::tr("Tied parameters count once")),
      number(QObject::tr("FLOPs"), QObject::tr("Of convolutions and matrix products, forward")),
      number(QObject::tr("Forward"), QObject::tr("Measured with Wick's engine, by Time")),
      number(QObject::tr("Backward"), QObject::tr("Measured with Wick's engine, by Time")),
      {QObject::tr("Output"), QObject::tr("Of its first call")}};
}

TableModel::Cell CostForecast::cell(size_t row, int column) const {
  const Inventory& inventory = file->inventory;
  const ModuleCost& entry = cost.modules[row];
  const Figures& total = entry.total;
  const auto figure = [](auto value, auto format) {
    return TableModel::Cell{value > 0 ? toQt(format(value)) : QString()};
  };
  switch (column) {
    case Module: {
      const uint32_t top = inventory.modules()[cost.model].depth;
      const uint32_t depth = std::max(inventory.modules()[entry.module].depth, top) - top;
      return {QString(qsizetype{2} * depth, ' ') + toQt(blockLabel(inventory, entry.module)),
              describeModule(inventory, entry.module)};
    }
    case Inference:
      return figure(total.inferenceBytes, formatBytes);
    case Training:
      return figure(total.trainingBytes, formatBytes);
    case Parameters:
      return figure(total.parameters, formatQuantity);
    case Flops:
      return figure(total.flops, formatQuantity);
    case Forward:
      return figure(total.forwardSeconds, formatSeconds);
    case Backward:
      return figure(total.backwardSeconds, formatSeconds);
    default:
      return {typeset(entry.output)};
  }
}

QString CostForecast::summary() const {
  constexpr qsizetype longestShape = 40;
  QString shape = typeset(formatTypes(cost.input.types));
  if (shape.size() > longestShape) shape = shape.left(longestShape) + "…";
  QStringList parts{
      QObject::tr("For %1, training takes %2, and inference %3 and %4 FLOPs.")
          .arg(shape,
               withShared(bytesText(cost.total.trainingBytes), bytesText(cost.sharedTrainingBytes)),
               withShared(bytesText(cost.total.inferenceBytes),
                          bytesText(cost.sharedInferenceBytes)),
               toQt(formatQuantity(cost.total.flops))),
      budgetText};
  if (cost.isOfOneStep) parts << QObject::tr("This is one time step.");
  if (cost.isEstimate) parts << QObject::tr("On a GPU the memory is an estimate.");
  if (!device.empty())
    parts << QObject::tr("On %1, forward takes %2 and backward %3.")
                 .arg(toQt(device), toQt(formatSeconds(cost.total.forwardSeconds)),
                      toQt(formatSeconds(cost.total.backwardSeconds)));
  return parts.join(' ').simplified();
}

}  // namespace wick::gui
