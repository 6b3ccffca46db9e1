// A faithful edit must never be called a difference: that would block a save.

#include "engine/edits/edit.h"
#include "io/t7/t7.h"
#include "tests/engine/verify/verifying.h"
#include "tests/support/files.h"

using namespace wick;
using namespace wick::test;

namespace {

Verification verifyEdits(const Inventory& before, const std::vector<Edit>& edits) {
  return verifyEdited(before, Inventory(applyEdits(before, edits).graph),
                      {.run = {.device = "cpu"}, .edits = edits});
}

void addRows(std::string_view folder) {
  QTest::addColumn<QString>("file");
  for (const std::string& name : modelNames(folder)) {
    QTest::newRow(name.c_str()) << QString::fromStdString(dataFile(folder) / (name + ".t7"));
  }
}

}  // namespace

class EditedFormsTest : public QObject {
  Q_OBJECT

private slots:
  void checkpointsAreVerified_data() { addRows("checkpoints"); }
  void checkpointsAreVerified() {
    QFETCH(QString, file);
    const Inventory before(readT7(file.toStdString()).graph);
    const std::vector<std::vector<Edit>> forms{
        {{EditKind::ClearState}, {EditKind::StripGradients}, {EditKind::Compact}},
        {{EditKind::DropFunctions},
         {EditKind::UnwrapParallel},
         {.kind = EditKind::Backend, .backend = LayerBackend::Nn},
         {.kind = EditKind::Type, .type = {Scalar::Half}}},
        {{.kind = EditKind::Backend, .backend = LayerBackend::Cudnn},
         {.kind = EditKind::Type, .type = {Scalar::Float, Residence::Cuda}}}};
    for (const std::vector<Edit>& edits : forms) {
      const Verification result = verifyEdits(before, edits);
      QVERIFY2(result.verdict == Verdict::Verified,
               qPrintable(titleOf(edits.back()).c_str() + (": " + explanation(result))));
    }
  }

  void layersAreVerifiedWithoutAnInput_data() { addRows("layers"); }
  void layersAreVerifiedWithoutAnInput() {
    QFETCH(QString, file);
    const Inventory before(readT7(file.toStdString()).graph);
    const Verification result = verifyEdits(before, {{EditKind::ClearState}});
    QVERIFY2(result.verdict == Verdict::Verified, qPrintable(explanation(result)));
    QCOMPARE(result.runs.at(0).path, "model");
  }

  void anExtractedPartIsRunAgainstWhatItWas() {
    const Inventory before(readT7(checkpointFile("siamese")).graph);
    const Verification result = verifyEdits(before, {{EditKind::Extract, "modules[1].modules[2]"}});
    QCOMPARE(outline(result), "verified");
    QCOMPARE(result.runs.at(0).path, "modules[1].modules[2]");
    QCOMPARE(result.tensors.total, 4U);
  }

  void whatIsDroppedBesideAModelIsNoDifference() {
    const Inventory before(readT7(checkpointFile("char-rnn")).graph);
    QCOMPARE(outline(verifyEdits(before, {{EditKind::Drop, "protos.criterion"}})), "verified");
  }

  void whatIsDroppedFromAModelIs() {
    const Inventory before(readT7(checkpointFile("convnet")).graph);
    QCOMPARE(outline(verifyEdits(before, {{EditKind::Drop, "modules[1].bias"}})),
             "differs: structure at modules[1].bias, output at modules[1]");
  }
};

QTEST_APPLESS_MAIN(EditedFormsTest)
#include "edited_forms_test.moc"
