#include "gui/views/common/descriptions.h"

#include <QLabel>

#include "engine/base/text.h"
#include "engine/graph/path.h"
#include "gui/core/text.h"

namespace wick::gui {

QString describeModule(const Inventory& inventory, ModuleIndex module) {
  const NodeId node = inventory.modules()[module].node;
  const std::string settings = describeSettings(inventory.graph(), node);
  return toQt(displayPath(inventory.pathOf(node))) + '\n' + toQt(inventory.classNameOf(module)) +
         (settings.empty() ? QString() : '(' + toQt(settings) + ')');
}

QString describeView(const Inventory& inventory, ViewIndex view) {
  const View& entry = inventory.views()[view];
  return pathText(inventory, view) + '\n' + toQt(nameOf(entry.role)) +
         (inventory.graph().isPython() ? QObject::tr(" (inferred), ") : ", ") +
         toQt(describeValue(inventory.graph(), Value::node(entry.node)));
}

QString pathText(const Inventory& inventory, ViewIndex view) {
  return toQt(displayPath(inventory.pathOf(inventory.views()[view].slot)));
}

QString typeset(std::string_view text) {
  QString result = toQt(text).replace("->", "→");
  for (qsizetype i = 1; i + 1 < result.size(); ++i) {
    if (result[i] == 'x' && result[i - 1].isDigit() && result[i + 1].isDigit()) result[i] = u'×';
  }
  return result;
}

QString countText(uint64_t count) {
  return QString::fromStdString(formatCount(count));
}

QString shareText(uint64_t part, uint64_t whole) {
  if (part == 0 || part >= whole) return part == 0 ? "0%" : "100%";
  const double percent = 100 * static_cast<double>(part) / static_cast<double>(whole);
  return QString::number(std::clamp(percent, 0.1, 99.9), 'f', percent < 1 || percent > 99 ? 1 : 0) +
         '%';
}

QLabel* mutedLabel(const QString& accessibleDescription, int margin) {
  QLabel* label = plainLabel();
  label->setAccessibleDescription(accessibleDescription);
  label->setWordWrap(true);
  label->setContentsMargins(2 * margin, margin, 2 * margin, margin);
  label->setForegroundRole(QPalette::PlaceholderText);
  // A long name without spaces must not widen the window.
  label->setMinimumWidth(1);
  return label;
}

}  // namespace wick::gui
