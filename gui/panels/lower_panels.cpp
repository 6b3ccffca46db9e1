#include "gui/panels/lower_panels.h"

#include <QApplication>
#include <QBoxLayout>
#include <QTabBar>
#include <QToolButton>

#include "gui/core/icons.h"
#include "gui/core/text.h"
#include "gui/widgets/parts.h"

namespace wick::gui {
namespace {

Tone toneOf(SharingSummary::State state) {
  return std::array{Tone::Muted, Tone::Good, Tone::Warning, Tone::Bad}[static_cast<size_t>(state)];
}

}  // namespace

LowerPanels::LowerPanels(QWidget* parent)
    : QTabWidget(parent),
      corner_(new QWidget),
      sharingIcon_(new QLabel),
      sharing_(new ElidedLabel),
      fold_(named(new QToolButton, tr("Open or fold the panels"))) {
  setObjectName("panels");
  setDocumentMode(true);
  setAccessibleName(tr("Panels"));
  tabBar()->setAccessibleName(tr("Panels"));
  tabBar()->setUsesScrollButtons(false);
  sharing_->setObjectName("sharing");
  fold_->setAutoRaise(true);
  fold_->setToolTip(tr("Open or fold the panels  F9"));

  auto* row = new QHBoxLayout(corner_);
  row->setContentsMargins({});
  row->setSpacing(6);
  row->addStretch();
  row->addWidget(sharingIcon_);
  row->addWidget(sharing_);
  row->addWidget(fold_);
  setCornerWidget(corner_);

  connect(fold_, &QToolButton::clicked, this, [this] { setFolded(!isFolded_); });
  connect(this, &QTabWidget::tabBarClicked, this, [this](int tab) {
    if (tab >= 0) setFolded(false);
  });
}

void LowerPanels::setFolded(bool folded) {
  userHasChosen_ = true;
  fold(folded);
}

void LowerPanels::forgetChoice() {
  userHasChosen_ = false;
}

void LowerPanels::callAttention(QWidget* panel) {
  // They neither fold nor turn to another tab under the hands of someone who works in them.
  if (userHasChosen_ || (!isFolded_ && isAncestorOf(QApplication::focusWidget()))) return;
  if (panel) setCurrentWidget(panel);
  fold(panel == nullptr);
}

void LowerPanels::fold(bool folded) {
  isFolded_ = folded;
  fold_->setIcon(lineIcon(folded ? "unfold" : "fold"));
  // A splitter remembers the size that it had given, and gives it again once the limit is lifted.
  setMaximumHeight(folded ? tabBar()->sizeHint().height() : QWIDGETSIZE_MAX);
  if (QWidget* page = currentWidget()) page->parentWidget()->setHidden(folded);
  updateGeometry();
}

void LowerPanels::showSharing(const std::optional<SharingSummary>& sharing) {
  const Tone tone = sharing ? toneOf(sharing->state) : Tone::Muted;
  sharing_->setText(sharing ? toQt(sharing->line) : tr("Checking the sharing…"));
  sharing_->setForegroundRole(tone == Tone::Muted ? QPalette::PlaceholderText
                                                  : QPalette::WindowText);
  sharingIcon_->setVisible(tone != Tone::Muted);
  if (tone != Tone::Muted) sharingIcon_->setPixmap(toneIcon(tone).pixmap(fontMetrics().height()));
  fitCorner();
}

QSize LowerPanels::minimumSizeHint() const {
  return {0, isFolded_ ? maximumHeight() : QTabWidget::minimumSizeHint().height()};
}

void LowerPanels::resizeEvent(QResizeEvent* event) {
  fitCorner();
  QTabWidget::resizeEvent(event);
}

void LowerPanels::tabInserted(int /*index*/) {
  fold(!userHasChosen_ || isFolded_);
}

/// The line takes the room that the tabs leave, and no more.
void LowerPanels::fitCorner() {
  corner_->setMaximumWidth(std::max(width() - tabBar()->sizeHint().width(), fold_->width()));
}

}  // namespace wick::gui
