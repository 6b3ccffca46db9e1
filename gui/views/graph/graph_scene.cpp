#include "gui/views/graph/graph_scene.h"

#include <QObject>

#include "gui/core/text.h"
#include "gui/views/common/descriptions.h"

namespace wick::gui {
namespace {

constexpr double widestText = 230;

std::vector<PlanTag> tagsFor(const DiagramBox& box, const BoxPlan& plan) {
  if (box.kind == DiagramBox::Kind::Frame || plan.buffers == 0) return {};
  if (box.kind == DiagramBox::Kind::Folded) {
    return {
        {QObject::tr("%1 of %2 shareable").arg(countText(plan.shareable), countText(plan.buffers)),
         plan.shareable > 0}};
  }
  std::vector<PlanTag> tags;
  for (const auto* buffer : {&plan.output, &plan.gradInput}) {
    if (!*buffer || (*buffer)->sharing == Sharing::Unused) continue;
    const bool shareable = (*buffer)->isShareable();
    tags.push_back({(shareable ? "✓ " : "✕ ") + toQt(nameOf((*buffer)->field)), shareable});
  }
  return tags;
}

QSizeF measure(const DiagramBox& box, const BoxText& text, const Ink& ink, double titleHeight) {
  const auto width = [](const QFont& font, const QString& line) {
    return std::min(textWidth(font, line), widestText);
  };
  if (box.kind == DiagramBox::Kind::Frame) {
    return {width(ink.small, text.title) + foldSignWidth, titleHeight};
  }
  double tags = -4;
  for (const PlanTag& tag : text.tags) tags += tagWidth(tag.text, ink) + 4;
  const double sign = box.kind == DiagramBox::Kind::Folded ? foldSignWidth : 0;
  const double widest = std::max({width(ink.font, text.title) + sign, width(ink.small, text.detail),
                                  width(ink.small, text.shape), tags, 36.0});
  const int lines = int{!text.detail.isEmpty()} + int{!text.shape.isEmpty()};
  const double body = lines * ink.smallHeight + (text.tags.empty() ? 0 : ink.smallHeight + 6);
  return {widest + 2 * boxPadding, titleHeight + (body > 0 ? body + 6 : 0)};
}

}  // namespace

BoxIndex GraphScene::boxAt(QPointF position) const {
  for (BoxIndex box = layout.boxes.size(); box-- > 0;) {
    if (layout.boxes[box].contains(position)) return box;
  }
  return noBox;
}

QRectF GraphScene::titleRect(BoxIndex box) const {
  return {layout.boxes[box].topLeft(), QSizeF(layout.boxes[box].width(), titleHeight)};
}

QRectF GraphScene::foldRect(BoxIndex box) const {
  const DiagramBox::Kind kind = diagram.boxes[box].kind;
  if (kind != DiagramBox::Kind::Frame && kind != DiagramBox::Kind::Folded) return {};
  return {layout.boxes[box].topLeft(), QSizeF(boxPadding + foldSignWidth, titleHeight)};
}

QStringList GraphScene::verdicts(BoxIndex box) const {
  if (box == noBox || plans.empty()) return {};
  QStringList lines;
  for (const auto* verdict : {&plans[box].output, &plans[box].gradInput}) {
    if (!*verdict || (*verdict)->sharing == Sharing::Unused) continue;
    const PlannedBuffer& buffer = **verdict;
    QString line = toQt(nameOf(buffer.field));
    if (buffer.bytes > 0) line += " (" + bytesText(buffer.bytes) + ')';
    lines << (buffer.isShareable()
                  ? QObject::tr("%1 may be shared.").arg(line)
                  : QObject::tr("%1 stays private: %2.").arg(line, toQt(buffer.reason)));
  }
  return lines;
}

QString GraphScene::describe(BoxIndex box) const {
  if (box == noBox) return {};
  const DiagramBox& entry = diagram.boxes[box];
  if (entry.kind == DiagramBox::Kind::Port || entry.kind == DiagramBox::Kind::Omitted) {
    return (texts[box].title + ' ' + texts[box].shape).trimmed();
  }
  const Inventory& inventory = snapshot->inventory;
  QStringList lines{describeModule(inventory, entry.module)};
  if (!entry.shape.empty()) lines << QObject::tr("Output: %1").arg(texts[box].shape);
  const RoleBytes& bytes = snapshot->accounting.ofModule(entry.module);
  if (bytes.total() > 0) lines << QObject::tr("Owns %1").arg(bytesText(bytes.total()));
  constexpr int mostTies = 4;
  int ties = 0;
  for (const DiagramTie& tie : diagram.ties) {
    if ((tie.first != box && tie.second != box) || ++ties > mostTies) continue;
    const ModuleIndex other = diagram.boxes[tie.first == box ? tie.second : tie.first].module;
    lines << QObject::tr("Tied to %1: %2")
                 .arg(toQt(inventory.pathOf(inventory.modules()[other].node)), toQt(tie.fields));
  }
  return (lines + verdicts(box)).join('\n');
}

GraphScene makeGraphScene(SnapshotPtr snapshot, const GraphQuery& query, const Ink& ink,
                          const Progress& progress) {
  static const CallShapes noShapes;
  GraphScene scene{
      .snapshot = std::move(snapshot), .model = query.model, .titleHeight = ink.lineHeight + 7};
  const Inventory& inventory = scene.snapshot->inventory;
  scene.diagram = describeDiagram(inventory, query.model, query.options,
                                  query.shapes != nullptr ? *query.shapes : noShapes, progress);
  if (query.plan != nullptr) scene.plans = planBoxes(inventory, scene.diagram, *query.plan);

  std::vector<QSizeF> sizes;
  for (size_t i = 0; i < scene.diagram.boxes.size(); ++i) {
    const DiagramBox& box = scene.diagram.boxes[i];
    BoxText text{toQt(box.title), typeset(box.detail), typeset(box.shape)};
    if (!scene.plans.empty()) text.tags = tagsFor(box, scene.plans[i]);
    sizes.push_back(measure(box, text, ink, scene.titleHeight));
    scene.texts.push_back(std::move(text));
  }
  scene.layout = layOutDiagram(scene.diagram, sizes, progress);
  return scene;
}

}  // namespace wick::gui
