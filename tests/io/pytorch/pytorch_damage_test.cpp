#include "engine/graph/path.h"
#include "engine/graph/python.h"
#include "io/format/output.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/pytorch.h"

using namespace wick;
using namespace wick::test;
using namespace std::string_literals;
namespace fs = std::filesystem;

namespace {

std::string referenceBytes(std::string_view name) {
  return readBytes(dataFile("pytorch") / name);
}

QString refusalOf(const std::string& bytes) {
  return messageOf([&] { Checkpoint::fromContent(bytes); });
}

std::string safetensorsOf(const std::string& header, size_t dataBytes) {
  return littleEndian(header.size(), 8) + header + std::string(dataBytes, '\0');
}

fs::path copyOfShards() {
  const fs::path folder = scratchFile("shards");
  fs::copy(dataFile("pytorch/sharded_safetensors"), folder);
  return folder;
}

}  // namespace

class PyTorchDamageTest : public QObject {
  Q_OBJECT

private slots:
  void aCutDownloadSaysWhatIsMissingAndWhatIsWhole() {
    const std::string flat = referenceBytes("tied_metadata.safetensors");
    WICK_VERIFY_CONTAINS(
        refusalOf(flat.substr(0, flat.size() - 100)),
        R"(missing 100 bytes. Whole: 2 of 3 tensors, namely ["embed.weight"], ["mix.bias"]. Not whole: ["mix.weight"])");
    const std::string legacy = referenceBytes("state_dict_legacy.pt");
    WICK_VERIFY_CONTAINS(refusalOf(legacy.substr(0, legacy.size() - 3)),
                         "missing 3 bytes. Whole: 8 of 9 tensors");
    const std::string zip = referenceBytes("tied.pt");
    const size_t last = zip.find("PK\7\10", zip.find("/data/2"));
    WICK_VERIFY_CONTAINS(
        refusalOf(zip.substr(0, last - 4)),
        "missing 4 bytes of tensor data, and the end of the archive. Whole: 3 of 4");
    WICK_VERIFY_CONTAINS(refusalOf(zip.substr(0, zip.size() - 30)),
                         "only the end of the archive. Whole: 4 of 4");
    for (const std::string& whole : {flat, legacy, zip}) {
      for (size_t size = 20; size < whole.size(); size += 211)
        WICK_VERIFY_CONTAINS(refusalOf(whole.substr(0, size)), "cut off");
    }
  }

  void aWrongCrcIsFoundAndNotLaundered() {
    std::string bytes = referenceBytes("tied.pt");
    bytes[bytes.find("/data/0") + 1000] ^= 1;
    const Checkpoint file = Checkpoint::fromContent(bytes);
    const Finding first = file.check().at(0);
    QCOMPARE(first.kind, FindingKind::WrongCrc);
    QCOMPARE(first.places.at(0).path, R"(["embed.weight"])");
    QVERIFY(file.save({.target = scratchFile("copy.pt")}).written);
    QVERIFY(!file.edit({{EditKind::Drop, "mix"}})
                 .checkpoint.save({.target = scratchFile("edited.pt")})
                 .written);
    QVERIFY(file.edit({{EditKind::Extract, "mix"}})
                .checkpoint.save({.target = scratchFile("part.pt")})
                .written);
  }

  void aMissingShardIsAnErrorAndStopsASave() {
    const fs::path folder = copyOfShards();
    fs::remove(folder / "model-00002-of-00003.safetensors");
    const Checkpoint file = Checkpoint::open(folder);
    QCOMPARE(findingKinds(file), QStringList{"missing-shard"});
    WICK_VERIFY_CONTAINS(QString::fromStdString(file.file().warning),
                         "model-00002-of-00003.safetensors is missing");
    WICK_VERIFY_CONTAINS(messageOf([&] { file.save({.target = scratchFile("a.safetensors")}); }),
                         "not whole");
    WICK_VERIFY_CONTAINS(
        messageOf([&] { file.exportTo({.target = scratchFile("b.safetensors")}); }), "not whole");
  }

  void aShardOfAnEarlierSaveIsStale() {
    const fs::path folder = copyOfShards();
    fs::copy(folder / "model-00001-of-00003.safetensors",
             folder / "model-00001-of-00002.safetensors");
    QCOMPARE(findingKinds(Checkpoint::open(folder)), QStringList{"stale-shard"});
  }

  void anIndexNamesOnlyFilesBesideIt() {
    const fs::path index = copyOfShards() / "model.safetensors.index.json";
    writeBytes(index, R"({"weight_map": {"a": "../other.safetensors"}})");
    WICK_VERIFY_CONTAINS(messageOf([&] { Checkpoint::open(index); }), "not a file beside it");
  }

  void aCallWhoseResultIsThrownAwayIsStillNamed() {
    const Checkpoint clean = Checkpoint::fromContent(pickleOf("]"));
    const Checkpoint file = Checkpoint::fromContent(pickleOf("cshutil\nwhich\n)R0]"));
    QCOMPARE(file.check().at(0).kind, FindingKind::CallsOnLoad);
    WICK_VERIFY_CONTAINS(QString::fromStdString(file.check().at(0).message), "shutil.which");
    QCOMPARE(clean.compareWith(file, {}).verdict, Verdict::Differs);
    QCOMPARE(file.compareWith(file, {}).verdict, Verdict::PartlyVerified);
  }

