#include "gui/views/graph/layered_layout.h"

#include <fmt/format.h>
#include <gvc.h>

#include <QTransform>
#include <map>
#include <mutex>

namespace wick::gui {
namespace {

constexpr double pointsPerInch = 72;
/// Around the whole, with room for the ties that bow outwards.
constexpr double margin = 16;
constexpr double arrowLength = 6;

/// Writes the diagram in Graphviz's language. Box i is the node `i` or the subgraph `cluster_i`.
class DotWriter {
public:
  DotWriter(const Diagram& diagram, const std::vector<QSizeF>& sizes)
      : diagram_(diagram), sizes_(sizes), contents_(diagram.boxes.size()) {
    for (BoxIndex box = 0; box < diagram.boxes.size(); ++box) {
      const BoxIndex frame = diagram.boxes[box].frame;
      (frame == noBox ? outermost_ : contents_[frame]).push_back(box);
    }
  }

  std::string write() {
    // The limits bound the iterations, which otherwise run for minutes on a tangled graph.
    text_ =
        "digraph { graph [nodesep=0.25 ranksep=0.32 nslimit=4 nslimit1=4 mclimit=0.5]\n"
        "node [shape=box fixedsize=true label=\"\"] edge [arrowsize=0.6]\n";
    for (const BoxIndex box : outermost_) writeBox(box);
    for (size_t i = 0; i < diagram_.edges.size(); ++i) {
      const DiagramEdge& edge = diagram_.edges[i];
      if (edge.kind == DiagramEdge::Kind::Feedback) continue;
      text_ += fmt::format("{} -> {} [key={}]\n", edge.from, edge.to, i);
    }
    return text_ + "}";
  }

private:
  void writeBox(BoxIndex box) {
    const QSizeF size = sizes_[box];
    if (diagram_.boxes[box].kind != DiagramBox::Kind::Frame) {
      text_ += fmt::format("{} [width={:.4f} height={:.4f}]\n", box, size.width() / pointsPerInch,
                           size.height() / pointsPerInch);
      return;
    }
    // An empty table keeps room for the title without Graphviz measuring any text.
    text_ += fmt::format(
        "subgraph cluster_{} {{ margin=9 label=<<TABLE BORDER=\"0\" CELLSPACING=\"0\" "
        "CELLPADDING=\"0\"><TR><TD WIDTH=\"{}\" HEIGHT=\"{}\"></TD></TR></TABLE>>\n",
        box, qRound(size.width()), std::max(qRound(size.height()) - 12, 1));
    for (const BoxIndex inner : contents_[box]) writeBox(inner);
    text_ += "}\n";
  }

  const Diagram& diagram_;
  const std::vector<QSizeF>& sizes_;
  std::vector<std::vector<BoxIndex>> contents_;
  std::vector<BoxIndex> outermost_;
  std::string text_;
};

/// A graph that dot has laid out. Graphviz keeps global state, so only one lives at a time.
class DotGraph {
public:
  DotGraph(const std::string& text, const Progress& progress) : turn_(mutex()) {
    progress.throwIfCancelled();
    agseterr(AGMAX);
    graph_.reset(agmemread(text.c_str()));
    if (!graph_ || gvLayout(context(), graph_.get(), "dot") != 0) {
      throw Error("Graphviz could not lay out this graph; its dot plugin may be missing");
    }
  }
  ~DotGraph() { gvFreeLayout(context(), graph_.get()); }

  QSizeF size() const { return toRect(GD_bb(graph_.get())).size(); }

  std::vector<QRectF> boxes(const Diagram& diagram, const std::vector<QSizeF>& sizes) const {
    std::vector<QRectF> rects(diagram.boxes.size());
    std::vector<Agraph_t*> clusters(diagram.boxes.size());
    for (BoxIndex box = 0; box < diagram.boxes.size(); ++box) {
      if (const BoxIndex frame = diagram.boxes[box].frame;
          diagram.boxes[box].kind == DiagramBox::Kind::Frame) {
        std::string name = fmt::format("cluster_{}", box);
        clusters[box] = agsubg(frame == noBox ? graph_.get() : clusters[frame], name.data(), 0);
        rects[box] = toRect(GD_bb(clusters[box]));
      } else {
        rects[box].setSize(sizes[box]);
        rects[box].moveCenter(toPoint(ND_coord(node(box))));
      }
    }
    return rects;
  }

  /// Empty if dot found no way.
  Route route(const DiagramEdge& flowEdge, size_t index) const {
    std::string key = std::to_string(index);
    Agedge_t* edge = agedge(graph_.get(), node(flowEdge.from), node(flowEdge.to), key.data(), 0);
    if (edge == nullptr || ED_spl(edge) == nullptr || ED_spl(edge)->size == 0) return {};
    const bezier& curve = ED_spl(edge)->list[0];
    Route route{.tip = toPoint(curve.ep)};
    for (const pointf point : std::span(curve.list, curve.size)) route.curve << toPoint(point);
    return curve.eflag != 0 ? route : Route();
  }

private:
  static std::mutex& mutex() {
    static std::mutex mutex;
    return mutex;
  }
  static GVC_t* context() {
    static GVC_t* const context = gvContext();
    return context;
  }

