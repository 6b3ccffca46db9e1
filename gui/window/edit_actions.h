#pragma once

#include <QPointer>

#include "engine/edits/table.h"
#include "gui/document/forecaster.h"

class QAction;
class QMenu;

namespace wick::gui {

/// An action for every edit that acts on a whole file or on a subtree. In a menu each says what it
/// would save, which is worked out when the menu opens.
class EditActions : public QObject {
  Q_OBJECT

public:
  explicit EditActions(QObject* parent = nullptr);

  /// `paths` are the subtrees to edit; none stands for the whole file. Null disables the actions.
  void setTarget(Document* document, std::vector<std::string> paths = {});
  /// For the one set that belongs to the window.
  void enableShortcuts();

  /// All the actions, some of them in submenus.
  void addTo(QMenu& menu);
  void addConversionsTo(QMenu& menu);

  /// The first action of that kind.
  QAction* action(EditKind kind) const;
  /// Keeps the forecast of that action up to date, for a button that always shows it.
  void follow(EditKind kind);
  EditForecast forecast(EditKind kind) const;

Q_SIGNALS:
  void forecastsChanged();

private:
  static size_t positionOf(EditKind kind);
  void addGroup(QMenu& menu, EditGroup group);
  Edits editsOf(size_t position) const;
  void requestForecast(size_t position);
  void restart();
  void relabel();

  QPointer<Document> document_;
  std::vector<std::string> paths_;
  /// The actions that do not apply to it are hidden.
  Dialect dialect_ = Dialect::Lua;
  /// In the order of `commands()`.
  std::vector<QAction*> actions_;
  std::vector<size_t> followed_;
  Forecaster forecaster_;
};

/// "Clear state (−1.2 MB)".
QString withForecast(const QString& title, const EditForecast& forecast);

}  // namespace wick::gui
