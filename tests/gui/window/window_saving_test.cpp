#include <QCheckBox>
#include <QComboBox>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLabel>
#include <QPlainTextEdit>
#include <QtEndian>

#include "engine/model/ties.h"
#include "gui/core/text.h"
#include "io/t7/t7.h"
#include "tests/gui/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"

using namespace wick;
using namespace wick::gui;
using namespace wick::test;
namespace fs = std::filesystem;

namespace {

const QString tree = "Modules and tensors";
const QString errors = "Errors by module";

QJsonObject safetensorsHeader(const fs::path& file) {
  const QByteArray bytes = QByteArray::fromStdString(readBytes(file));
  return QJsonDocument::fromJson(bytes.mid(8, qFromLittleEndian<qint64>(bytes.data()))).object();
}

QString verificationTab(Driver& user) {
  return user.page().findChild<QTabWidget*>("panels")->tabText(2);
}

}  // namespace

/// Verifying, saving, exporting and comparing.
class WindowSavingTest : public QObject {
  Q_OBJECT

private Q_SLOTS:
  void cleansAGpuCheckpointFromOpeningToReopening() {
    Driver user;
    user.open(user.copyOf("gpu-resnet-parallel"));
    user.clickRow("Findings", "Needs GPU", 2);
    user.click("Clear state");
    user.click("Strip gradients");
    user.click("Verify");
    WICK_VERIFY_CONTAINS(user.notices(), "Verified: ");

    const uint64_t predicted = user.document().current().fileBytes;
    user.click("Save");
    WICK_VERIFY_CONTAINS(user.find<QLabel>("size").text(), "327 KB  →  " + bytesText(predicted));
    WICK_VERIFY_CONTAINS(user.find<QLabel>("report").text(), "It needs nn.");
    user.click("Save");
    WICK_VERIFY_CONTAINS(user.notices(), "Saved gpu-resnet-parallel-edited.t7");
    WICK_VERIFY_CONTAINS(user.notices(), "Verified: ");
    user.click("Close");
    QCOMPARE(user.window().windowTitle(), "gpu-resnet-parallel-edited.t7 – Wick");
    QCOMPARE(fs::file_size(user.file("gpu-resnet-parallel.t7")), 327341U);

    user.press("Ctrl+W");
    user.click("gpu-resnet-parallel-edited.t7");
    QCOMPARE(user.document().original().fileBytes, predicted);
    QCOMPARE(user.document().inventory().packages(), std::vector<std::string>{"nn"});
    // As tests/data/checkpoints/sizes.tsv has it.
    QVERIFY(user.document().original().snapshot->accounting.file().total() <= 5176 * 1.05 + 256);
  }

  void keepsTiesInAnotherFormat() {
    Driver user("siamese");
    user.press("Ctrl+L");
    user.press("Ctrl+S");
    user.pick("Format", "ASCII");
    QCOMPARE(user.find<QLabel>("ties").text(), "4  →  4");
    const QString size = user.find<QLabel>("size").toolTip();
    user.click("Save");
    WICK_VERIFY_CONTAINS(user.notices(), "4 of 4 ties kept");
    const T7File saved = readT7(user.file("siamese-edited.t7"));
    QCOMPARE(saved.encoding.format, T7Format::Ascii);
    QCOMPARE(size, "27,238 bytes → " + exactBytesText(saved.bytes));
    QCOMPARE(findTies(Inventory(saved.graph)).size(), 4U);
  }

  void savesOverTheOpenFileAndCanStillUndo() {
    Driver user("siamese");
    const fs::path file = user.file("siamese.t7");
    user.press("Ctrl+L");
    user.press("Ctrl+S");
    user.type("File to write", "siamese.t7");
    QVERIFY(user.lookFor<QPushButton>("Save") == nullptr);
    user.click("Replace");
    user.click("Close");
    QVERIFY(fs::file_size(file) < 27238);

    // The window's own save is no change on disk.
    const QSignalSpy changes(&user.document().watch(), &FileWatch::changed);
    QTest::qWait(1200);
    QCOMPARE(changes.count(), 0);

    user.press("Ctrl+Z");
    QVERIFY(user.document().isModified());
    user.press("Ctrl+S");
    user.click("Replace");
    QVERIFY(readBytes(file) == readBytes(checkpointFile("siamese")));
  }

