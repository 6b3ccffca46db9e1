#include "tests/support/changes.h"

#include <cmath>
#include <map>

#include "engine/graph/elements.h"

namespace wick::test {
namespace {

using Kind = Change::Kind;

class Lister {
public:
  explicit Lister(const Inventory& inventory) : inventory_(inventory), graph_(inventory.graph()) {}

  std::vector<Change> list() && {
    for (const NodeId id : reachable(graph_)) {
      for (size_t i = 0; graph_.table(id) && i < graph_.table(id)->entries.size(); ++i) {
        slot_ = Slot::ofEntry(id, i);
        addFor(valueAt(graph_, slot_));
      }
    }
    return std::move(changes_);
  }

private:
  void add(Kind kind, const char* what, std::function<Value(Graph&)> make) {
    changes_.push_back({kind, slot_, inventory_.pathOf(slot_) + ": " + what, std::move(make)});
  }

  void add(Kind kind, const char* what, Value value) {
    add(kind, what, [value](Graph&) { return value; });
  }

  void addFor(Value value) {
    add(Kind::Presence, "removed", Value());
    if (value.isBoolean()) add(Kind::Value, "flipped", Value::boolean(!value.isTrue()));
    if (value.isString())
      add(Kind::Value, "other text", graph_.string(std::string(value.text()) + "x"));
    if (const auto number = value.toNumber()) {
      add(Kind::Value, "other number",
          Value::number(*number + 1 == *number || std::isnan(*number) ? 0 : *number + 1));
    }
    if (!value.isNode())
      return add(Kind::Type, "of another type",
                 value.isString() ? Value::number(1) : graph_.string("1"));

    const NodeId id = value.id();
    if (graph_.tensor(id) || graph_.storage(id)) return addForView(id);
    if (graph_.table(id) && !graph_.table(id)->entries.empty()) {
      add(Kind::Size, "emptied", [](Graph& graph) { return Value::node(graph.add(Table())); });
    }
    if (!graph_.object(id)) return;
    const auto [other, isFirst] = objects_.emplace(graph_.className(id), id);
    if (other->second != id)
      add(Kind::Link, "linked to another of its class", Value::node(other->second));
  }

  void addForView(NodeId id) {
    const Tensor view = viewOf(graph_, id);
    const bool isStorage = graph_.storage(id) != nullptr;
    const auto remade = [=](TensorType type, const Shape& size, double shift) {
      return [=](Graph& graph) {
        std::vector<double> values =
            view.isEmpty() ? std::vector<double>() : readDoubles(graph, id);
        values.resize(size.empty() ? 0 : elementCount(size), 1);
        if (shift != 0) values.back() = std::abs(values.back()) < 100 ? values.back() + shift : 0;
        const NodeId tensor =
            size.empty() ? graph.addTensor(type) : addTensorOf(graph, type, size, values);
        return Value::node(isStorage ? graph.tensor(tensor)->storage : tensor);
      };
    };
    if (!isStorage) {
      const Scalar other = view.type.scalar == Scalar::Double ? Scalar::Float : Scalar::Double;
      add(Kind::Type, "cast",
          remade({other, view.type.residence}, view.isEmpty() ? Shape() : view.size.get(), 0));
    }
    if (view.isEmpty()) return;
    add(Kind::Value, "one value changed", remade(view.type, view.size, 1));
    Shape larger = view.size;
    ++larger[0];
    add(Kind::Size, "larger", remade(view.type, larger, 0));
    if (isStorage) return;
    add(Kind::Size, "emptied", remade(view.type, {}, 0));
    const auto [other, isFirst] =
        tensors_.emplace(std::pair(view.type.tensorClass(), view.size), id);
    if (graph_.tensor(other->second)->storage != view.storage)
      add(Kind::Overlap, "laid over another", Value::node(other->second));
    for (const ViewIndex index : inventory_.viewsOf(view.storage)) {
      const View& twin = inventory_.views()[index];
      const bool isTied = twin.slot != slot_ && twin.role != Role::Buffer &&
                          viewOf(graph_, twin.node).offset == view.offset;
      if (isTied) return add(Kind::Overlap, "untied", remade(view.type, view.size, 0));
    }
  }

  const Inventory& inventory_;
  const Graph& graph_;
  Slot slot_;
  std::vector<Change> changes_;
  std::map<std::string_view, NodeId> objects_;
  std::map<std::pair<std::string, Shape>, NodeId> tensors_;
};

}  // namespace

Graph Change::appliedTo(Graph graph) const {
  const Value key = keyOf(graph, slot);
  const Value value = make(graph);
  graph.edit<Table>(slot.holder).set(key, value);
  return graph;
}

std::vector<Change> singleChanges(const Inventory& inventory) {
  return Lister(inventory).list();
}

}  // namespace wick::test