  void aTensorMayBeAnyPartOfACall() {
    Graph graph = openPyTorch("wrapped.pt").graph();
    const NodeId call = valueAt(graph, resolvePath(graph, "parameter_with_state")).id();
    graph.edit<Object>(call).extra[stateSlot] = Value::node(graph.addTensor({Scalar::Float}, {3}));
    graph.edit<Table>(graph.roots[0].id()).set(graph.string("plain"), {});
    const Checkpoint file = Checkpoint::fromContent(bytesOf(graph, "zip"));
    QCOMPARE(std::ranges::count(file.inventory().views(), Role::Parameter, &View::role), 4);
    QCOMPARE(findingKinds(file), QStringList());
  }

  void readsWhatPython2Wrote() {
    const Checkpoint file = Checkpoint::fromContent(
        pickleOf("ccollections\nOrderedDict\n](](U\001aI5000000000\ne](U\1\351I01\nee\205R"));
    const auto at = [&](const char* path) {
      return describeValue(file.graph(), valueAt(file.graph(), resolvePath(file.graph(), path)));
    };
    QCOMPARE(at("a"), "5000000000");
    QCOMPARE(at(R"(["\233"])"), "True");
  }

  void anyDepthIsReadAndWritten() {
    constexpr size_t depth = 50'000;
    const Checkpoint file =
        Checkpoint::fromContent(pickleOf(repeated("]", depth) + repeated("a", depth - 1)));
    QCOMPARE(file.save({.target = scratchFile("deep.pt")}).verification.verdict, Verdict::Verified);
  }

  void aValueThatDoublesStaysSmall() {
    const Checkpoint file = Checkpoint::fromContent(pickleOf("]" + repeated("2\x86", 200)));
    const SaveResult result = file.save({.target = scratchFile("doubled.pt")});
    QCOMPARE(result.verification.verdict, Verdict::Verified);
    QVERIFY(result.bytes < 5000);
  }

  void namesTheFaultOfAPickle() {
    const std::string copies = "c__builtin__\nset\nq\0]("s + repeated("N", 20000) + "e\205q\1" +
                               repeated("h\0h\1R0"s, 20000);
    const std::pair<std::string, const char*> faults[]{
        {"]r\xff\xff\xff\x7f", "far past all others"},
        {"h\7", "never made"},
        {"\x8e\xff\xff\xff\xff\xff\xff\xff\x7f", "cut off"},
        {copies, "too many times over"},
        {"}(K\1NK\1Nu", "repeats a key"},
        {"NNa", "cannot take them"},
        {"t", "lacks its mark"},
        {"\x82\1", "0x82 is no instruction"},
        {"NQ", "where there can be none"},
        {"c\n\n", "no proper name"}};
    for (const auto& [instructions, message] : faults)
      WICK_VERIFY_CONTAINS(refusalOf(pickleOf(instructions)), message);
  }

  void refusesDeflateBombs() {
    const std::string small = pickleOf("]");
    QCOMPARE(refusalOf(deflatedPickle(small, small.size())), "no error");
    WICK_VERIFY_CONTAINS(refusalOf(deflatedPickle(small, 4'000'000'000)),
                         "claims more bytes than it can hold");
    WICK_VERIFY_CONTAINS(refusalOf(deflatedPickle(small, 100)), "is damaged");
    const std::string large = pickleOf(std::string(8'000'000, ']'));
    WICK_VERIFY_CONTAINS(refusalOf(deflatedPickle(large, large.size())), "more than Wick accepts");
  }

  void namesTheFaultOfSafetensors() {
    const auto entry = [](const char* type, const char* shape, const char* offsets) {
      return fmt::format(R"({{"a":{{"dtype":"{}","shape":{},"data_offsets":{}}}}})", type, shape,
                         offsets);
    };
    QCOMPARE(refusalOf(safetensorsOf(entry("F4", "[2,4]", "[0,4]"), 4)), "no error");
    WICK_VERIFY_CONTAINS(refusalOf(safetensorsOf(entry("F33", "[1]", "[0,4]"), 4)),
                         "unknown dtype");
    WICK_VERIFY_CONTAINS(refusalOf(safetensorsOf(entry("F32", "[2]", "[0,4]"), 4)),
                         "do not span the 8 bytes");
    WICK_VERIFY_CONTAINS(refusalOf(safetensorsOf(entry("F32", "[-1]", "[0,4]"), 4)),
                         "no proper shape");
    WICK_VERIFY_CONTAINS(refusalOf(safetensorsOf(entry("F32", "[1]", "[4,8]"), 8)),
                         "leaves a hole");
    WICK_VERIFY_CONTAINS(refusalOf(safetensorsOf(entry("F32", "[1]", "[0,4]"), 5)),
                         "1 byte after its last tensor");
    WICK_VERIFY_CONTAINS(refusalOf(safetensorsOf("{\"a\":", 0)), "not valid JSON");
  }

  void aHeaderOfAnyLengthIsSafetensors() {
    // These lengths start as a pickle and as Torch7's ASCII do.
    for (const size_t length : {0x280, 0xa33})
      QCOMPARE(Checkpoint::fromContent(safetensorsOf("{}" + std::string(length - 2, ' '), 0))
                   .format()
                   .name(),
               "safetensors");
  }
};

QTEST_GUILESS_MAIN(PyTorchDamageTest)
#include "pytorch_damage_test.moc"