  void writesAFileThatDiffersOnlyOnInsisting() {
    Driver user("convnet");
    user.clickRow(tree, "PReLU");
    user.press("Del");
    user.saveAs(user.file("out.t7"));
    WICK_VERIFY_CONTAINS(user.notices(), "Nothing was written. Differs: ");
    WICK_VERIFY_CONTAINS(user.rows(errors).first(), "Differs | ");
    // Enter tries again, and never insists.
    user.press("Return");
    QVERIFY(!fs::exists(user.file("out.t7")));
    QVERIFY(user.document().isModified());

    user.click("Save anyway");
    WICK_VERIFY_CONTAINS(user.notices(), "Saved out.t7");
    WICK_VERIFY_CONTAINS(user.notices(), "Differs: ");
    QCOMPARE(Inventory(readT7(user.file("out.t7")).graph).modules().size(), 14U);
    QCOMPARE(verificationTab(user), "Verification: differs");
  }

  void savesUnrunAsPartlyVerified() {
    Driver user("siamese");
    user.press("Ctrl+S");
    user.click("Run the model against the original, forward and backward");
    user.click("Save");
    WICK_VERIFY_CONTAINS(user.notices(), "Partly verified: ");
    QVERIFY(fs::exists(user.file("siamese-edited.t7")));
  }

  void staysOpenWhenASaveFails() {
    Driver user("siamese");
    user.press("Ctrl+L");
    user.saveAs(user.file("no-folder/out.t7"));
    WICK_VERIFY_CONTAINS(user.notices(), "No such file or directory");
    QVERIFY(user.document().isModified());

    // A file that appears behind the dialog's back is not replaced unasked.
    user.type("File to write", "out.t7");
    writeBytes(user.file("out.t7"), "precious");
    user.click("Save");
    QCOMPARE(readBytes(user.file("out.t7")), "precious");
    WICK_VERIFY_CONTAINS(user.notices(), "use “Replace”");
    user.click("Replace");
    QVERIFY(readBytes(user.file("out.t7")) != "precious");
  }

  void tellsTheTruthAboutACancelledSave() {
    Driver user("fast-neural-style");
    user.press("Ctrl+S");
    user.pressAndGoOn("Return");
    user.press("Escape");
    // The save may have won the race.
    WICK_VERIFY_CONTAINS(user.notices(), fs::exists(user.file("fast-neural-style-edited.t7"))
                                             ? "Saved"
                                             : "Cancelled");
  }

  void verifiesOnTheChosenInputAndDevice() {
    Driver user("convnet");
    user.press("Ctrl+G");
    user.press("Ctrl+9");
    user.pick("Device", "cpu");
    user.pick("Input", "Shape");
    user.type("Input shape", "3x3x16x16");
    user.press("Return");
    WICK_VERIFY_CONTAINS(user.rows(errors).join('\n'), "on cpu, input 3x3x16x16 (given)");
    user.clickRow(errors, "nn.PReLU");
    QCOMPARE(user.selectedPath(), "modules[7]");

    user.type("Input shape", "three");
    user.press("Return");
    WICK_VERIFY_CONTAINS(user.notices(), "three");

    user.pick("Input", "File");
    user.type("Input file", fromPath(dataFile("checkpoints/convnet.case.t7")));
    user.press("Return");
    WICK_VERIFY_CONTAINS(user.notices(), "Verified: ");
    WICK_VERIFY_CONTAINS(user.rows(errors).join('\n'), "x3x16x16 (given)");
  }

  void keepsEachVerdictWithItsRevision() {
    Driver user("siamese");
    user.press("Ctrl+L");
    user.press("Ctrl+R");
    QCOMPARE(verificationTab(user), "Verification: verified");
    user.press("Ctrl+G");
    QCOMPARE(verificationTab(user), "Verification");
    user.press("Ctrl+Z");
    QCOMPARE(verificationTab(user), "Verification: verified");
  }

