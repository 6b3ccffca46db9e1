#pragma once

#include <QAbstractButton>

#include "engine/model/accounting.h"

namespace wick::gui {

/// A button of two lines that stands for a file.
class Card : public QAbstractButton {
  Q_OBJECT

public:
  Card(const QString& title, const QString& subtitle, QWidget* parent = nullptr);

  /// Adds a small bar of the file's bytes by role.
  void setRoles(const RoleBytes& roles);

  QSize sizeHint() const override;

protected:
  void paintEvent(QPaintEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

private:
  QString title_;
  QString subtitle_;
  RoleBytes roles_;
};

}  // namespace wick::gui
