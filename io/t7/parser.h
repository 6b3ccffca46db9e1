#pragma once

#include <fmt/format.h>

#include <unordered_map>
#include <vector>

#include "io/t7/decoder.h"
#include "io/t7/words.h"

namespace wick::t7 {

/// Builds the graph of a file under one guess at its format. Open tables and objects are kept on a
/// stack of its own, so the depth of the file costs no call stack.
class Parser {
public:
  struct Guess {
    T7Format format = T7Format::Binary;
    /// The file is several files end to end, each numbering its objects from 1.
    bool idsRestart = false;
  };

  Parser(Content content, Guess guess, const Progress& progress);

  /// Fills in the graph and the encoding. A FormatError names the offset and the path.
  T7File parse();

  /// After `parse` has failed: the whole top-level values, if only a later one is cut off. Torch7
  /// loads those too, and a log that was appended to often ends so.
  std::optional<T7File> salvage();

  bool isCutOff() const { return isCutOff_; }
  uint64_t valuesRead() const { return valuesRead_; }

  /// A later top-level value had the id 1, so `idsRestart` is worth a try.
  bool mayRestartIds() const { return mayRestartIds_; }

private:
  /// A node whose values are still to come.
  struct Frame {
    NodeId node = noNode;
    NodeKind kind = NodeKind::Table;
    /// The node itself, as its kind. It stays where it is while the file is read.
    void* content = nullptr;
    /// Room for all entries of a table, which gets them when it is whole.
    Entry* entries = nullptr;
    uint64_t filled = 0;
    uint64_t expected = 0;
  };

  struct Checked {
    SharedShape size;
    SharedShape stride;
    int64_t span = 0;
  };

  T7File result(Piece tail);
  void parseRoot();
  void parseValue();
  void parseRareValue(int32_t tag);
  void parseIdentified(int32_t tag);
  /// Delivers the node if it has been read before, and else makes the id that of the next node.
  bool deliverKnown(int32_t tag, int32_t id);
  void beginTable();
  void beginFunction(int32_t tag);
  void beginObject();
  void beginInstance(const Word& word, int version);
  void beginTensor(TensorType type, int8_t version);
  /// Starts on the values of the node that was added last.
  void begin(void* content, uint64_t expected, Entry* entries = nullptr);
  void deliver(Value value);
  void deliverToRoots(Value value);
  void deliverToOther(Frame& frame, Value value);
  void deliverToEntry(Entry& entry, bool isValue, Value value);
  void noteSwap();
  void deliverToTable(Table& table, bool isValue, Value value);
  void deliverToTensor(Tensor& tensor, Value value);
  void deliverToObject(Frame& frame, Value value);
  void checkView(const Tensor& tensor);
  void checkNewView(const Tensor& tensor, int64_t available) const;
  void expectTableBody() const;
  uint64_t checkedCount(int64_t count, std::string_view what) const;
  NodeId nodeWithId(int32_t id) const;
  void remember(int32_t id, NodeId node);
  /// Out of line, so that the functions that run for every value stay small.
  template <typename... Details>
  [[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Details...> cause,
                                                   Details... details) const {
    in_.fail(fmt::format(cause, std::move(details)...));
  }
  [[noreturn]] void failCount(int64_t count, std::string_view what) const;
  [[noreturn]] void failStorage(const Tensor& tensor, Value storage) const;
  FormatError placed(std::string_view cause, uint64_t offset);
  /// Lets the tables that are still open show the entries that they have so far.
  void showOpenEntries();
  std::string path() const;

  Decoder in_;
  Guess guess_;
  Graph graph_;
  std::shared_ptr<Arena> arena_ = std::make_shared<Arena>();
  Words words_{graph_};
  std::vector<Frame> stack_;
  std::array<Checked, 64> checked_{};
  /// The ids from 1 to this are those of the first nodes, in order. In most files that is all.
  int32_t inOrder_ = 0;
  /// The nodes with the ids that follow; then any others.
  std::vector<NodeId> numbered_;
  std::unordered_map<int32_t, NodeId> irregular_;
  /// By node. Empty as long as the numbering is Torch7's.
  std::vector<int32_t> fileIds_;
  /// How many more table entries the file has room for. Larger claims reserve no memory.
  uint64_t entryBudget_ = 0;
  /// The first entry with an object for its key and a string for its value.
  std::optional<FormatError> firstSwap_;
  uint64_t valuesRead_ = 0;
  size_t nilRoots_ = 0;
  size_t wholeRoots_ = 0;
  uint64_t wholeBytes_ = 0;
  bool isCutOff_ = false;
  bool mayRestartIds_ = false;
};

}  // namespace wick::t7
