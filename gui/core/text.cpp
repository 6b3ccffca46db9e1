#include "gui/core/text.h"

#include <QFile>
#include <QLabel>
#include <QRegularExpression>

#include "engine/base/text.h"

namespace wick::gui {

namespace {

QString withControlsForFlags(QString text) {
  constexpr std::array<std::pair<const char*, const char*>, 13> controls{{
      {"batch-statistics", "Normalise by each batch's statistics"},
      {"device", "Device"},
      {"drop", "Drop"},
      {"extras", "Include other tensors"},
      {"fixed-shapes", "Fix every dimension"},
      {"force", "Replace"},
      {"format", "Format"},
      {"gradients", "Include the gradients"},
      {"input", "Input: File"},
      {"mean file", "File's mean"},
      {"module", "Model"},
      {"shape", "Input: Shape"},
      {"type", "Precision"},
  }};
  if (!text.contains(" --")) return text;
  for (const auto& [flag, control] : controls) {
    text.replace(QRegularExpression(QStringLiteral(R"( --%1(?![\w-]|\.\w))").arg(flag)),
                 QStringLiteral(" “%1”").arg(control));
  }
  return text.replace("Pass “", "Use “").replace("pass “", "use “");
}

}  // namespace

QString toQt(std::string_view text) {
  return QString::fromStdString(printable(text));
}

QString sentence(std::string_view message) {
  QStringList lines;
  for (const QByteArray& line : QByteArray(message.data(), qsizetype(message.size())).split('\n')) {
    lines << toQt(line.toStdString());
  }
  QString text = withControlsForFlags(lines.join('\n').trimmed());
  if (text.isEmpty()) return text;
  // A message may begin with a path or a class name, whose case matters.
  const QString first = text.section(' ', 0, 0);
  if (std::all_of(first.begin(), first.end(), [](QChar c) { return c.isLower(); })) {
    text[0] = text[0].toUpper();
  }
  if (!QStringLiteral(".?!").contains(text.back())) text += '.';
  return text;
}

std::filesystem::path toPath(const QString& path) {
  return QFile::encodeName(path).toStdString();
}

QString fromPath(const std::filesystem::path& path) {
  return QFile::decodeName(path.c_str());
}

QString bytesText(uint64_t bytes) {
  return QString::fromStdString(formatBytes(bytes));
}

QString exactBytesText(uint64_t bytes) {
  return QString::fromStdString(plural(bytes, "byte"));
}

QString changeText(uint64_t before, uint64_t after) {
  if (before == after) return {};
  return after < before ? "−" + bytesText(before - after) : "+" + bytesText(after - before);
}

QString plainTip(const QString& text) {
  if (text.isEmpty()) return {};
  constexpr int longestUnwrapped = 90;
  const QStringList lines = text.split('\n');
  const bool wraps = std::any_of(lines.begin(), lines.end(), [](const QString& line) {
    return line.size() > longestUnwrapped;
  });
  return QStringLiteral("<p style='white-space:%1'>%2</p>")
      .arg(wraps ? "pre-wrap" : "pre", text.toHtmlEscaped());
}

QString withoutMnemonics(QString text) {
  return text.replace('&', "&&");
}

QLabel* plainLabel(const QString& text, QWidget* parent) {
  auto* label = new QLabel(parent);
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  return label;
}

}  // namespace wick::gui
