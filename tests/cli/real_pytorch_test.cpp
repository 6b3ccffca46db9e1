#include "tests/support/files.h"
#include "tests/support/readers.h"
#include "tests/support/wick_process.h"

using namespace wick::test;

// Each row is a check in tests/pytorch/oracle.py.
class RealPyTorchTest : public QObject {
  Q_OBJECT

private slots:
  void agrees_data() {
    // The variable that names the check's folder, or "data" for the reference files.
    QTest::addColumn<QString>("folder");
    for (const char* name :
         {"edits_keep_values_and_ties", "weights_only_is_as_reported", "keys_load_into_the_model",
          "exports_keep_keys_and_ties", "a_quantized_model_stays_whole"})
      QTest::newRow(name) << "data";
    for (const char* name :
         {"plain_forms_keep_their_values", "unusual_values_survive_a_rewrite",
          "adam_resumes_from_a_cleaned_checkpoint", "small_floats_have_their_values"})
      QTest::newRow(name) << "";
    QTest::newRow("public_files_keep_their_values") << "WICK_PYTORCH_CORPUS";
    QTest::newRow("transformers_loads_a_cast_model") << "WICK_LANGUAGE_MODEL";
  }

  void agrees() {
    WICK_NEEDS_PYTORCH();
    QFETCH(QString, folder);
    std::vector<std::string> arguments{sourceFolder() / "tests/pytorch/oracle.py", wickProgram(),
                                       QTest::currentDataTag()};
    if (folder == "data") {
      arguments.push_back(dataFile("pytorch"));
    } else if (!folder.isEmpty()) {
      arguments.push_back(qEnvironmentVariable(qPrintable(folder)).toStdString());
      if (arguments.back().empty()) QSKIP(qPrintable(folder + " is not set"));
    }
    const WickResult result =
        runProgram(qEnvironmentVariable("WICK_PYTORCH").toStdString(), arguments);
    QVERIFY2(result.status == 0, qPrintable(result.err.right(2000)));
  }
};

QTEST_GUILESS_MAIN(RealPyTorchTest)
#include "real_pytorch_test.moc"
