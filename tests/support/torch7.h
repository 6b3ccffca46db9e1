#pragma once

// Runs the scripts of tests/lua in a real Torch7. Call WICK_NEEDS_TORCH7() first.

#include <QMap>

#include "tests/support/wick_process.h"

namespace wick::test {

/// Runs tests/lua/`script` with the interpreter that WICK_TORCH7 names. The script can `require`
/// the others in its folder, such as `oracle`.
WickResult runTorch7(const std::string& script, const std::vector<std::string>& arguments = {});

/// What a script reported through `oracle.check`, so that one process can serve many test rows.
class Torch7Checks {
public:
  Torch7Checks() = default;
  explicit Torch7Checks(const WickResult& run);

  /// Passes, fails or skips the current test as the named check did. It fails if the script never
  /// got that far. Make it the test's last statement.
  void expect(const QString& name) const;
  /// "ok", "skip" or "fail", and the message that goes with it.
  std::pair<QString, QString> outcomeOf(const QString& name) const;

  QStringList names() const { return checks_.keys(); }

private:
  struct Check {
    /// "ok", "skip" or "fail".
    QString status;
    QString message;
  };

  QMap<QString, Check> checks_;
  QString errors_;
};

}  // namespace wick::test
