// `wick check`, `wick plan`, and the flags of `wick convert` that act on what they say.

#include <QJsonArray>
#include <QTest>

#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/wick_process.h"

using namespace wick::test;

class CheckPlanTest : public QObject {
  Q_OBJECT

private slots:
  void onlyAnErrorExitsWithOne() {
    QCOMPARE(runWick({"check", checkpointFile("opennmt-preallocated-clones")}).status, 0);
    QCOMPARE(runWick({"check", checkpointFile("siamese-sharing-lost")}).status, 0);
    QCOMPARE(runWick({"check", scratchFile("absent.t7")}).status, 2);
    const WickResult unsafe = runWick({"check", checkpointFile("opennmt-unsafe-sharing")});
    QCOMPARE(unsafe.status, 1);
    QVERIFY(unsafe.out.startsWith("error: unsafe-shared-buffer (80 B)\n"));
    WICK_VERIFY_CONTAINS(unsafe.out, "Sharing is broken: 1 buffer is shared unsafely.");
    WICK_VERIFY_CONTAINS(unsafe.out, "Fix with: --share-buffers clones");
    QVERIFY(unsafe.out.endsWith("1 error, 0 warnings, 2 for information.\n"));
  }

  void aSoundFileHasNoFindings() {
    QCOMPARE(runWick({"check", checkpointFile("convnet")}).out, "No findings.\n");
    QCOMPARE(runWick({"check", checkpointFile("convnet"), "--json"}).json(),
             (QJsonObject{{"findings", QJsonArray()},
                          {"sharing", QJsonObject{{"state", "none"},
                                                  {"message", "No parameters are shared."}}}}));
  }

  void pathsAreCutShortUnlessAllAreAskedFor() {
    WICK_VERIFY_CONTAINS(runWick({"check", checkpointFile("convnet-flattened")}).out, "and 8 more");
    WICK_VERIFY_CONTAINS(runWick({"check", checkpointFile("convnet-flattened"), "--all"}).out,
                         "    modules[11].bias\n");
  }

  void findingsAsJson() {
    const QJsonObject json = runWick({"check", checkpointFile("tensors-only"), "--json"}).json();
    QJsonObject finding = json["findings"][0].toObject();
    QVERIFY(finding.take("message").toString().startsWith("row keeps a storage of 80.0 KB"));
    QCOMPARE(finding, (QJsonObject{{"kind", "oversized-storage"},
                                   {"severity", "warning"},
                                   {"paths", QJsonArray{"row"}},
                                   {"path_count", 1},
                                   {"bytes", 79'840},
                                   {"remedy", "--compact"}}));
  }

  void theFlagsOfARemedyMendTheFile_data() {
    QTest::addColumn<QString>("name");
    for (const char* name :
         {"opennmt-unsafe-sharing", "siamese-sharing-lost", "siamese-gradients-not-shared",
          "siamese-with-functions", "one-layer-of-flattened", "gpu-groups-softmax"}) {
      QTest::newRow(name) << name;
    }
  }
  void theFlagsOfARemedyMendTheFile() {
    QFETCH(QString, name);
    const std::string file = checkpointFile(name.toStdString());
    const std::string mended = scratchFile("mended.t7");
    const QJsonObject before = runWick({"check", file, "--json"}).json();
    std::vector<std::string> command{"convert", file, "-o", mended, "--force"};
    for (const QString& word : before["findings"][0]["remedy"].toString().split(' '))
      command.push_back(word.toStdString());
    const WickResult saved = runWick(command);
    QVERIFY2(saved.status == 0, qPrintable(saved.out + saved.err));
    WICK_VERIFY_CONTAINS(saved.out, "\nverified: ");
    const WickResult after = runWick({"check", mended});
    QCOMPARE(after.status, 0);
    QVERIFY2(!after.out.contains("warning:"), qPrintable(after.out));
  }

  void inferenceSharingWarnsOfTraining() {
    const WickResult saved = runWick({"convert", checkpointFile("convnet"), "-o",
                                      scratchFile("shared.t7"), "--share-buffers", "inference"});
    QCOMPARE(saved.status, 0);
    WICK_VERIFY_CONTAINS(saved.out, "for inference only");
  }

  void planAsText() {
    const WickResult plan =
        runWick({"plan", checkpointFile("opennmt-preallocated-clones"), "--steps", "10"});
    QCOMPARE(plan.status, 0);
    WICK_VERIFY_CONTAINS(plan.out.simplified(),
                         "modules[4].modules[1].output nn.LookupTable 96 B no: read by the "
                         "backward pass of nn.Linear at modules[5].");
    WICK_VERIFY_CONTAINS(plan.out.simplified(),
                         "16 of 27 buffers may be shared: 3.06 KB of 3.98 KB a step.");
    WICK_VERIFY_CONTAINS(plan.out.simplified(), "39.8 KB before, 12.3 KB after, over 10 steps");
  }

  void planAsJson() {
    const QJsonObject json = runWick({"plan", checkpointFile("autoencoder-tied-transposed"),
                                      "--shape", "7x12", "--steps", "10", "--json"})
                                 .json();
    const QJsonValue model = json["models"][0];
    QCOMPARE(model["bytes_before"].toInt(), 12'320);
    QCOMPARE(model["bytes_after"].toInt(), 8540);
    QCOMPARE(model["step_modules"][0]["input"].toString(), "7x12");
    QCOMPARE(model["step_modules"][0]["buffers"][4].toObject(),
             (QJsonObject{{"path", "modules[2]"},
                          {"class", "nn.Sigmoid"},
                          {"field", "output"},
                          {"shareable", false},
                          {"verdict", "read-by-backward"},
                          {"reason", "read by the backward pass of nn.Sigmoid at modules[2]"},
                          {"because", "modules[2]"},
                          {"bytes", 140},
                          {"view", false},
                          {"marked", false}}));
  }

  void planRefuses_data() {
    QTest::addColumn<QString>("name");
    QTest::addColumn<QString>("options");
    QTest::addColumn<QString>("message");
    QTest::newRow("no model") << "tensors-only" << "--json" << "holds no model";
    QTest::newRow("no steps") << "convnet" << "--steps 0" << "--steps must be from 1";
    QTest::newRow("misfit") << "convnet" << "--shape 1x5" << "does not fit";
    QTest::newRow("no such module") << "convnet" << "--module nothing" << "nothing";
  }
  void planRefuses() {
    QFETCH(QString, name);
    QFETCH(QString, options);
    QFETCH(QString, message);
    std::vector<std::string> command{"plan", checkpointFile(name.toStdString())};
    for (const QString& word : options.split(' ')) command.push_back(word.toStdString());
    const WickResult result = runWick(command);
    QCOMPARE(result.status, 2);
    QCOMPARE(result.out, "");
    WICK_VERIFY_CONTAINS(result.err, message);
  }
};

QTEST_APPLESS_MAIN(CheckPlanTest)
#include "check_plan_test.moc"
