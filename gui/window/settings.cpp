#include "gui/window/settings.h"

#include <QDataStream>
#include <QSettings>
#include <mutex>

#include "gui/core/job.h"

namespace wick::gui::settings {
namespace {

/// In the order of Theme.
const QStringList themeNames{"system", "light", "dark"};

/// The settings in memory. QSettings syncs the disk with each write, so a worker does the writing.
class Store {
public:
  QVariant value(const QString& key) {
    if (!values_) {
      const QSettings file = open();
      values_.emplace();
      for (const QString& stored : file.allKeys()) values_->insert(stored, file.value(stored));
    }
    return values_->value(key);
  }

  void setValue(const QString& key, const QVariant& value) {
    if (this->value(key) == value) return;
    values_->insert(key, value);
    {
      const std::scoped_lock lock(unwrittenMutex_);
      unwritten_.insert(key, value);
    }
    releaseInBackground([this] { write(); });
  }

  void moveTo(const QString& folder) {
    write();
    values_.reset();
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder);
  }

private:
  static QSettings open() { return QSettings("wick", "wick"); }

  void write() {
    const std::scoped_lock oneAtATime(writingMutex_);
    std::unique_lock lock(unwrittenMutex_);
    const QVariantMap changes = std::exchange(unwritten_, {});
    lock.unlock();
    if (changes.isEmpty()) return;
    QSettings file = open();
    for (const QString& key : changes.keys()) file.setValue(key, changes[key]);
  }

  std::optional<QVariantMap> values_;
  QVariantMap unwritten_;
  std::mutex unwrittenMutex_;
  std::mutex writingMutex_;
};

Store& store() {
  static Store only;
  return only;
}

/// Version 0.1 stored panels that were put away as a splitter whose lower part has no height.
bool hidesPanels(const QByteArray& splitterState) {
  QDataStream state(splitterState);
  qint32 marker = 0;
  qint32 version = 0;
  qint32 parts = 0;
  qint32 upper = 0;
  qint32 lower = 0;
  state >> marker >> version >> parts >> upper >> lower;
  return parts == 2 && lower == 0;
}

}  // namespace

void keepIn(const QString& folder) {
  store().moveTo(folder);
}

Theme theme() {
  return Theme(std::max<qsizetype>(themeNames.indexOf(store().value("theme").toString()), 0));
}

void setTheme(Theme theme) {
  store().setValue("theme", themeNames[int(theme)]);
}

QStringList recentFiles() {
  return store().value("recentFiles").toStringList();
}

void addRecentFile(const QString& path) {
  constexpr int most = 10;
  QStringList paths = recentFiles();
  paths.removeAll(path);
  paths.prepend(path);
  store().setValue("recentFiles", paths.mid(0, most));
}

void removeRecentFile(const QString& path) {
  QStringList paths = recentFiles();
  if (paths.removeAll(path) > 0) store().setValue("recentFiles", paths);
}

void clearRecentFiles() {
  store().setValue("recentFiles", QStringList());
}

QByteArray geometry() {
  return store().value("layout/geometry").toByteArray();
}

void setGeometry(const QByteArray& geometry) {
  store().setValue("layout/geometry", geometry);
}

PageLayout pageLayout() {
  Store& stored = store();
  const QByteArray rows = stored.value("layout/rows").toByteArray();
  return {stored.value("layout/columns").toByteArray(),
          hidesPanels(rows) ? QByteArray() : rows,
          stored.value("layout/tree").toByteArray(),
          stored.value("layout/view").toInt(),
          stored.value("layout/panel").toInt(),
          stored.value("layout/folded").toBool() || hidesPanels(rows)};
}

void setPageLayout(const PageLayout& layout) {
  Store& stored = store();
  stored.setValue("layout/columns", layout.columns);
  stored.setValue("layout/rows", layout.rows);
  stored.setValue("layout/tree", layout.tree);
  stored.setValue("layout/view", layout.view);
  stored.setValue("layout/panel", layout.panel);
  stored.setValue("layout/folded", layout.isFolded);
}

}  // namespace wick::gui::settings
