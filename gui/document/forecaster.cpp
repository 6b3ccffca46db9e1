#include "gui/document/forecaster.h"

#include "gui/core/text.h"
#include "io/checkpoint/savings.h"

namespace wick::gui {
namespace {

EditForecast forecastOf(const Revision& revision, const Edits& edits, const Progress& progress) {
  const EditTrial result = tryEdits(revision.snapshot->checkpoint, edits, progress);
  if (!result.fileBytes) {
    if (result.left.empty()) return {Forecaster::tr("nothing to do")};
    return {Forecaster::tr("not possible"), sentence(result.left.front().reason)};
  }
  const uint64_t before = revision.fileBytes;
  const uint64_t after = *result.fileBytes;
  if (before == after) return {Forecaster::tr("same size")};
  return {changeText(before, after),
          Forecaster::tr("The file would go from %1 to %2.")
              .arg(exactBytesText(before), exactBytesText(after)),
          after < before};
}

}  // namespace

Forecaster::Forecaster(QObject* parent) : QObject(parent) {
  connect(&job_, &Job::failed, this,
          [this](const QString& message) { finish({tr("not possible"), message}); });
}

void Forecaster::reset(const Revision& revision) {
  job_.cancel();
  revision_ = revision;
  requests_.clear();
  forecasts_.clear();
}

void Forecaster::request(const Edits& edits) {
  if (!revision_.snapshot || std::ranges::find(requests_, edits) != requests_.end()) return;
  requests_.push_back(edits);
  startNext();
}

EditForecast Forecaster::find(const Edits& edits) const {
  const size_t position = std::ranges::find(requests_, edits) - requests_.begin();
  return position < forecasts_.size() ? forecasts_[position] : EditForecast();
}

void Forecaster::startNext() {
  if (job_.isRunning() || forecasts_.size() == requests_.size()) return;
  job_.start([revision = revision_, edits = requests_[forecasts_.size()]](
                 const Progress& progress) { return forecastOf(revision, edits, progress); },
             [this](EditForecast forecast) { finish(std::move(forecast)); });
}

void Forecaster::finish(EditForecast forecast) {
  forecasts_.push_back(std::move(forecast));
  startNext();
  Q_EMIT progressed();
}

}  // namespace wick::gui
