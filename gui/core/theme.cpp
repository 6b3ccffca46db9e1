#include "gui/core/theme.h"

#include <QApplication>
#include <QPalette>
#include <QToolTip>

#include "gui/core/style.h"

namespace wick::gui {
namespace {

struct Shades {
  QRgb light;
  QRgb dark;

  QColor in(bool isDark) const { return isDark ? dark : light; }
};

// In the order of Role, and of Tone.
constexpr std::array<Shades, allRoles.size()> roleShades{{{0x0072b2, 0x3d9bdb},
                                                          {0x009e73, 0x23b88e},
                                                          {0xcc79a7, 0xd68ab5},
                                                          {0xe69f00, 0xe8a92e},
                                                          {0x7a5cc6, 0xa088e6},
                                                          {0x8b93a1, 0x8b93a1},
                                                          {0xd55e00, 0xe8763a}}};
constexpr std::array<Shades, 6> toneShades{{{0x626b78, 0x9ba3b0},
                                            {0xd7dbe1, 0x393e47},
                                            {0x1f63c6, 0x74aefc},
                                            {0x0a7a52, 0x4fcf9f},
                                            {0x946200, 0xe8b750},
                                            {0xc22f2f, 0xff8580}}};

bool darkInForce = false;

QPalette makePalette(bool dark) {
  const QColor window = Shades{0xf4f5f7, 0x24272d}.in(dark);
  const QColor base = Shades{0xffffff, 0x1b1d22}.in(dark);
  const QColor text = Shades{0x1d2129, 0xe4e7ec}.in(dark);
  QPalette palette(Shades{0xfcfcfd, 0x32363e}.in(dark), window);
  palette.setColor(QPalette::Base, base);
  palette.setColor(QPalette::AlternateBase, blend(base, window, 0.6));
  palette.setColor(QPalette::ToolTipBase, base);
  palette.setColor(QPalette::Mid, toneColor(Tone::Line));
  palette.setColor(QPalette::PlaceholderText, toneColor(Tone::Muted));
  palette.setColor(QPalette::Link, toneColor(Tone::Accent));
  palette.setColor(QPalette::Highlight, Shades{0x2a6fd6, 0x3774cc}.in(dark));
  palette.setColor(QPalette::HighlightedText, Qt::white);
  for (const auto role :
       {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
    palette.setColor(role, text);
    palette.setColor(QPalette::Disabled, role, blend(text, window, 0.6));
  }
  return palette;
}

}  // namespace

void applyTheme(Theme theme) {
  // Read before the first palette of our own hides it.
  static const bool systemIsDark = QApplication::palette().window().color().lightness() < 128;
  darkInForce = theme == Theme::System ? systemIsDark : theme == Theme::Dark;
  [[maybe_unused]] static const bool styled = (QApplication::setStyle(makeFlatStyle()), true);
  const QPalette palette = makePalette(darkInForce);
  QApplication::setPalette(palette);
  QToolTip::setPalette(palette);
}

bool isDark() {
  return darkInForce;
}

QColor roleColor(Role role) {
  return roleShades[size_t(role)].in(darkInForce);
}

QBrush roleBrush(Role role) {
  return {roleColor(role), role == Role::Unreferenced ? Qt::BDiagPattern : Qt::SolidPattern};
}

QString roleTitle(Role role) {
  constexpr std::array titles{"Parameters", "State", "Gradients",   "Buffers",
                              "Optimiser",  "Other", "Unreferenced"};
  return titles[size_t(role)];
}

QString roleMeaning(Role role) {
  constexpr std::array meanings{
      "Learned weights and biases.",
      "Running statistics and constants.",
      "Gradients of parameters, needed only for training.",
      "Outputs and scratch space left by the last pass.",
      "What an optimiser keeps between steps, needed only to resume training.",
      "Unknown fields, and tensors outside modules.",
      "Bytes of a storage that no tensor views."};
  return meanings[size_t(role)];
}

QColor toneColor(Tone tone) {
  return toneShades[size_t(tone)].in(darkInForce);
}

QColor textOn(const QColor& background) {
  return qGray(background.rgb()) > 125 ? QColor(0x15181d) : QColor(Qt::white);
}

QColor blend(const QColor& from, const QColor& to, double amount) {
  const auto mix = [amount](int a, int b) { return qRound(a + (b - a) * amount); };
  return {mix(from.red(), to.red()), mix(from.green(), to.green()), mix(from.blue(), to.blue())};
}

}  // namespace wick::gui
