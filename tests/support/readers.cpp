#include "tests/support/readers.h"

#include <QJsonDocument>
#include <QProcess>

#include <fmt/format.h>
#include "engine/graph/elements.h"
#include "io/npy/npy.h"
#include "tests/support/files.h"

namespace wick::test {
namespace {

constexpr int patience = 240'000;

class Server {
public:
  Server(const char* variable, const std::string& script) {
    process_.setProcessChannelMode(QProcess::ForwardedErrorChannel);
    process_.start(qEnvironmentVariable(variable), {"-B", dataFile("../export/" + script).c_str()});
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    process_.closeWriteChannel();
    process_.waitForFinished();
  }

  QJsonObject ask(const QString& command, const std::filesystem::path& file, QJsonObject request) {
    static const std::filesystem::path folder = scratchFile("reply").parent_path();
    request["command"] = command;
    request["file"] = file.c_str();
    request["folder"] = folder.c_str();
    process_.write(QJsonDocument(request).toJson(QJsonDocument::Compact) + "\n");
    while (!process_.canReadLine()) {
      if (!process_.waitForReadyRead(patience)) {
        throw Error("the Python readers did not answer: " + process_.errorString().toStdString());
      }
    }
    const QJsonObject reply = QJsonDocument::fromJson(process_.readLine()).object();
    if (reply.contains("error")) throw Error(reply["error"].toString().toStdString());
    return reply;
  }

private:
  QProcess process_;
};

}  // namespace

QJsonObject callReader(const QString& command, const std::filesystem::path& file,
                       QJsonObject arguments) {
  static Server server("WICK_PYTHON", "readers.py");
  return server.ask(command, file, std::move(arguments));
}

QJsonObject callPyTorch(const QString& command, const std::filesystem::path& file,
                        QJsonObject arguments) {
  static Server server("WICK_PYTORCH", "models.py");
  return server.ask(command, file, std::move(arguments));
}

QJsonArray asFiles(const layers::Tensors& tensors, qsizetype run) {
  static const std::filesystem::path folder = scratchFile("input").parent_path();
  QJsonArray files;
  tensors.forEach([&](const compute::HostTensor& tensor) {
    Graph graph;
    const NodeId id = layers::addTensors(graph, tensor).id();
    const std::filesystem::path file = folder / fmt::format("{}-{}.npy", run, files.size());
    writeNpy(graph, *graph.tensor(id), file);
    files.append(file.c_str());
  });
  return files;
}

Array arrayOf(const Graph& graph, NodeId tensor) {
  const Tensor view = viewOf(graph, tensor);
  return {view.type.scalar, view.size, readDoubles(graph, tensor)};
}

Array arrayIn(const QJsonValue& path) {
  Graph graph;
  const NodeId tensor = readNpy(graph, path.toString().toStdString());
  return arrayOf(graph, tensor);
}

}  // namespace wick::test
