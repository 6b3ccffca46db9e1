#include <QApplication>
#include <QCommandLineParser>
#include <QTemporaryDir>
#include <algorithm>
#include <cstdio>
#include <optional>
#include <span>

#include "gui/core/job.h"
#include "gui/window/main_window.h"
#include "gui/window/screenshot.h"
#include "gui/window/settings.h"

namespace {

using namespace wick::gui;

constexpr QSize screenshotSize(1440, 900);

/// Status 2, as on the command line: wrong usage, or a request that cannot be met.
int fail(const QString& message) {
  std::fprintf(stderr, "wick-gui: %s\n", qPrintable(message));
  return 2;
}

/// Without one, Qt would abort the program.
bool hasDisplay(std::span<char*> arguments) {
  const auto isSet = [](const char* name) { return !qEnvironmentVariableIsEmpty(name); };
  const auto namesOne = [](QByteArrayView word) {
    return word.endsWith("-platform") || word.endsWith("-display");
  };
  return isSet("DISPLAY") || isSet("WAYLAND_DISPLAY") || isSet("QT_QPA_PLATFORM") ||
         std::ranges::any_of(arguments, namesOne);
}

/// Leaves out what Qt says about the lack of a screen and of a desktop session.
void printMessage(QtMsgType type, const QMessageLogContext& /*context*/, const QString& message) {
  if (type != QtWarningMsg) std::fprintf(stderr, "%s\n", qPrintable(message));
}

int run(const QStringList& files, const std::optional<QString>& screenshot) {
  applyTheme(settings::theme());
  MainWindow window;
  if (screenshot) {
    window.setWindowState(Qt::WindowNoState);
    window.resize(screenshotSize);
  }
  for (const QString& file : files) window.open(file);
  window.show();
  if (!screenshot) return QApplication::exec();
  const QString error = writeScreenshot(window, *screenshot);
  return error.isEmpty() ? 0 : fail(error);
}

}  // namespace

int main(int argc, char** argv) {
  const bool isHeadless = !hasDisplay({argv, size_t(argc)});
  if (isHeadless) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qInstallMessageHandler(printMessage);
  }
  const QApplication application(argc, argv);
  QApplication::setApplicationName("wick-gui");
  QApplication::setApplicationVersion(WICK_VERSION);
  QApplication::setDesktopFileName("wick");

  QCommandLineParser parser;
  parser.setApplicationDescription(
      "Inspect, trim and convert Torch7 and PyTorch models in a window.");
  const QCommandLineOption help({"h", "help"}, "Show this help.");
  const QCommandLineOption version("version", "Show the version.");
  const QCommandLineOption screenshot(
      "screenshot", "Save a picture of the window and exit. Needs no display.", "OUT.png");
  parser.addOptions({help, version, screenshot});
  parser.addPositionalArgument("FILE", "Files to open, each in a tab.", "[FILE...]");
  if (!parser.parse(QApplication::arguments())) return fail(parser.errorText());
  if (parser.isSet(help)) parser.showHelp();
  if (parser.isSet(version)) parser.showVersion();
  if (isHeadless && !parser.isSet(screenshot)) {
    return fail("There is no display. `wick inspect FILE` shows a file in the terminal.");
  }

  // A screenshot is the same for everyone, and leaves no trace in the settings.
  std::optional<QTemporaryDir> blank;
  if (parser.isSet(screenshot)) settings::keepIn(blank.emplace().path());
  const int status =
      run(parser.positionalArguments(),
          parser.isSet(screenshot) ? std::optional(parser.value(screenshot)) : std::nullopt);
  Job::waitForWorkers();
  return status;
}
