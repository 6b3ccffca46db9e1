#include "gui/window/footer.h"

#include <QBoxLayout>
#include <QPainter>

#include "gui/core/text.h"
#include "gui/core/theme.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/progress_strip.h"

namespace wick::gui {

Footer::Footer(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), message_(new ElidedLabel), facts_(new ElidedLabel) {
  auto* progress = new ProgressStrip(document.job());
  progress->setFixedWidth(48 * fontMetrics().horizontalAdvance('0'));
  message_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  facts_->setForegroundRole(QPalette::PlaceholderText);
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(8, 2, 8, 1);
  layout->setSpacing(16);
  layout->addWidget(message_, 1);
  layout->addWidget(progress);
  layout->addWidget(facts_);
  setFixedHeight(fontMetrics().height() + 11);

  connect(progress, &ProgressStrip::cancelRequested, this, [this] {
    document_.cancel();
    tell(tr("Cancelled."));
  });
  connect(&document.selection(), &Selection::changed, this, &Footer::showSelection);
  connect(&document, &Document::changed, this, &Footer::showSelection);
  connect(&document, &Document::changed, this, &Footer::showFacts);
}

void Footer::tell(const QString& message) {
  message_->setText(message);
}

QString Footer::message() const {
  return message_->text();
}

void Footer::showSelection() {
  const Inventory& inventory = document_.inventory();
  const auto slot = slotOf(inventory, document_.selection().current());
  tell(slot ? toQt(inventory.pathOf(*slot)) : QString());
}

void Footer::showFacts() {
  QStringList packages;
  for (const std::string& package : document_.inventory().packages()) packages << toQt(package);
  QStringList facts{tr("%1 format").arg(toQt(document_.checkpoint().file().format->name()))};
  const bool isPython = document_.checkpoint().graph().isPython();
  if (isPython) facts << tr("roles are inferred");
  if (!isPython || !packages.isEmpty())
    facts << tr("needs %1").arg(packages.isEmpty() ? tr("only torch") : packages.join(", "));
  facts_->setText(facts.join("  ·  "));
}

void Footer::paintEvent(QPaintEvent* /*event*/) {
  QPainter(this).fillRect(0, 0, width(), 1, toneColor(Tone::Line));
}

}  // namespace wick::gui
