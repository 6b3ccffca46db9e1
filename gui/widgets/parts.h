#pragma once

#include <QLabel>

// Small pieces from which panels and dialogs are put together. All text is plain.

namespace wick::gui {

/// A label that wraps and can be copied from. No word, however long, widens the window.
QLabel* paragraph(const QString& text = {});
/// The same in the colour of secondary text.
QLabel* mutedParagraph(const QString& text = {});
/// Bold, and `scale` times the usual size.
QLabel* heading(const QString& text, double scale = 1);

/// Gives a control the name by which assistive technology knows it.
template <typename Control>
Control* named(Control* control, const QString& accessibleName) {
  control->setAccessibleName(accessibleName);
  return control;
}

/// One line, shortened in the middle to fit. The tooltip then has the whole.
class ElidedLabel : public QLabel {
  Q_OBJECT

public:
  explicit ElidedLabel(QWidget* parent = nullptr);

  QSize minimumSizeHint() const override;

protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
};

}  // namespace wick::gui
