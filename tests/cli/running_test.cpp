// wick run on pictures and layers, and wick profile.

#include <turbojpeg.h>

#include <QJsonArray>
#include <cmath>

#include "engine/graph/elements.h"
#include "io/checkpoint/checkpoint.h"
#include "io/image/image.h"
#include "io/input/input.h"
#include "io/t7/t7.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/net_builder.h"
#include "tests/support/wick_process.h"

using namespace wick;
using namespace wick::test;

class RunningTest : public QObject {
  Q_OBJECT

  const Bitmap primaries{1, 3, 3, {255, 0, 0, 0, 255, 0, 0, 51, 255}};

  static std::string saved(const Graph& graph) {
    std::string file = scratchFile("model.t7");
    writeT7File(graph, {}, file);
    return file;
  }

  static std::string saved(const Bitmap& bitmap) {
    std::string file = scratchFile("picture.png");
    writePng(bitmap, file, false);
    return file;
  }

  static std::string identity() {
    NetBuilder net;
    return saved(net.file(net.chain({net.module("nn.Identity")})));
  }

  static WickResult run(const std::string& model, std::vector<std::string> options) {
    options.insert(options.begin(), {"run", model});
    WickResult result = runWick(options);
    if (result.status != 0) throw std::runtime_error(result.err.toStdString());
    return result;
  }

  static std::vector<double> outputOf(const std::string& model, std::vector<std::string> options) {
    const std::string out = scratchFile("out.npy");
    options.insert(options.end(), {"-o", out});
    run(model, options);
    if (!readBytes(out).starts_with("\x93NUMPY")) throw std::runtime_error("not a .npy file");
    const InputFile file = readInput(out);
    std::vector<double> values = readDoubles(file.graph, file.input.id());
    for (double& value : values) value = std::round(value * 1000) / 1000;
    return values;
  }

  static Bitmap pictureOf(const std::string& model, std::vector<std::string> options) {
    const std::string out = scratchFile("out.PNG");
    options.insert(options.end(), {"-o", out});
    run(model, options);
    return readPicture(out);
  }

  using Values = std::vector<double>;

private slots:
  void turnsPixelsIntoNumbers() {
    const std::string model = identity();
    const std::string input = saved(primaries);
    QCOMPARE(outputOf(model, {"--input", input}), (Values{1, 0, 0, 0, 1, 0.2, 0, 0, 1}));
    QCOMPARE(outputOf(model, {"--input", input, "--range=-1,1", "--channels", "bgr"}),
             (Values{-1, -1, 1, -1, 1, -0.6, 1, -1, -1}));
    QCOMPARE(outputOf(model, {"--input", input, "--mean", "1, 0, 0.5", "--std", "0.5"}),
             (Values{0, -2, -2, 0, 2, 0.4, -1, -1, 1}));
    QCOMPARE(outputOf(model, {"--input", input, "--preset", "caffe"})[2], 151.061);
    QCOMPARE(outputOf(model, {"--input", saved(Bitmap{2, 2, 1, {0, 51, 102, 255}}), "--size", "1"}),
             Values{0.4});
  }

  void drawsThePictureThatWentIn() {
    for (const char* preset : {"unit", "imagenet", "caffe", "signed", "bytes"})
      QCOMPARE(pictureOf(identity(), {"--input", saved(primaries), "--preset", preset}).bytes,
               primaries.bytes);
  }

  void readsAJpeg() {
    const std::unique_ptr<void, int (*)(tjhandle)> encoder(tjInitCompress(), tjDestroy);
    const std::vector<uint8_t> orange{255, 102, 0};
    std::string content(tjBufSize(1, 1, TJSAMP_444), 0);
    auto* start = reinterpret_cast<unsigned char*>(content.data());
    auto size = content.size();
    QCOMPARE(tjCompress2(encoder.get(), orange.data(), 1, 0, 1, TJPF_RGB, &start, &size, TJSAMP_444,
                         100, TJFLAG_NOREALLOC),
             0);
    const std::string file = scratchFile("photo");
    writeBytes(file, content.substr(0, size));
    const Values values = outputOf(identity(), {"--input", file});
    for (size_t i = 0; i < 3; ++i) QVERIFY(std::abs(255 * values.at(i) - orange[i]) < 2);
    for (const std::string& whole : {content.substr(0, size), readBytes(saved(primaries))}) {
      writeBytes(file, whole.substr(0, whole.size() / 2));
      WICK_VERIFY_CONTAINS(runWick({"run", identity(), "--input", file}).err,
                           "cannot read the picture");
    }
  }

  void fitsThePictureToTheModel() {
    const WickResult scaled = run(checkpointFile("convnet"), {"--input", saved(primaries)});
    WICK_VERIFY_CONTAINS(scaled.out + scaled.err, "scaled to 16x16");
    NetBuilder net;
    const NodeId grey =
        net.set(net.convolution(1, 1, 1),
                {{"weight", net.tensor({1, 1, 1, 1}, {1})}, {"bias", net.tensor({1}, {0})}});
    QCOMPARE(outputOf(saved(net.file(grey)), {"--input", saved(primaries)}),
             (Values{0.299, 0.587, 0.231}));
    WICK_VERIFY_CONTAINS(
        runWick({"run", checkpointFile("convnet"), "--input", saved(primaries), "--size", "9"}).err,
        "does not take this picture");
  }

