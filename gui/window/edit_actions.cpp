#include "gui/window/edit_actions.h"

#include <QMenu>

#include "gui/core/icons.h"
#include "gui/core/text.h"

namespace wick::gui {

namespace {

/// The edits that act on a whole file or on a subtree.
const std::vector<EditRow>& commands() {
  static const std::vector<EditRow> all = [] {
    std::vector<EditRow> rows(allEdits().begin(), allEdits().end());
    std::erase_if(rows, [](const EditRow& row) { return row.group == EditGroup::OnPath; });
    return rows;
  }();
  return all;
}

}  // namespace

QString withForecast(const QString& title, const EditForecast& forecast) {
  return forecast.text.isEmpty() ? title : QStringLiteral("%1  (%2)").arg(title, forecast.text);
}

EditActions::EditActions(QObject* parent) : QObject(parent) {
  for (const EditRow& command : commands()) {
    auto* action = new QAction(this);
    if (!command.icon.empty()) action->setIcon(lineIcon(toQt(command.icon)));
    action->setIconText(toQt(command.label).remove('&'));
    connect(action, &QAction::triggered, this, [this, position = actions_.size()] {
      if (document_) document_->apply(editsOf(position));
    });
    actions_.push_back(action);
  }
  connect(&forecaster_, &Forecaster::progressed, this, &EditActions::relabel);
  restart();
}

void EditActions::setTarget(Document* document, std::vector<std::string> paths) {
  if (document_) document_->disconnect(this);
  document_ = document;
  paths_ = std::move(paths);
  if (document != nullptr) connect(document, &Document::changed, this, &EditActions::restart);
  restart();
}

void EditActions::enableShortcuts() {
  for (size_t i = 0; i < actions_.size(); ++i) {
    actions_[i]->setShortcut(QKeySequence(toQt(commands()[i].shortcut)));
    actions_[i]->setAutoRepeat(false);
  }
}

void EditActions::addTo(QMenu& menu) {
  addGroup(menu, EditGroup::Trim);
  addGroup(menu, EditGroup::Training);
  QMenu& model = *menu.addMenu(tr("Change the mode&l"));
  addGroup(model, EditGroup::Mode);
  model.addSeparator();
  addGroup(model, EditGroup::Inference);
  addConversionsTo(*menu.addMenu(lineIcon("convert"), tr("Con&vert")));
  addGroup(*menu.addMenu(tr("S&hare")), EditGroup::Sharing);
}

void EditActions::addConversionsTo(QMenu& menu) {
  for (const EditGroup group :
       {EditGroup::Cpu, EditGroup::Backend, EditGroup::Type, EditGroup::Parallel}) {
    menu.addSeparator();
    addGroup(menu, group);
  }
}

void EditActions::addGroup(QMenu& menu, EditGroup group) {
  menu.setToolTipsVisible(true);
  for (size_t i = 0; i < actions_.size(); ++i) {
    if (commands()[i].group != group) continue;
    menu.addAction(actions_[i]);
    connect(&menu, &QMenu::aboutToShow, this, [this, i] { requestForecast(i); });
  }
}

size_t EditActions::positionOf(EditKind kind) {
  const auto kindOf = [](const EditRow& command) { return command.edit.kind; };
  return std::ranges::find(commands(), kind, kindOf) - commands().begin();
}

QAction* EditActions::action(EditKind kind) const {
  return actions_.at(positionOf(kind));
}

void EditActions::follow(EditKind kind) {
  followed_.push_back(positionOf(kind));
}

EditForecast EditActions::forecast(EditKind kind) const {
  return forecaster_.find(editsOf(positionOf(kind)));
}

Edits EditActions::editsOf(size_t position) const {
  Edits edits(std::max<size_t>(paths_.size(), 1), commands()[position].edit);
  for (size_t i = 0; i < paths_.size(); ++i) edits[i].path = paths_[i];
  return edits;
}

void EditActions::requestForecast(size_t position) {
  if (actions_[position]->isVisible()) forecaster_.request(editsOf(position));
}

void EditActions::restart() {
  const bool isOpen = document_ && document_->isLoaded();
  isOpen ? forecaster_.reset(document_->current()) : forecaster_.reset({});
  dialect_ = isOpen ? document_->checkpoint().graph().dialect() : Dialect::Lua;
  for (size_t i = 0; i < actions_.size(); ++i) {
    actions_[i]->setVisible(commands()[i].stepFor(dialect_) != nullptr);
    actions_[i]->setEnabled(isOpen);
  }
  for (const size_t position : followed_) requestForecast(position);
  relabel();
}

void EditActions::relabel() {
  for (size_t i = 0; i < actions_.size(); ++i) {
    const EditRow& command = commands()[i];
    const EditForecast forecast = forecaster_.find(editsOf(i));
    actions_[i]->setText(withForecast(toQt(command.label), forecast));
    const QString keys = actions_[i]->shortcut().toString(QKeySequence::NativeText);
    const bool hasOwn = dialect_ == Dialect::Python && !command.pythonMeaning.empty();
    const QString meaning = toQt(hasOwn ? command.pythonMeaning : command.meaning) +
                            (keys.isEmpty() ? "" : "  " + keys);
    actions_[i]->setToolTip(plainTip((meaning + '\n' + forecast.detail).trimmed()));
  }
  Q_EMIT forecastsChanged();
}

}  // namespace wick::gui
