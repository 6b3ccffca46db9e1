#include "gui/core/style.h"

#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>

#include "gui/core/icons.h"
#include "gui/core/theme.h"

namespace wick::gui {
namespace {

bool has(const QStyleOption& option, QStyle::StateFlag flag) {
  return option.state.testFlag(flag);
}

bool isHovered(const QStyleOption& option) {
  return has(option, QStyle::State_MouseOver) && has(option, QStyle::State_Enabled);
}

/// `background`, `amount` of the way to the colour of text.
QColor shade(const QStyleOption& option, QPalette::ColorRole background, double amount) {
  return blend(option.palette.color(background),
               option.palette.color(QPalette::Active, QPalette::Text), amount);
}

void paintRounded(QPainter& painter, const QRectF& rect, const QColor& fill, const QColor& border,
                  double radius = 4) {
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(border);
  painter.setBrush(fill);
  painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius);
  painter.restore();
}

void paintRuleUnder(QPainter& painter, const QRect& rect) {
  painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, toneColor(Tone::Line));
}

/// Fusion's own outline is a darker window colour, which is lost on a dark palette.
void paintOutline(QPainter& painter, const QStyleOption& option, double radius) {
  const QColor color =
      has(option, QStyle::State_HasFocus)
          ? toneColor(Tone::Accent)
          : shade(option, QPalette::Window, has(option, QStyle::State_Enabled) ? 0.3 : 0.12);
  paintRounded(painter, option.rect, Qt::transparent, color, radius);
}

void paintButton(QPainter& painter, const QStyleOption& option) {
  const auto* button = qstyleoption_cast<const QStyleOptionButton*>(&option);
  const bool isDefault =
      button != nullptr && button->features.testFlag(QStyleOptionButton::DefaultButton);
  const bool isDown = has(option, QStyle::State_Sunken) || has(option, QStyle::State_On);
  const bool isEnabled = has(option, QStyle::State_Enabled);
  QColor fill = shade(option, QPalette::Button, isDown ? 0.14 : isHovered(option) ? 0.06 : 0);
  QColor border = shade(option, QPalette::Window, isEnabled ? 0.26 : 0.12);
  if (isEnabled && isDefault) fill = blend(fill, toneColor(Tone::Accent), 0.14);
  if (isEnabled && (isDefault || has(option, QStyle::State_HasFocus))) {
    border = toneColor(Tone::Accent);
  }
  paintRounded(painter, option.rect, fill, border);
}

void paintToolButton(QPainter& painter, const QStyleOption& option) {
  const bool isDown = has(option, QStyle::State_Sunken) || has(option, QStyle::State_On);
  if (!isDown && !isHovered(option)) return;
  QColor veil = has(option, QStyle::State_On) ? toneColor(Tone::Accent)
                                              : option.palette.color(QPalette::Text);
  veil.setAlphaF(isDown ? 0.18F : 0.08F);
  paintRounded(painter, option.rect, veil, Qt::transparent);
}

void paintTab(QPainter& painter, const QStyleOption& option) {
  const QRect& tab = option.rect;
  painter.fillRect(tab, shade(option, QPalette::Window, isHovered(option) ? 0.06 : 0));
  paintRuleUnder(painter, tab);
  if (has(option, QStyle::State_Selected)) {
    painter.fillRect(tab.left() + 4, tab.bottom() - 1, tab.width() - 8, 2, toneColor(Tone::Accent));
  }
}

void paintHeader(QPainter& painter, const QStyleOption& option) {
  const QRect& section = option.rect;
  painter.fillRect(section, option.palette.base());
  paintRuleUnder(painter, section);
  const auto* header = qstyleoption_cast<const QStyleOptionHeader*>(&option);
  if (header != nullptr && header->position != QStyleOptionHeader::End &&
      header->position != QStyleOptionHeader::OnlyOneSection) {
    painter.fillRect(section.right(), section.top() + 6, 1, section.height() - 12,
                     toneColor(Tone::Line));
  }
}

void paintScrollBar(QPainter& painter, const QStyleOption& option, const QRect& slider) {
  painter.fillRect(option.rect, option.palette.base());
  const QColor color = shade(option, QPalette::Base, isHovered(option) ? 0.45 : 0.25);
  paintRounded(painter, slider.adjusted(3, 3, -3, -3), color, color, 3);
}

/// The whole button opens a menu.
bool opensMenu(const QStyleOptionToolButton* button) {
  return button != nullptr && button->features.testFlag(QStyleOptionToolButton::HasMenu) &&
         !button->features.testFlag(QStyleOptionToolButton::MenuButtonPopup);
}

class FlatStyle : public QProxyStyle {
public:
  FlatStyle() : QProxyStyle("Fusion") {}

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
    switch (element) {
      case PE_PanelButtonCommand:
        return paintButton(*painter, *option);
      case PE_PanelButtonTool:
        return paintToolButton(*painter, *option);
      case PE_FrameTabBarBase:
        return paintRuleUnder(*painter, option->rect);
      case PE_Frame:
        return paintRounded(*painter, option->rect, Qt::transparent, toneColor(Tone::Line), 0);
      case PE_IndicatorToolBarSeparator:
        return painter->fillRect(option->rect.center().x(), option->rect.top() + 7, 1,
                                 option->rect.height() - 14, toneColor(Tone::Line));
      case PE_FrameLineEdit:
        return paintOutline(*painter, *option, 3);
      case PE_IndicatorCheckBox:
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        return paintOutline(*painter, *option, 1);
      default:
        return QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
  }

