#include <fmt/format.h>

#include "engine/graph/walk.h"
#include "io/file/atomic_file.h"
#include "io/t7/encoder.h"
#include "io/t7/layout.h"
#include "io/t7/t7.h"

namespace wick {
namespace {

/// Writes a graph depth first, as Torch7 does, from a stack of the values still to come.
class Writer {
public:
  Writer(const Graph& graph, const T7Encoding& encoding, const ByteSink& sink,
         const Progress& progress)
      : graph_(graph),
        format_(encoding.format),
        out_(encoding.format, sink),
        progress_(progress),
        ids_(graph.size()),
        seen_(graph.size()) {
    if (const auto& verbatim = encoding.verbatim;
        verbatim && verbatim->graph.isSameSnapshot(graph)) {
      if (!verbatim->ids.empty()) fileIds_ = &verbatim->ids;
      if (verbatim->format == format_) tail_ = verbatim->tail;
    }
    if (sink && progress.onReport) {
      for (const NodeId id : reachable(graph)) {
        if (const Storage* storage = graph.storage(id)) total_ += storage->bytes();
      }
    }
  }

  uint64_t write() {
    pending_.assign(graph_.roots.rbegin(), graph_.roots.rend());
    while (!pending_.empty()) {
      const Value value = pending_.back();
      pending_.pop_back();
      writeValue(value);
    }
    out_.writePiece(tail_);
    return out_.finish();
  }

private:
  void writeValue(Value value) {
    if (value.isNode()) {
      writeNode(value.id());
    } else if (value.isString()) {
      out_.writeInt(t7::stringTag);
      out_.writeString(value.text());
    } else if (value.isNumber()) {
      out_.writeInt(t7::numberTag);
      out_.writeDouble(*value.toNumber());
    } else if (value.isBoolean()) {
      out_.writeInt(t7::booleanTag);
      out_.writeInt(value.isTrue() ? 1 : 0);
    } else {
      out_.writeInt(t7::nilTag);
    }
  }

  void writeNode(NodeId id) {
    const t7::Tag tag = t7::tagOf(graph_, id);
    out_.writeInt(tag);
    if (tag != t7::plainFunctionTag) {
      const bool isReference = seen_[id];
      seen_[id] = true;
      if (!isReference) ids_[id] = fileIds_ ? (*fileIds_)[id] : ++lastId_;
      out_.writeInt(ids_[id]);
      if (isReference) return;
    }
    if (id % 4096 == 0) progress_.throwIfCancelled();
    graph_.visit(id, [this](const auto& node) { writeBody(node); });
  }

  void writeBody(const Table& table) {
    out_.writeInt(static_cast<int32_t>(table.entries.size()));
    pushEntries(table);
  }

  void writeBody(const Function& function) {
    out_.writeString(function.bytecode.text());
    pending_.push_back(function.upvalues);
  }

  void writeBody(const Tensor& tensor) {
    writeClass(tensor.type.tensorClass(), tensor.version);
    out_.writeInt(static_cast<int32_t>(tensor.size.size()));
    out_.writeLongs(tensor.size);
    out_.writeLongs(tensor.stride);
    out_.writeLong(tensor.offset + 1);
    pending_.push_back(Value::node(tensor.storage));
  }

  void writeBody(const Storage& storage) {
    writeClass(storage.type.storageClass(), storage.version);
    out_.writeLong(storage.count);
    out_.writeElements(
        storage, [this](uint64_t bytes) { progress_.report("Writing", done_ += bytes, total_); });
  }

  void writeBody(const Object& object) {
    writeClass(object.className.text(), object.version);
    const Value fields = Value::node(object.fields);
    switch (object.body) {
      case Object::Body::Fields:
        pending_.push_back(fields);
        break;
      case Object::Body::HeaderAndFields:
        pending_.insert(pending_.end(), {fields, object.extra.at(0)});
        break;
      case Object::Body::FieldsAndList: {
        const size_t pairs = object.extra.size() / 2;
        pending_.insert(pending_.end(), object.extra.rbegin(), object.extra.rend());
        pending_.insert(pending_.end(), {Value::number(static_cast<double>(pairs)), fields});
        break;
      }
      case Object::Body::Hash:
      case Object::Body::Vec: {
        const Table& items = *graph_.table(object.fields);
        out_.writeLong(std::ssize(items.entries));
        pushEntries(items, object.body == Object::Body::Hash);
        break;
      }
      case Object::Body::Counter:
        out_.writeLong(object.extra.at(0).toInteger().value_or(0));
        break;
      case Object::Body::Generator:
        out_.writeRaw(t7::generatorFor(format_, object.extra.at(0).text()));
        break;
      default:
        throw RequestError("Torch7 cannot hold an object of Python's");
    }
  }

  void writeClass(std::string_view name, int version) {
    if (version != unversioned) out_.writeString("V " + std::to_string(version));
    out_.writeString(name);
  }

  void pushEntries(const Table& table, bool withKeys = true) {
    for (size_t i = table.entries.size(); i-- > 0;) {
      pending_.push_back(table.entries[i].value);
      if (withKeys) pending_.push_back(table.entries[i].key);
    }
  }

  const Graph& graph_;
  T7Format format_;
  t7::Encoder out_;
  const Progress& progress_;
  std::vector<Value> pending_;
  SparseArray<int32_t> ids_;
  std::vector<bool> seen_;
  const std::vector<int32_t>* fileIds_ = nullptr;
  Piece tail_;
  int32_t lastId_ = 0;
  uint64_t done_ = 0;
  uint64_t total_ = 0;
};

}  // namespace

void writeT7(const Graph& graph, const T7Encoding& encoding, const ByteSink& sink,
             const Progress& progress) {
  Writer(graph, encoding, sink, progress).write();
}

std::string writeT7ToMemory(const Graph& graph, const T7Encoding& encoding) {
  std::string content;
  writeT7(graph, encoding, [&](std::span<const std::byte> bytes) {
    content.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  });
  return content;
}

void writeT7File(const Graph& graph, const T7Encoding& encoding, const std::filesystem::path& path,
                 const Progress& progress, bool replace) {
  AtomicFile file(path, {.replace = replace, .isDerived = true});
  writeT7(graph, encoding, [&](std::span<const std::byte> bytes) { file.write(bytes); }, progress);
  file.commit();
}

uint64_t predictT7Bytes(const Graph& graph, const T7Encoding& encoding, const Progress& progress) {
  return Writer(graph, encoding, nullptr, progress).write();
}

}  // namespace wick
