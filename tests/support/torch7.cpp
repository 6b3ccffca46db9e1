#include "tests/support/torch7.h"

#include "tests/support/files.h"

namespace wick::test {

WickResult runTorch7(const std::string& script, const std::vector<std::string>& arguments) {
  const std::filesystem::path folder = dataFile("").parent_path().parent_path() / "lua";
  std::vector<std::string> words{folder / script};
  words.insert(words.end(), arguments.begin(), arguments.end());
  // A final ";;" stands for the interpreter's own search path.
  const std::string others = qEnvironmentVariable("LUA_PATH", ";").toStdString();
  return runProgram(qgetenv("WICK_TORCH7").toStdString(), words,
                    {"LUA_PATH=" + (folder / "?.lua").string() + ";" + others});
}

Torch7Checks::Torch7Checks(const WickResult& run)
    : errors_(QString("Torch7 ended with status %1: %2").arg(run.status).arg(run.err)) {
  for (const QString& line : run.out.split('\n')) {
    const QStringList cells = line.split('\t');
    if (cells.size() == 4 && cells[0] == "check") checks_[cells[1]] = {cells[2], cells[3]};
  }
}

std::pair<QString, QString> Torch7Checks::outcomeOf(const QString& name) const {
  const Check check = checks_.value(name, {"fail", "The check did not run. " + errors_});
  return {check.status, check.message};
}

void Torch7Checks::expect(const QString& name) const {
  const auto [status, message] = outcomeOf(name);
  if (status == "skip") QSKIP(qPrintable(message));
  QVERIFY2(status == "ok", qPrintable(name + ": " + message));
}

}  // namespace wick::test
