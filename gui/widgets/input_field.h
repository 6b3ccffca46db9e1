#pragma once

#include <QWidget>
#include <optional>
#include <string>

class QComboBox;
class QLineEdit;

namespace wick::gui {

class PathField;

/// What the user typed for a model's input. With neither part, the input is inferred.
struct InputChoice {
  std::optional<std::string> shape;
  /// As readInput takes it.
  std::optional<std::string> file;
};

/// Chooses a model's input: inferred, random of some shape, or from a file.
class InputField : public QWidget {
  Q_OBJECT

public:
  explicit InputField(QWidget* parent = nullptr);

  InputChoice choice() const;
  void setFile(const QString& path);

Q_SIGNALS:
  void returnPressed();
  /// Another input is complete: by Return, by the file dialog, or by going back to an inferred one.
  void entered();

private:
  QComboBox* kind_;
  QLineEdit* shape_;
  PathField* file_;
};

}  // namespace wick::gui
