#pragma once

#include <QColor>
#include <QString>

#include "engine/model/inventory.h"

class QBrush;

// Colours of the palette in force. Ask at paint time: every widget is repainted when it changes.

namespace wick::gui {

enum class Theme : uint8_t { System, Light, Dark };

/// Sets the application's style and palette.
void applyTheme(Theme theme);
bool isDark();

/// From Okabe and Ito's set, which colour-blind eyes can tell apart.
QColor roleColor(Role role);
/// The role's colour, hatched for unreferenced bytes.
QBrush roleBrush(Role role);
/// "Parameters", "Gradients", ...
QString roleTitle(Role role);
/// A sentence that defines the role.
QString roleMeaning(Role role);

enum class Tone : uint8_t {
  Muted,    ///< secondary text
  Line,     ///< borders and rules
  Accent,   ///< the selection and links
  Good,     ///< verified, saved bytes
  Warning,  ///< partly verified
  Bad,      ///< errors
};

/// All but Line read well as text on the palette's Base and Window.
QColor toneColor(Tone tone);

/// Near black or white, whichever reads better on `background`.
QColor textOn(const QColor& background);
/// `from` moved towards `to` by `amount`, from 0 to 1.
QColor blend(const QColor& from, const QColor& to, double amount);

}  // namespace wick::gui
