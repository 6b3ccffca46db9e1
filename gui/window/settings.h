#pragma once

#include <QByteArray>
#include <QStringList>

#include "gui/core/theme.h"

// All that the window remembers between runs, in ~/.config/wick/wick.conf. For the UI
// thread. Changes reach the disk in the background: see Job::waitForWorkers.

namespace wick::gui::settings {

/// Keeps the settings under another folder for the rest of the run.
void keepIn(const QString& folder);

Theme theme();
void setTheme(Theme theme);

/// The newest first.
QStringList recentFiles();
void addRecentFile(const QString& path);
void removeRecentFile(const QString& path);
void clearRecentFiles();

/// Empty if the window has never been closed.
QByteArray geometry();
void setGeometry(const QByteArray& geometry);

/// How the page of a file is laid out. Empty states stand for the defaults.
struct PageLayout {
  QByteArray columns;
  QByteArray rows;
  QByteArray tree;
  int view = 0;
  int panel = 0;
  /// The user has folded the panels.
  bool isFolded = false;
};

PageLayout pageLayout();
void setPageLayout(const PageLayout& layout);

}  // namespace wick::gui::settings
