#include <QAbstractButton>
#include <QComboBox>
#include <QLabel>

#include "gui/core/text.h"
#include "gui/views/common/detail_view.h"
#include "tests/gui/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"

using namespace wick;
using namespace wick::gui;
using namespace wick::test;

namespace {

const QString tree = "Modules and tensors";

void openCopy(Driver& user, std::string_view name) {
  std::filesystem::copy(dataFile("pytorch") / name, user.file(name));
  user.open(user.file(name));
}

}  // namespace

class WindowPyTorchTest : public QObject {
  Q_OBJECT

private Q_SLOTS:
  void trimsUndoesAndSavesACheckpoint() {
    Driver user;
    openCopy(user, "training_adam.pt");
    QVERIFY(!user.lookFor<QAbstractButton>("Clear state"));
    user.click("Without the optimiser");
    const uint64_t trimmed = user.document().current().fileBytes;
    QCOMPARE(user.document().current().snapshot->accounting.file().total(), 15352U);
    user.click("In half precision");
    QVERIFY(user.document().current().fileBytes < trimmed);
    user.press("Ctrl+Z");
    user.click("Verify");
    WICK_VERIFY_CONTAINS(user.notices(), "nothing was run");
    QVERIFY(user.lookFor<QComboBox>("Model") && !user.lookFor<QComboBox>("Device"));
    user.click("Save");
    WICK_VERIFY_CONTAINS(user.find<QLabel>("report").text(), "training cannot resume");
    user.click("Save");
    WICK_VERIFY_CONTAINS(user.notices(), "Verified: ");
    QCOMPARE(file_size(user.file("training_adam-edited.pt")), trimmed);
  }

  void dropsTheKeysOfASelectedModule() {
    Driver user;
    openCopy(user, "tied.pt");
    user.clickRow(tree, "mix");
    QCOMPARE(user.selectedPath(), R"(["mix.*"])");
    user.press("Del");
    QCOMPARE(user.document().inventory().views().size(), 2U);
  }

  void everyViewFollowsEverySelection() {
    for (const char* name : {"module_custom.pt", "lightning.ckpt", "dtypes.pt", "quantized.pt",
                             "scalar_and_empty.pt"}) {
      Driver user;
      openCopy(user, name);
      const Inventory& inventory = user.document().inventory();
      for (const char* view : {"Ctrl+1", "Ctrl+2", "Ctrl+4", "Ctrl+5"}) {
        user.press(view);
        std::vector<Item> items;
        items.reserve(inventory.modules().size() + inventory.views().size());
        for (ModuleIndex module = 0; module < inventory.modules().size(); ++module)
          items.push_back(Item::ofModule(inventory, module));
        for (ViewIndex index = 0; index < inventory.views().size(); ++index)
          items.push_back(Item::ofView(inventory, index));
        for (const Item& item : items) {
          user.document().selection().select(item);
          user.settle();
          const QString hint = user.page().views().view(user.page().views().page()).hint();
          QVERIFY2(hint.isEmpty() || hint.contains("empty"),
                   qPrintable(name + (" " + user.selectedPath() + ": " + hint)));
        }
      }
      user.press("Ctrl+3");
      WICK_VERIFY_CONTAINS(user.page().views().view(DetailViews::Page::Graph).hint(),
                           "Python code");
    }
  }

  void theEditsFollowTheOpenTab() {
    Driver user("siamese");
    openCopy(user, "cuda.pt");
    QVERIFY(user.lookFor<QAbstractButton>("Drop the optimiser"));
    user.press("Ctrl+W");
    QVERIFY(user.lookFor<QAbstractButton>("Clear state"));
    QVERIFY(!user.lookFor<QAbstractButton>("Drop the optimiser"));
  }
};

QTEST_MAIN(WindowPyTorchTest)
#include "window_pytorch_test.moc"