  Agnode_t* node(BoxIndex box) const {
    std::string name = std::to_string(box);
    return agnode(graph_.get(), name.data(), 0);
  }
  /// Graphviz's y runs upwards.
  QPointF toPoint(pointf point) const {
    return {point.x - GD_bb(graph_.get()).LL.x, GD_bb(graph_.get()).UR.y - point.y};
  }
  QRectF toRect(boxf box) const { return QRectF(toPoint(box.LL), toPoint(box.UR)).normalized(); }

  std::scoped_lock<std::mutex> turn_;
  std::unique_ptr<Agraph_t, int (*)(Agraph_t*)> graph_{nullptr, agclose};
};

Route straightRoute(const QRectF& from, const QRectF& to) {
  const QPointF start(from.center().x(), from.bottom());
  const QPointF end(to.center().x(), to.top() - arrowLength);
  return {QPolygonF({start, start, end, end}), {end.x(), to.top()}};
}

/// A curve between the sides of two boxes: those that face each other, or else two on one hand.
/// Ties and feedback are no part of the layering, which they would only bend.
Route sideRoute(const QRectF& from, const QRectF& to, double middle, double gap) {
  constexpr double leastApart = 12;
  const bool toTheRight = to.left() - from.right() > leastApart;
  const bool facing = toTheRight || from.left() - to.right() > leastApart;
  const bool leavesRight =
      facing ? toTheRight : from.center().x() + to.center().x() > 2 * middle - 2;
  const bool entersRight = facing != leavesRight;
  const QPointF start(leavesRight ? from.right() : from.left(), from.center().y());
  const QPointF tip(entersRight ? to.right() : to.left(), to.center().y());
  const QPointF end = tip + QPointF(entersRight ? gap : -gap, 0);
  double turn = (start.x() + end.x()) / 2;
  if (!facing) {
    const double bow = std::min(30 + std::abs(start.y() - end.y()) / 6, 120.0);
    turn = leavesRight ? std::max(start.x(), end.x()) + bow : std::min(start.x(), end.x()) - bow;
  }
  return {QPolygonF({start, {turn, start.y()}, {turn, end.y()}, end}), tip};
}

/// dot is as likely to put the branches of a container from right to left as from left to right.
bool readsBackwards(const Diagram& diagram, const std::vector<QRectF>& boxes) {
  std::map<BoxIndex, QRectF> previousInFrame;
  int balance = 0;
  for (BoxIndex box = 0; box < boxes.size(); ++box) {
    const QRectF previous = std::exchange(previousInFrame[diagram.boxes[box].frame], boxes[box]);
    if (previous.top() < boxes[box].bottom() && boxes[box].top() < previous.bottom()) {
      balance += previous.left() > boxes[box].left() ? 1 : -1;
    }
  }
  return balance > 0;
}

void mirror(LayeredLayout& layout) {
  const QTransform flip(-1, 0, 0, 1, layout.size.width(), 0);
  for (QRectF& box : layout.boxes) box = flip.mapRect(box);
  for (auto* routes : {&layout.edges, &layout.ties}) {
    for (Route& route : *routes) route = {flip.map(route.curve), flip.map(route.tip)};
  }
}

/// Moves everything clear of the edges of the picture, and sets its size.
void frame(LayeredLayout& layout) {
  QRectF bounds({}, layout.size);
  for (const auto* routes : {&layout.edges, &layout.ties}) {
    for (const Route& route : *routes) bounds |= route.curve.boundingRect();
  }
  const QPointF shift = QPointF(margin, margin) - bounds.topLeft();
  for (QRectF& box : layout.boxes) box.moveTopLeft((box.topLeft() + shift).toPoint());
  for (auto* routes : {&layout.edges, &layout.ties}) {
    for (Route& route : *routes) route = {route.curve.translated(shift), route.tip + shift};
  }
  layout.size = bounds.size() + QSizeF(2 * margin, 2 * margin);
}

}  // namespace

LayeredLayout layOutDiagram(const Diagram& diagram, const std::vector<QSizeF>& sizes,
                            const Progress& progress) {
  const DotGraph graph(DotWriter(diagram, sizes).write(), progress);
  LayeredLayout layout{.size = graph.size(), .boxes = graph.boxes(diagram, sizes)};
  const double middle = layout.size.width() / 2;
  for (size_t i = 0; i < diagram.edges.size(); ++i) {
    const DiagramEdge& edge = diagram.edges[i];
    const QRectF& from = layout.boxes[edge.from];
    const QRectF& to = layout.boxes[edge.to];
    const Route route = edge.kind == DiagramEdge::Kind::Feedback
                            ? sideRoute(from, to, middle, arrowLength)
                            : graph.route(edge, i);
    layout.edges.push_back(route.curve.isEmpty() ? straightRoute(from, to) : route);
  }
  for (const DiagramTie& tie : diagram.ties) {
    layout.ties.push_back(sideRoute(layout.boxes[tie.first], layout.boxes[tie.second], middle, 0));
  }
  if (readsBackwards(diagram, layout.boxes)) mirror(layout);
  frame(layout);
  return layout;
}

}  // namespace wick::gui
