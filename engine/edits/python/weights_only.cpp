#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "engine/base/text.h"
#include "engine/edits/python/steps.h"
#include "engine/graph/numpy.h"
#include "engine/graph/path.h"
#include "engine/model/python/kinds.h"
#include "engine/model/python/loading.h"

namespace wick::python {
namespace {

bool isUtf8(std::string_view text) {
  return validUtf8Length(text) == text.size();
}

/// Rewrites values from the top down, each in its own node, so that whatever was shared still is.
class Simplifier {
public:
  explicit Simplifier(Editor& editor) : editor_(editor), before_(editor.before()) {}

  void run() {
    pending_.push_back({});
    while (!pending_.empty()) {
      const Slot slot = pending_.back();
      pending_.pop_back();
      visit(slot);
    }
    if (modules_ > 0)
      editor_.note(fmt::format("Turned {} into {}.", plural(modules_, "module"),
                               modules_ == 1 ? "its state_dict" : "state_dicts"));
    if (arrays_ > 0)
      editor_.note(
          fmt::format("Turned {} into tensors and numbers.", plural(arrays_, "numpy value")));
    if (others_ > 0)
      editor_.note(fmt::format("Turned {} into plain ones.", plural(others_, "other value")));
  }

private:
  void visit(Slot slot) {
    const Value value = valueAt(editor_.graph(), slot);
    const NodeId id = value.id();
    const bool isInScope = editor_.scope().holds(value.isNode() ? id : slot.holder);
    if (const Value plain = isInScope ? scalarFor(value) : Value(); !plain.isNil())
      return editor_.setSlot(slot, plain);
    if (id == noNode || !seen_.insert(id).second) return;
    if (isInScope && id < before_.size()) rewrite(id);
    for (uint32_t index = slotCount(editor_.graph(), id); index-- > 0;)
      pending_.push_back({id, index});
  }

  /// Nil unless a value that is no node can take this one's place.
  Value scalarFor(Value value) {
    constexpr size_t longestShort = 255;
    if (value.kind() == Value::Kind::OldString &&
        (value.text().size() > longestShort || !isUtf8(value.text())))
      return before_.string(value.text(),
                            isUtf8(value.text()) ? Value::Kind::String : Value::Kind::Blob);
    const Object* object = before_.object(value.id());
    if (!object) return {};
    if (const auto array = readNumpy(before_, value.id());
        array && array->isScalar && !array->toValue().isNil()) {
      ++arrays_;
      return array->toValue();
    }
    const std::string_view name = object->className.text();
    if (!name.starts_with("pathlib.") || !name.ends_with("PosixPath")) return {};
    std::filesystem::path path;
    for (const Value part : itemsOf(before_, partsOf(before_, *object).arguments)) {
      if (!part.isString() || path.native().size() > 65536) return {};
      path /= part.text();
    }
    ++others_;
    return before_.string(path.empty() ? "." : path.native());
  }

  void rewrite(NodeId id) {
    if (const Table* table = before_.table(id); table && table->kind == Table::Kind::FrozenSet) {
      editor_.change().edit<Table>(id).kind = Table::Kind::Tuple;
      ++others_;
    }
    const Object* object = before_.object(id);
    if (!object || isAllowedGlobal(nameOfGlobal(object->extra[callableSlot])) ||
        isTensorLike(before_, id))
      return;
    if (isPickledModule(before_, id)) return flatten(id);
    if (const std::optional<NumpyValue> array = readNumpy(before_, id))
      return makeTensor(id, *array);
    const CallParts parts = partsOf(before_, *object);
    const Table* arguments = before_.table(parts.arguments.id());
    const std::string name = nameOfGlobal(parts.callable);
    // Other arguments are content, which a dict would lose.
    const bool isOnlyFilled =
        arguments->entries.empty() || name == "collections.defaultdict" ||
        (name == "copyreg._reconstructor" && arguments->entries.back().value == Value::none());
    const bool isNamespace = name == "argparse.Namespace" || name == "collections.defaultdict";
    const Table* content = before_.table(object->fields);
    if (!isOnlyFilled || !parts.appended.isNil() || (content ? !content->isDict() : !isNamespace))
      return;
    editor_.change().replace(
        id, Table{content ? content->entries : std::vector<Entry>(), Table::Kind::Dict});
    ++others_;
  }

  void flatten(NodeId module) {
    std::vector<Entry> entries = stateDictOf(before_, module);
    Graph& graph = editor_.change();
    for (Entry& entry : entries) {
      const NodeId plain = plainTensorOf(before_, entry.value.id());
      if (plain == noNode || before_.tensor(plain)->marks.isSpliced) continue;
      entry.value = Value::node(plain);
      TensorMarks& marks = graph.edit<Tensor>(plain).marks;
      marks.isParameter = marks.requiresGrad = false;
    }
    Object dict = *graph.object(addOrderedDict(graph, entries));
    graph.replace(module, std::move(dict));
    ++modules_;
  }

  void makeTensor(NodeId id, const NumpyValue& array) {
    Graph& graph = editor_.change();
    const Tensor tensor = tensorOfArray(graph, array);
    graph.replace(id, tensor);
    ++arrays_;
  }

  Editor& editor_;
  const Graph& before_;
  std::vector<Slot> pending_;
  std::unordered_set<NodeId> seen_;
  size_t modules_ = 0;
  size_t arrays_ = 0;
  size_t others_ = 0;
};

void refuseWhatIsLeft(const Inventory& inventory) {
  constexpr size_t mostNamed = 8;
  std::vector<std::string> left = findRefusedSpellings(inventory);
  for (const ForeignGlobal& foreign : findForeignGlobals(inventory))
    left.push_back(fmt::format("{} at {}", printable(foreign.name),
                               displayPath(inventory.pathOf(foreign.places[0]))));
  if (left.empty()) return;
  throw RequestError(
      fmt::format("weights_only=True would still refuse {}{}. Wick knows no plain form for that: "
                  "drop it first",
                  fmt::join(std::span(left).first(std::min(left.size(), mostNamed)), ", "),
                  left.size() > mostNamed ? " and more" : ""));
}

}  // namespace

void makeWeightsOnly(Editor& editor, const Edit& edit) {
  if (loadsWithWeightsOnly(editor.inventory())) return;
  Simplifier(editor).run();
  PythonFile& file = editPythonFile(editor.change());
  file.protocol = 2;
  file.classSources.clear();
  editor.refresh();
  if (!edit.path) refuseWhatIsLeft(editor.inventory());
}

}  // namespace wick::python
