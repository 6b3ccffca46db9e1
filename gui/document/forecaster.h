#pragma once

#include "gui/document/document.h"

namespace wick::gui {

/// What edits would do to the size of a file.
struct EditForecast {
  /// For a button or a menu: "−1.2 MB", "same size", "nothing to do" or "not possible".
  QString text;
  /// The sizes before and after, or why the edits are not possible. May be empty.
  QString detail;
  bool saves = false;
};

/// Tries edits on one revision in the background, in the order in which they are asked for.
class Forecaster : public QObject {
  Q_OBJECT

public:
  explicit Forecaster(QObject* parent = nullptr);

  /// Forgets all forecasts. With a null snapshot, none are made.
  void reset(const Revision& revision);

  /// Does nothing if these edits have been asked for since the last reset.
  void request(const Edits& edits);
  /// Empty texts until it is ready.
  EditForecast find(const Edits& edits) const;

Q_SIGNALS:
  void progressed();

private:
  void startNext();
  void finish(EditForecast forecast);

  Revision revision_;
  std::vector<Edits> requests_;
  /// For the first of `requests_`.
  std::vector<EditForecast> forecasts_;
  Job job_;
};

}  // namespace wick::gui
