#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "cli/inspect/inspection.h"
#include "cli/support/columns.h"
#include "cli/support/terminal.h"
#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/views/names.h"
#include "engine/views/outline.h"

namespace wick::cli {
namespace {

/// Deeper levels are summed up in their ancestor's row: indentation would grow without bound.
constexpr uint64_t deepest = 64;
/// A field with more buffers than this, such as one per time step, gets one row. So does an
/// optimiser.
constexpr size_t mostBuffersInField = 3;
/// Of one module, or of the file outside all modules.
constexpr size_t mostTensorRows = 200;

using Views = std::span<const View* const>;

class TreePrinter {
public:
  TreePrinter(const Inspection& inspection, uint64_t depth)
      : inspection_(inspection),
        inventory_(inspection.inventory),
        outline_(inventory_, inspection.accounting, Outline::Brief(), terminalProgress()),
        depth_(std::min(depth, deepest)) {
    for (const Tie& tie : inspection.ties)
      tied_.insert(tied_.end(), tie.views.begin(), tie.views.end());
    std::sort(tied_.begin(), tied_.end());
  }

  void print() {
    addContents(noModule, 0, outline_.rows().size(), 0);
    if (rows_.size() == 1) {
      printLine("The file holds no modules, and no tensors with elements.");
    } else {
      printColumns(rows_, "lllrrl");
    }
  }

private:
  /// The outline's rows from `first` to `end`, which are those under a module or under the file. A
  /// terminal cannot fold, so tables and pages are spread out, with the tensors first.
  void addContents(ModuleIndex module, RowIndex first, RowIndex end, size_t level) {
    std::vector<const View*> views;
    std::vector<RowIndex> others;
    for (RowIndex index = first; index < end;) {
      const Row& row = outline_.rows()[index];
      const bool isSpread = row.kind == Row::Kind::Table || row.kind == Row::Kind::Page;
      if (row.kind == Row::Kind::View) {
        if (!outline_.isVacant(index)) views.push_back(&inventory_.views()[row.subject]);
      } else if (!isSpread) {
        others.push_back(index);
      }
      index = isSpread ? index + 1 : row.end;
    }
    std::ranges::sort(views);
    addTensors(views, level);
    for (const RowIndex index : others) {
      if (outline_.rows()[index].kind == Row::Kind::Clones) {
        addClones(index, level);
      } else {
        addModule(module, index, level);
      }
    }
  }

  void addModule(ModuleIndex parent, RowIndex index, size_t level) {
    const Graph& graph = inventory_.graph();
    const Row& row = outline_.rows()[index];
    const Module& module = inventory_.modules()[row.subject];
    std::string name = inventory_.pathWithin(parent, row.slot);
    if (parent != noModule && name.starts_with("modules[") && name.find(']') + 1 == name.size()) {
      name = fmt::format("({})", name.substr(8, name.size() - 9));
    }
    const std::string settings = describeSettings(graph, module.node);
    const std::string className = printable(inventory_.classNameOf(row.subject));
    name =
        fmt::format("{}{}{}{}{}", indent(level), name, name.empty() || className.empty() ? "" : " ",
                    graph.isPython() ? shortClassName(inventory_, row.subject) : className,
                    settings.empty() ? "" : "(" + settings + ")");
    if (row.kind == Row::Kind::Link) {
      rows_.push_back(
          {name, "", "link", "", "", "-> " + displayPath(inventory_.pathOf(module.node))});
      return;
    }
    rows_.push_back({name, "", module.info->known ? "" : "unknown",
                     formatBytes(inspection_.accounting.viewedBy(row.subject)),
                     formatBytes(inspection_.keptAlive[row.subject])});
    if (level < depth_) addContents(row.subject, index + 1, row.end, level + 1);
  }

  void addClones(RowIndex index, size_t level) {
    rows_.push_back({indent(level) + plural(outline_.modulesIn(index), "time-step clone"), "",
                     "clones", "", formatBytes(outline_.bytes(index).total()),
                     "not counting what they share with the original"});
  }

  void addTensors(Views rest, size_t level) {
    for (size_t rows = 0; !rest.empty() && rows < mostTensorRows; ++rows) {
      const std::string field = fieldOf(*rest.front());
      const Role role = rest.front()->role == Role::Optimizer ? Role::Optimizer : Role::Buffer;
      const auto other = std::find_if(rest.begin(), rest.end(), [&](const View* view) {
        return view->role != role || fieldOf(*view) != field;
      });
      const size_t buffers = other - rest.begin();
      if (buffers > mostBuffersInField) {
        addGroup(indent(level) + field, rest.first(buffers), nameOf(role));
        rest = rest.subspan(buffers);
      } else {
        addView(*rest.front(), level);
        rest = rest.subspan(1);
      }
    }
    if (!rest.empty()) addGroup(indent(level) + "the rest (see --json)", rest, "");
  }

  std::string fieldOf(const View& view) const {
    const std::string path = inventory_.pathWithin(view.module, view.slot);
    return path.substr(0, path.find_first_of(".[", path.starts_with("[\"") ? path.find(']') : 1));
  }

  void addGroup(const std::string& name, Views views, std::string_view role) {
    const Graph& graph = inventory_.graph();
    uint64_t viewed = 0;
    uint64_t keptAlive = 0;
    std::unordered_set<NodeId> storages;
    for (const View* view : views) {
      viewed = saturatingAdd(viewed, viewedBytes(graph, *view));
      if (storages.insert(view->storage).second) keptAlive += graph.storage(view->storage)->bytes();
    }
    rows_.push_back({name, plural(views.size(), "tensor"), std::string(role), formatBytes(viewed),
                     formatBytes(keptAlive)});
  }

  void addView(const View& view, size_t level) {
    const Graph& graph = inventory_.graph();
    const Tensor tensor = viewOf(graph, view.node);
    const uint64_t storageBytes = graph.storage(view.storage)->bytes();
    rows_.push_back(
        {indent(level) + displayPath(inventory_.pathWithin(view.module, view.slot)),
         describeShape(tensor) +
             (graph.isPython() ? " " + shortTypeName(graph, *graph.storage(view.storage)) : ""),
         std::string(nameOf(view.role)), formatBytes(tensor.viewedBytes()),
         formatBytes(storageBytes), sharing(view)});
  }

  /// Rows with the same number share a storage.
  std::string sharing(const View& view) {
    if (inventory_.viewsOf(view.storage).size() < 2) return "";
    const size_t number = numbers_.try_emplace(view.storage, numbers_.size() + 1).first->second;
    const bool tied = std::binary_search(tied_.begin(), tied_.end(), inventory_.indexOf(view));
    return fmt::format("#{}{}", number, tied ? " tied" : "");
  }

  static std::string indent(size_t level) { return std::string(2 * level, ' '); }

  const Inspection& inspection_;
  const Inventory& inventory_;
  Outline outline_;
  uint64_t depth_;
  std::vector<ViewIndex> tied_;
  std::unordered_map<NodeId, size_t> numbers_;
  std::vector<Cells> rows_{
      {"Module / tensor", "Shape", "Role", "Unshared", "If saved alone", "Shared storage"}};
};

}  // namespace

void printTree(const Inspection& inspection, uint64_t depth) {
  TreePrinter(inspection, depth).print();
}

}  // namespace wick::cli