  void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                   const QWidget* widget) const override {
    const QRect& rect = option->rect;
    switch (element) {
      case CE_TabBarTabShape:
        return paintTab(*painter, *option);
      case CE_HeaderSection:
      case CE_HeaderEmptyArea:
        return paintHeader(*painter, *option);
      case CE_ToolButtonLabel:
        return drawToolButtonLabel(*option, painter, widget);
      case CE_HeaderLabel:
        return drawHeaderLabel(*option, painter, widget);
      case CE_ToolBar:
        return paintRuleUnder(*painter, rect);
      case CE_Splitter:
      case CE_ProgressBarGroove:
        return painter->fillRect(rect, toneColor(Tone::Line));
      default:
        return QProxyStyle::drawControl(element, option, painter, widget);
    }
  }

  void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option,
                          QPainter* painter, const QWidget* widget) const override {
    const auto* button = qstyleoption_cast<const QStyleOptionToolButton*>(option);
    if (control == CC_ScrollBar) {
      paintScrollBar(*painter, *option,
                     subControlRect(control, option, SC_ScrollBarSlider, widget));
    } else if (control == CC_ToolButton && opensMenu(button)) {
      drawMenuButton(*button, painter, widget);
    } else {
      QProxyStyle::drawComplexControl(control, option, painter, widget);
      if (control == CC_SpinBox) paintOutline(*painter, *option, 2);
    }
  }

  QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                         const QWidget* widget) const override {
    const bool hasArrow = opensMenu(qstyleoption_cast<const QStyleOptionToolButton*>(option));
    return QProxyStyle::sizeFromContents(type, option, contents, widget) +
           QSize(hasArrow ? arrowWidth : 0, 0);
  }

  QIcon standardIcon(StandardPixmap icon, const QStyleOption* option,
                     const QWidget* widget) const override {
    if (icon == SP_MessageBoxWarning) return toneIcon(Tone::Warning);
    return QProxyStyle::standardIcon(icon, option, widget);
  }

  int pixelMetric(PixelMetric metric, const QStyleOption* option,
                  const QWidget* widget) const override {
    switch (metric) {
      case PM_SplitterWidth:
        return 1;
      case PM_ScrollBarExtent:
      case PM_ToolBarSeparatorExtent:
        return 12;
      case PM_HeaderMargin:
        return 5;
      case PM_TabBarTabHSpace:
        return 18;
      case PM_TabBarTabOverlap:
      case PM_TabBarTabShiftVertical:
        return 0;
      case PM_TabBarBaseOverlap:
        return 1;
      case PM_ToolBarItemMargin:
      case PM_ToolBarItemSpacing:
        return 2;
      default:
        return QProxyStyle::pixelMetric(metric, option, widget);
    }
  }

  int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                QStyleHintReturn* data) const override {
    if (hint == SH_DialogButtonBox_ButtonsHaveIcons || hint == SH_EtchDisabledText) return 0;
    return QProxyStyle::styleHint(hint, option, widget, data);
  }

private:
  static constexpr int arrowWidth = 10;

  /// With its arrow beside the text, and not in the corner.
  void drawMenuButton(QStyleOptionToolButton button, QPainter* painter,
                      const QWidget* widget) const {
    button.features.setFlag(QStyleOptionToolButton::HasMenu, false);
    QProxyStyle::drawComplexControl(CC_ToolButton, &button, painter, widget);
    button.rect = {button.rect.right() - arrowWidth - 3, button.rect.top() + 1, arrowWidth,
                   button.rect.height()};
    drawPrimitive(PE_IndicatorArrowDown, &button, painter, widget);
  }

  /// Leaves a gap between the icon and the text.
  void drawToolButtonLabel(const QStyleOption& option, QPainter* painter,
                           const QWidget* widget) const {
    const auto* button = qstyleoption_cast<const QStyleOptionToolButton*>(&option);
    if (button == nullptr) return;
    QStyleOptionToolButton spaced = *button;
    if (spaced.toolButtonStyle == Qt::ToolButtonTextBesideIcon) {
      spaced.text.prepend(' ');
      spaced.rect.translate(2, 0);
    }
    QProxyStyle::drawControl(CE_ToolButtonLabel, &spaced, painter, widget);
  }

  void drawHeaderLabel(const QStyleOption& option, QPainter* painter, const QWidget* widget) const {
    const auto* header = qstyleoption_cast<const QStyleOptionHeader*>(&option);
    if (header == nullptr) return;
    QStyleOptionHeader muted = *header;
    muted.palette.setColor(QPalette::ButtonText, toneColor(Tone::Muted));
    QProxyStyle::drawControl(CE_HeaderLabel, &muted, painter, widget);
  }
};

}  // namespace

QStyle* makeFlatStyle() {
  return new FlatStyle;
}

}  // namespace wick::gui
