#include "tests/fuzz/mutate.h"

#include <array>
#include <cmath>
#include <cstring>

#include "engine/catalog/catalog.h"
#include "engine/graph/elements.h"
#include "engine/graph/walk.h"
#include "io/t7/t7.h"

namespace wick::fuzz {
namespace {

constexpr std::array<int64_t, 14> edgeIntegers{0,
                                               1,
                                               2,
                                               3,
                                               7,
                                               -1,
                                               -2,
                                               1000,
                                               1 << 20,
                                               INT32_MAX,
                                               INT32_MIN,
                                               int64_t{1} << 32,
                                               int64_t{1} << 53,
                                               INT64_MAX};
constexpr std::array<double, 6> edgeReals{0.5, 1e-300, 1e300, INFINITY, -INFINITY, NAN};

class GraphMutator {
public:
  GraphMutator(Graph& graph, std::mt19937& random)
      : graph_(graph), random_(random), nodes_(reachable(graph)) {}

  void mutateOne() {
    if (nodes_.empty()) return;
    const NodeId id = anyOf(nodes_);
    if (graph_.tensor(id)) {
      mutateTensor(graph_.edit<Tensor>(id));
    } else if (graph_.storage(id)) {
      mutateStorage(id);
    } else if (graph_.object(id) && below(4) == 0) {
      graph_.setClassName(id, anyOf(allClasses()).name);
    } else if (const NodeId fields = graph_.fieldsOf(id); fields != noNode) {
      mutateTable(fields);
    }
  }

private:
  size_t below(size_t limit) { return random_() % limit; }

  template <typename List>
  typename List::value_type anyOf(const List& list) {
    return list[below(list.size())];
  }

  double anyNumber() {
    return below(5) == 0 ? anyOf(edgeReals) : static_cast<double>(anyOf(edgeIntegers));
  }

  void mutateTensor(Tensor& tensor) {
    if (tensor.size.empty()) return;
    const size_t d = below(tensor.size.size());
    Shape size = tensor.size;
    Shape stride = tensor.stride;
    switch (below(5)) {
      case 0:
        size[d] = anyOf(edgeIntegers);
        stride[d] = 0;
        break;
      case 1:
        size[d] /= 2;
        break;
      case 2:
        std::swap(size[d], size.back());
        std::swap(stride[d], stride.back());
        break;
      case 3:
        size.pop_back();
        stride.pop_back();
        break;
      default:
        size.push_back(1);
        stride.push_back(anyOf(edgeIntegers));
    }
    tensor.size = size;
    tensor.stride = stride;
  }

  void mutateStorage(NodeId id) {
    std::vector<double> values = readDoubles(graph_, id);
    if (values.empty()) return;
    values[below(values.size())] = anyNumber();
    const NodeId changed =
        addTensorOf(graph_, graph_.storage(id)->type, {std::ssize(values)}, values);
    graph_.edit<Storage>(id).data = graph_.storage(graph_.tensor(changed)->storage)->data;
  }

  void mutateTable(NodeId id) {
    auto& entries = graph_.edit<Table>(id).entries;
    if (below(8) == 0) {
      const Table* other = graph_.table(graph_.fieldsOf(anyOf(nodes_)));
      if (other && !other->entries.empty()) entries.push_back(anyOf(other->entries));
      return;
    }
    if (entries.empty()) return;
    const size_t at = below(entries.size());
    Value& value = entries[at].value;
    const size_t way = below(8);
    if (way == 0) {
      entries.erase(entries.begin() + static_cast<ptrdiff_t>(at));
    } else if (way == 1 || (value.isNode() && way > 2)) {
      value = Value::node(anyOf(nodes_));
    } else if (value.isBoolean() && way > 2) {
      value = Value::boolean(!value.isTrue());
    } else {
      value = Value::number(anyNumber());
    }
  }

  Graph& graph_;
  std::mt19937& random_;
  std::vector<NodeId> nodes_;
};

}  // namespace

std::string mutateBytes(std::string bytes, std::mt19937& random) {
  for (size_t left = 1 + random() % 3; left > 0 && !bytes.empty(); --left) {
    const size_t at = random() % bytes.size();
    const size_t size = std::min<size_t>(1 + random() % 8, bytes.size() - at);
    switch (random() % 6) {
      case 0:
        bytes.erase(at, size);
        break;
      case 1:
        bytes.insert(at, bytes.substr(at, size));
        break;
      case 2:
        std::memcpy(&bytes[at], &edgeIntegers[random() % edgeIntegers.size()], size);
        break;
      default:
        bytes[at] = static_cast<char>(bytes[at] ^ (1U << random() % 8));
    }
  }
  return bytes;
}

std::string mutateGraph(std::string_view bytes, std::mt19937& random) {
  Graph graph = readT7FromMemory(bytes).graph;
  GraphMutator mutator(graph, random);
  for (size_t left = 1 + random() % 3; left > 0; --left) mutator.mutateOne();
  return writeT7ToMemory(graph);
}

}  // namespace wick::fuzz
