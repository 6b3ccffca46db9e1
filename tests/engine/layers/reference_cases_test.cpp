// Every case that Torch7 computed, forward and backward, in both precisions.

#include <QTest>

#include "engine/compute/open_cpu.h"
#include "tests/support/cases.h"

using namespace wick;
using compute::Element;

class ReferenceCasesTest : public QObject {
  Q_OBJECT

  std::unique_ptr<compute::Backend> backend_ = compute::openCpuBackend();

private slots:
  void matchesTorch7_data() {
    QTest::addColumn<QString>("name");
    for (const std::string& name : test::caseNames()) {
      QTest::newRow(name.c_str()) << QString::fromStdString(name);
    }
  }

  void matchesTorch7() {
    QFETCH(QString, name);
    const test::Case reference = test::loadCase(name.toStdString());
    for (const Element precision : {Element::Double, Element::Float}) {
      const std::string problems = test::checkCase(*backend_, reference, precision);
      QVERIFY2(problems.empty(), problems.c_str());
    }
  }

  void noticesAWrongResult() {
    test::Case reference = test::loadCase("layers/Linear");
    const compute::HostTensor& bias = reference.expected.gradParameters.at(1);
    std::vector<double> values = bias.toDoubles();
    values[0] += 1e-6;
    reference.expected.gradParameters[1] = compute::HostTensor(bias.type, values);
    QVERIFY(test::checkCase(*backend_, reference, Element::Double)
                .starts_with("gradParameters[2] is off"));
  }
};

QTEST_APPLESS_MAIN(ReferenceCasesTest)
#include "reference_cases_test.moc"