  void namesLabelsAndUsesTheHeldMean() {
    NetBuilder net;
    const NodeId names = net.graph.addArray(
        {net.graph.string("red"), net.graph.string("green"), net.graph.string("blue")});
    const std::string model =
        saved(net.file(net.set(net.graph.add(Table()), {{"model", net.module("nn.Identity")},
                                                        {"classes", names},
                                                        {"mean", net.tensor({3}, {0, 0, 0.9})}})));
    const auto labels = [&](const char* mean) {
      return run(model, {"--input", saved(primaries), "--as", "labels", "--mean", mean, "--json"})
          .json()["classes"]
          .toArray();
    };
    QCOMPARE(labels("0").size(), 3);
    QCOMPARE(labels("file").size(), 2);
    QCOMPARE(labels("file").at(0)["name"], "green");
  }

  void showsTheScoresOfACellAndNotItsState() {
    NetBuilder net;
    const NodeId names =
        net.graph.addArray({net.graph.string("a"), net.graph.string("b"), net.graph.string("c")});
    const NodeId cell = net.container("nn.ConcatTable", {net.linear(4, 5), net.linear(4, 3)});
    const std::string model =
        saved(net.file(net.set(net.graph.add(Table()), {{"model", cell}, {"classes", names}})));
    const QJsonArray classes = run(model, {"--shape", "1x4", "--json"}).json()["classes"].toArray();
    QCOMPARE(classes.size(), 3);
    QCOMPARE(classes[0]["name"].toString().size(), 1);
  }

  void givesOneLayerInTheChosenMode() {
    NetBuilder net;
    const std::string model = saved(
        net.file(net.chain({net.module("nn.MulConstant", {{"constant_scalar", 2}}),
                            net.module("nn.Dropout", {{"p", 0.5}, {"v2", true}, {"train", true}}),
                            net.module("nn.MulConstant", {{"constant_scalar", 3}})})));
    const std::string input = saved(Bitmap{8, 8, 1, std::vector<uint8_t>(64, 255)});
    QCOMPARE(outputOf(model, {"--input", input, "--layer", "modules[1]"}), Values(64, 2));
    QCOMPARE(outputOf(model, {"--input", input, "--mode", "evaluate"}), Values(64, 6));
    QCOMPARE(std::ranges::max(outputOf(model, {"--input", input})), 12);
    WICK_VERIFY_CONTAINS(run(model, {"--input", input}).out, "in training mode");
    const QJsonObject report =
        run(model, {"--input", input, "--layer", "modules[1]", "--mode", "evaluate", "--json"})
            .json();
    QCOMPARE(report["mode"], "evaluate");
    QCOMPARE(report["statistics"]["gradient"]["mean"], 3);
  }

  void namesTheFirstNan() {
    NetBuilder net;
    const NodeId spoilt = net.set(net.linear(2, 2), {{"bias", net.tensor({2}, {0, NAN})}});
    const NodeId model = net.chain({net.linear(3, 2), net.chain({spoilt}), net.module("nn.Tanh")});
    QCOMPARE(run(saved(net.file(model)), {"--json"}).json()["first_nan"], "modules[2].modules[1]");
  }

  void refusesWhatWouldLoseOrMislabelAFile() {
    const std::string model = identity();
    const std::string before = readBytes(model);
    WICK_VERIFY_CONTAINS(runWick({"run", model, "--shape", "2", "-o", model, "--force"}).err,
                         "the model itself");
    QCOMPARE(readBytes(model), before);
    const std::string jpeg = scratchFile("out.jpg");
    QCOMPARE(runWick({"run", model, "--shape", "2", "-o", jpeg}).status, 2);
    QVERIFY(!std::filesystem::exists(jpeg));
    WICK_VERIFY_CONTAINS(runWick({"run", model, "--shape", "2", "--mean", "1"}).err,
                         "is for a PNG or JPEG");
  }

  void profilesAModel() {
    NetBuilder net;
    const std::string model =
        saved(net.file(net.chain({net.linear(10, 20), net.module("nn.Tanh")})));
    const QJsonObject report =
        runWick({"profile", model, "--shape", "4x10", "--budget", "1MB", "--time", "--json"})
            .json();
    QCOMPARE(report["parameters"], 220);
    QCOMPARE(report["flops"], 2 * 4 * 200);
    const QJsonValue tanh = report["modules"][2];
    QCOMPARE(tanh["inference_bytes"], 4 * 20 * 4);
    QCOMPARE(tanh["training_bytes"], 2 * 4 * 20 * 4);
    QVERIFY(tanh["backward_seconds"].toDouble() > 0);
    // A sample takes two outputs, two gradInputs and an element of addBuffer.
    QCOMPARE(report["largest_batch"], (1'000'000 - 2 * 220 * 4) / (4 * (20 + 20 + 20 + 10 + 1)));
    WICK_VERIFY_CONTAINS(runWick({"profile", model, "--shape", "4x11"}).err, "modules[1]");
  }

  void plansTimeStepsOnlyWhereThereAreAny() {
    const QString plain = runWick({"plan", checkpointFile("convnet")}).out;
    WICK_VERIFY_CONTAINS(plain, "no time steps");
    QVERIFY(!plain.contains("50 steps"));
    WICK_VERIFY_CONTAINS(runWick({"plan", checkpointFile("sequencer-lstm")}).out, "50 steps");
  }
};

QTEST_GUILESS_MAIN(RunningTest)
#include "running_test.moc"