  void cancelsAVerification() {
    Driver user("siamese");
    user.press("Ctrl+9");
    auto& button = user.find<QPushButton>("Verify");
    QTest::mouseClick(&button, Qt::LeftButton);
    QCOMPARE(button.text(), "Cancel");
    QTest::mouseClick(&button, Qt::LeftButton);
    user.settle();
    QCOMPARE(user.notices(), "The verification was cancelled.");
    QCOMPARE(verificationTab(user), "Verification");
  }

  void exportsSafetensors() {
    Driver user("convnet");
    user.click("Export");
    user.pick("Precision", "float16");
    user.click("Export");
    WICK_VERIFY_CONTAINS(user.notices(), "Exported convnet.safetensors");
    const QJsonObject header = safetensorsHeader(user.file("convnet.safetensors"));
    QCOMPARE(header["10.weight"]["dtype"].toString(), "F16");
    QCOMPARE(header["10.weight"]["shape"][1].toInt(), 128);
  }

  void exportsSourceAndWarnsOfEveryFile() {
    Driver user("convnet");
    writeBytes(user.file("convnet.safetensors"), "mine");
    user.press("Ctrl+E");
    user.pick("Format", "PyTorch model");
    QVERIFY(std::ranges::any_of(user.top().findChildren<QLabel*>(), [](const QLabel* label) {
      return label->isVisible() && label->text() == "This will replace convnet.safetensors.";
    }));
    QVERIFY(!user.lookFor<QCheckBox>("Fix every dimension to the size of the input"));
    user.type("File to write", "net.py");
    user.click("Export");
    WICK_VERIFY_CONTAINS(user.find<QPlainTextEdit>("What was exported").toPlainText(),
                         "with net.safetensors");
    QVERIFY(readBytes(user.file("net.py")).find("def load()") != std::string::npos);
    QCOMPARE(readBytes(user.file("convnet.safetensors")), "mine");
  }

  void exportsOneModule() {
    Driver user("convnet");
    user.clickRow(tree, "Linear", 0, Qt::RightButton);
    user.choose({"Export module"});
    user.click("Export");
    QStringList names = safetensorsHeader(user.file("convnet.safetensors")).keys();
    names.removeAll("__metadata__");
    QCOMPARE(names, QStringList({"bias", "weight"}));
  }

  void exportsInTheFormatThatIsNamedOrChosen() {
    Driver user("convnet");
    user.press("Ctrl+E");
    user.type("File to write", "weights.h5");
    QCOMPARE(user.find<QComboBox>("Format").currentText(), "HDF5");
    user.click("Compress");
    user.click("Export");
    QCOMPARE(readBytes(user.file("weights.h5")).substr(1, 3), "HDF");
    user.click("Close");

    user.press("Ctrl+E");
    user.pick("Format", "ONNX");
    user.pick("Input", "Shape");
    user.type("Input shape", "1x7x16x16");
    user.click("Export");
    WICK_VERIFY_CONTAINS(user.notices(), "modules[1]");
    QVERIFY(!fs::exists(user.file("convnet.onnx")));
    user.type("Input shape", "1x3x16x16");
    user.click("Export");
    WICK_VERIFY_CONTAINS(user.find<QPlainTextEdit>("What was exported").toPlainText(), "batch");
    QVERIFY(readBytes(user.file("convnet.onnx")).find("BatchNormalization") != std::string::npos);
  }

  void cleansENetByClicks() {
    WICK_NEEDS_CORPUS();
    Driver user;
    user.open(corpusFile("ENet-training/model-best.net"));
    user.clickRow("Findings", "Needs GPU", 2);
    user.click("Clear state");
    user.click("Strip gradients");
    user.saveAs(user.file("enet.t7"));
    WICK_VERIFY_CONTAINS(user.notices(), "Verified: ");
    const T7File saved = readT7(user.file("enet.t7"));
    QCOMPARE(Inventory(saved.graph).packages(), std::vector<std::string>{"nn"});
    QVERIFY(saved.bytes < 1'800'000);
  }
};

QTEST_MAIN(WindowSavingTest)
#include "window_saving_test.moc"
