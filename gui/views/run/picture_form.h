#pragma once

#include <QWidget>

#include "engine/run/input.h"

class QCheckBox;
class QComboBox;
class QLineEdit;

namespace wick::gui {

/// A row of controls for how a picture becomes a model's input.
class PictureForm : public QWidget {
  Q_OBJECT

public:
  explicit PictureForm(QWidget* parent = nullptr);

  /// Throws a RequestError for a field that cannot be read.
  PictureOptions options() const;
  /// Whether the file holds a mean, which the form then offers.
  void offerHeldMean(bool isHeld);

Q_SIGNALS:
  void entered();

private:
  QLineEdit* addField(const QString& name, const QString& tip);
  void showPreset();

  QComboBox* preset_;
  QLineEdit* size_;
  QLineEdit* range_;
  QLineEdit* mean_;
  QLineEdit* deviation_;
  QCheckBox* isBgr_;
  QCheckBox* usesHeldMean_;
};

}  // namespace wick::gui
