#include "gui/views/run/run_scene.h"

#include "engine/graph/elements.h"
#include "engine/run/picture.h"
#include "engine/views/blocks.h"
#include "gui/core/selection.h"
#include "gui/core/text.h"
#include "gui/views/common/descriptions.h"
#include "gui/views/tensor/summary_painter.h"

namespace wick::gui {
namespace {

QImage imageOf(const Bitmap& bitmap) {
  constexpr int longestSide = 2048;
  const QImage image(bitmap.bytes.data(), static_cast<int>(bitmap.width),
                     static_cast<int>(bitmap.height), bitmap.width * bitmap.channels,
                     bitmap.channels == 1 ? QImage::Format_Grayscale8 : QImage::Format_RGB888);
  return std::max(image.width(), image.height()) > longestSide
             ? image.scaled(longestSide, longestSide, Qt::KeepAspectRatio, Qt::SmoothTransformation)
             : image.convertToFormat(QImage::Format_RGB32);
}

QString firstNumbersOf(const Graph& graph, const Tensor& tensor) {
  constexpr int64_t most = 16;
  std::vector<double> values(std::min(tensor.count(), most));
  readElements(graph, tensor, 0, std::ssize(values), Scalar::Double, values.data());
  QStringList texts;
  for (const double value : values) texts << numberText(value);
  if (tensor.count() > most) texts << QObject::tr("and %L1 more").arg(tensor.count() - most);
  return texts.join(", ");
}

RunPanel panelOf(const QString& title, const Inventory& file, const ModelRun& run, Value value,
                 const Progress& progress, std::optional<Role> role = {}) {
  const Tensor* tensor = shownTensorIn(file, run, value);
  if (!tensor || tensor->isEmpty()) return {title, QObject::tr("no tensor")};
  Rendering rendering = render(file, run, value);
  QString detail = typeset(formatShape(tensor->size));
  if (!run.results.tensor(value.id())) {
    detail += tensor == firstTensorIn(run.results, value) ? QObject::tr(", first of a table")
                                                          : QObject::tr(", last of a table");
  }
  // A few numbers, such as the indices of words, make no picture.
  constexpr size_t leastPixels = 9;
  const bool hasImage =
      rendering.look != Look::Classes && rendering.bitmap.bytes.size() >= leastPixels;
  if (rendering.isStretched && run.picture) detail += QObject::tr(", stretched");
  return {title,
          detail,
          rendering.look,
          hasImage ? imageOf(rendering.bitmap) : QImage(),
          std::move(rendering.ranks),
          computeStatistics(run.results, *tensor, progress),
          role,
          hasImage || rendering.look == Look::Classes ? QString()
                                                      : firstNumbersOf(run.results, *tensor)};
}

/// With as much of the layer as can be had: its gradient too, its output alone, or nothing.
ModelRun runWithFocus(const Inventory& inventory, const RunSettings& settings,
                      const RunQuery& query, const Progress& progress, QString& shortfall) {
  for (const bool wantsGradient : {true, false}) {
    if (query.layer == noNode) break;
    try {
      return runModel(inventory, settings, progress, {query.mode, query.layer, wantsGradient});
    } catch (const RequestError& error) {
      shortfall = sentence(error.what());
    }
  }
  return runModel(inventory, settings, progress, {query.mode});
}

RunPanel originalOutput(const Inventory& original, RunSettings settings, const RunQuery& query,
                        const Progress& progress) {
  const QString title = QObject::tr("Output of the original");
  // Unwrapping makes an inner module the model, and that keeps its node.
  const bool isThere = moduleOf(original, {Item::Kind::Module, query.model}) != noModule;
  settings.module = isThere ? std::optional(original.pathOf(query.model)) : std::nullopt;
  try {
    const ModelRun run = runModel(original, std::move(settings), progress, {query.mode});
    RunPanel panel = panelOf(title, original, run, run.modelOutput, progress);
    if (query.mode == layers::Mode::AsSaved) panel.detail += ", " + toQt(describeMode(run));
    return panel;
  } catch (const RequestError& error) {
    return {title, sentence(error.what())};
  }
}

}  // namespace

QString RunPanel::figures() const {
  if (!statistics) return {};
  QStringList parts;
  if (statistics->finite() < statistics->count)
    parts << QObject::tr("%L1 not finite").arg(statistics->count - statistics->finite());
  if (statistics->finite() > 0) {
    parts << QObject::tr("%1 to %2").arg(numberText(statistics->min), numberText(statistics->max))
          << QObject::tr("mean %1 ± %2")
                 .arg(numberText(statistics->mean), numberText(statistics->deviation));
  }
  if (role && statistics->zeros > 0)
    parts << QObject::tr("%1 zero").arg(shareText(statistics->zeros, statistics->count));
  return parts.join(", ");
}

QString RunPanel::describe() const {
  QStringList lines{title + ": " + detail, figures()};
  if (!numbers.isEmpty()) lines << numbers;
  for (const RankedClass& ranked : ranks) {
    lines << QStringLiteral("%1 %2: %3")
                 .arg(QString::number(ranked.number), toQt(ranked.name),
                      look == Look::Labels ? QString::number(100 * ranked.value, 'f', 1) + '%'
                                           : numberText(ranked.value))
                 .replace(" :", ":");
  }
  return lines.join('\n').trimmed();
}

RunScene::RunScene(SnapshotPtr file, const SnapshotPtr& original, const RunQuery& query,
                   const Progress& progress)
    : file(std::move(file)) {
  const Inventory& inventory = this->file->inventory;
  RunSettings settings = query.run.toOptions(progress).run;
  settings.module = inventory.pathOf(query.model);
  settings.pictureOptions = query.picture;
  settings.gradOutput.reset();
  holdsMean = settings.picture && findHeldMean(inventory);

  QString shortfall;
  const ModelRun run = runWithFocus(inventory, settings, query, progress, shortfall);
  firstNan = run.firstNan;
  panels.push_back(panelOf(QObject::tr("Input"), inventory, run, run.inputData, progress));
  if (original != this->file) {
    if (!settings.picture && !settings.input) settings.shape = run.input.types;
    panels.push_back(originalOutput(original->inventory, settings, query, progress));
  }
  panels.push_back(
      panelOf(original == this->file ? QObject::tr("Output") : QObject::tr("Output after edits"),
              inventory, run, run.modelOutput, progress));
  if (!run.layerOutput.isNil()) {
    panels.push_back(panelOf(toQt(blockLabel(inventory, inventory.moduleAt(query.layer))),
                             inventory, run, run.layerOutput, progress, Role::Buffer));
  }
  if (!run.layerGradient.isNil()) {
    panels.push_back(panelOf(QObject::tr("Its gradient"), inventory, run, run.layerGradient,
                             progress, Role::Gradient));
  }
  QStringList sentences{
      QObject::tr("Ran on %1 %2%3.")
          .arg(toQt(run.device), toQt(describeMode(run)),
               query.run.input.file ? QString() : QObject::tr(", with random data")),
      shortfall};
  for (const std::string& note : run.notes) sentences << sentence(note);
  caption = sentences.join(' ').simplified();
}

}  // namespace wick::gui
