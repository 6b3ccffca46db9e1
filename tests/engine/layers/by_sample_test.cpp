#include "engine/compute/by_sample.h"

#include <QTest>

#include "engine/compute/open_cpu.h"
#include "engine/compute/ops.h"
#include "engine/layers/run.h"
#include "tests/support/cases.h"
#include "tests/support/net_builder.h"

using namespace wick;
using namespace wick::compute;

class BySampleTest : public QObject {
  Q_OBJECT

  std::unique_ptr<Backend> backend_ = openCpuBackend();

  static HostTensor counting(const Shape& shape) {
    std::vector<double> values(elementCount(shape));
    for (size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<double>(i));
    return {{Element::Float, shape}, values};
  }

private slots:
  void everyReferenceModelThatIsSplitGivesTheSame() {
    size_t split = 0;
    for (const std::string& name : test::caseNames()) {
      const test::Case reference = test::loadCase(name);
      std::vector<HostTensor> data = reference.input.flatten();
      for (const layers::Mode mode : {layers::Mode::Training, layers::Mode::Evaluation}) {
        layers::Trace traced =
            layers::trace(reference.graph, reference.model, layers::typesOf(reference.input),
                          {Element::Double, mode});
        traced.bind(reference.input);
        const std::vector<Var> inputs = traced.input.flatten();
        for (size_t i = 0; i < data.size(); ++i)
          data[i] = HostTensor(inputs[i].type(), data[i].toDoubles());
        for (const Var output : traced.output.flatten()) {
          const auto program = SampleProgram::of(inputs, output);
          if (!program) continue;
          ++split;
          const double error = test::relativeError(program->evaluate(*backend_, data),
                                                   evaluate(*backend_, {output})[0]);
          QVERIFY2(error < 1e-12, name.c_str());
        }
      }
    }
    QVERIFY(split > 100);
  }

  void samplesThatMeetAreNotSplit() {
    Program program(Element::Float);
    const Var x = input(program, counting({3, 3}));
    QVERIFY(SampleProgram::of({x}, x * x));
    QVERIFY(!SampleProgram::of({x}, x + permute(x, {1, 0})));
    QVERIFY(!SampleProgram::of({x}, x - sum(x, {0})));
    QVERIFY(!SampleProgram::of({x}, softmax(x, 0)));
    QVERIFY(!SampleProgram::of({x}, x * input(program, counting({3, 3}))));
  }

  void aLargeBatchRunsInTheMemoryOfOneSample() {
    test::NetBuilder net;
    const NodeId model =
        net.chain({net.convolution(1, 16, 1), net.relu(), net.convolution(16, 1, 1)});
    const HostTensor images = counting({8, 1, 200, 200});
    // One layer's output takes 20 MB for the whole batch.
    layers::RunRequest request{.input = images, .options = {Element::Float}, .memoryCap = 18 << 20};
    const layers::RunResult split = layers::runModel(*backend_, net.graph, model, request);

    request.layer = model;
    QVERIFY_THROWS_EXCEPTION(MemoryError, layers::runModel(*backend_, net.graph, model, request));
    request.memoryCap = UINT64_MAX;
    const layers::RunResult whole = layers::runModel(*backend_, net.graph, model, request);
    QVERIFY(test::relativeError(split.output.tensor(), whole.output.tensor()) < 1e-6);
  }
};

QTEST_APPLESS_MAIN(BySampleTest)
#include "by_sample_test.moc"
