#include "tests/bench/resnet50.h"

#include <cmath>
#include <functional>

#include "tests/bench/noise.h"

namespace wick::bench {
namespace {

constexpr TensorType floats{Scalar::Float};
constexpr TensorType longs{Scalar::Long};

/// A tensor passed between modules: its shape, and the object that the producer keeps it in.
struct Diagram {
  Shape shape;
  NodeId tensor = noNode;
};

struct Layer {
  NodeId module = noNode;
  Diagram output;
  /// Given the module's gradOutput, sets its gradInput and returns that.
  std::function<NodeId(NodeId)> backward;
};

using Numbers = std::initializer_list<std::pair<const char*, int64_t>>;

class Builder {
public:
  explicit Builder(int64_t trainedBatch) : batch_(trainedBatch) {}

  Graph build() {
    std::vector<Layer> layers{convolution({{std::max<int64_t>(batch_, 1), 3, 224, 224}}, 64, 7, 2)};
    const auto last = [&] { return layers.back().output; };
    layers.push_back(batchNorm(last()));
    layers.push_back(relu(last()));
    layers.push_back(maxPooling(last()));
    for (const auto& [width, blocks] : {std::pair{64, 3}, {128, 4}, {256, 6}, {512, 3}}) {
      std::vector<Layer> stage{bottleneck(last(), width, width == 64 ? 1 : 2)};
      for (int i = 1; i < blocks; ++i) stage.push_back(bottleneck(stage.back().output, width, 1));
      layers.push_back(sequential(stage));
    }
    layers.push_back(averagePooling(last()));
    layers.push_back(view(last()));
    layers.push_back(linear(last(), 1000));
    const Layer model = sequential(layers);
    model.backward(noNode);
    if (batch_ > 0) {
      // Training has no use for the images' gradient, and fb.resnet.torch turns it off.
      set(model.module, "gradInput", noNode);
      set(layers[0].module, "gradInput", noNode);
      set(layers[0].module, "fgradInput", graph_.addTensor(floats));
    }
    graph_.roots = {Value::node(model.module)};
    return graph_;
  }

private:
  NodeId module(const char* className, Numbers settings = {}, int version = 1) {
    const NodeId id = graph_.addObject(className, version);
    graph_.setField(id, "_type", graph_.string(floats.tensorClass()));
    graph_.setField(id, "train", Value::boolean(true));
    for (const auto& [name, number] : settings) {
      graph_.setField(id, name, Value::number(static_cast<double>(number)));
    }
    return id;
  }

  NodeId set(NodeId module, const char* field, NodeId node) {
    graph_.setField(module, field, Value::node(node));
    return node;
  }

  NodeId noise(const Shape& shape, float centre, float spread) {
    return graph_.addTensor(floats, shape, noiseBytes(++seed_, centre, spread));
  }

  NodeId buffer(const Shape& shape) {
    return batch_ > 0 ? noise(shape, 0, 1) : graph_.addTensor(floats);
  }

  /// Another tensor over the same storage.
  NodeId viewOf(NodeId tensor, const Shape& shape) {
    if (batch_ == 0) return graph_.addTensor(floats);
    Tensor view = *graph_.tensor(tensor);
    view.size = shape;
    view.stride = denseStrides(shape);
    return graph_.add(view);
  }

  NodeId array(const std::vector<NodeId>& nodes) {
    std::vector<Value> values(nodes.size());
    std::transform(nodes.begin(), nodes.end(), values.begin(), Value::node);
    return graph_.addArray(values);
  }

  /// He's initialisation.
  void addWeight(NodeId id, const Shape& shape) {
    const int64_t fanIn = elementCount(shape) / shape[0];
    set(id, "weight", noise(shape, 0, std::sqrt(6 / static_cast<float>(fanIn))));
    set(id, "gradWeight", noise(shape, 0, 0.01F));
  }

  void addBias(NodeId id, int64_t size) {
    set(id, "bias", noise({size}, 0, 0.1F));
    set(id, "gradBias", noise({size}, 0, 0.01F));
  }

  /// A layer with an output and a gradInput of its own.
  Layer ordinary(NodeId id, const Diagram& input, const Shape& output) {
    const NodeId gradInput = set(id, "gradInput", buffer(input.shape));
    return {id, {output, set(id, "output", buffer(output))}, [=](NodeId) { return gradInput; }};
  }

  /// A layer whose output and gradInput are views of what it is given.
  Layer viewing(NodeId id, const Diagram& input, const Shape& output) {
    return {id,
            {output, set(id, "output", viewOf(input.tensor, output))},
            [=, this](NodeId gradOutput) {
              return set(id, "gradInput", viewOf(gradOutput, input.shape));
            }};
  }

  Layer convolution(const Diagram& input, int64_t planes, int64_t kernel, int64_t stride) {
    const int64_t inputPlanes = input.shape[1];
    const NodeId id = module("nn.SpatialConvolution", {{"nInputPlane", inputPlanes},
                                                       {"nOutputPlane", planes},
                                                       {"kW", kernel},
                                                       {"kH", kernel},
                                                       {"dW", stride},
                                                       {"dH", stride},
                                                       {"padW", kernel / 2},
                                                       {"padH", kernel / 2}});
    addWeight(id, {planes, inputPlanes, kernel, kernel});
    const int64_t side = input.shape[2] / stride;
    const Shape unfolded{input.shape[0], inputPlanes * kernel * kernel, side * side};
    set(id, "finput", buffer(unfolded));
    set(id, "fgradInput", buffer(unfolded));
    return ordinary(id, input, {input.shape[0], planes, side, side});
  }

  Layer batchNorm(const Diagram& input) {
    const Shape planes{input.shape[1]};
    const NodeId id = module("nn.SpatialBatchNormalization", {}, 2);
    graph_.setField(id, "affine", Value::boolean(true));
    graph_.setField(id, "eps", Value::number(1e-5));
    graph_.setField(id, "momentum", Value::number(0.1));
    set(id, "weight", noise(planes, 0.7F, 0.2F));
    set(id, "gradWeight", noise(planes, 0, 0.01F));
    addBias(id, planes[0]);
    set(id, "running_mean", noise(planes, 0, 0.1F));
    set(id, "running_var", noise(planes, 1, 0.2F));
    set(id, "save_mean", buffer(planes));
    set(id, "save_std", buffer(planes));
    return ordinary(id, input, input.shape);
  }

  Layer relu(const Diagram& input) {
    const NodeId id = module("nn.ReLU", {{"threshold", 0}, {"val", 0}});
    graph_.setField(id, "inplace", Value::boolean(true));
    return viewing(id, input, input.shape);
  }

  Layer maxPooling(const Diagram& input) {
    const NodeId id =
        module("nn.SpatialMaxPooling",
               {{"kW", 3}, {"kH", 3}, {"dW", 2}, {"dH", 2}, {"padW", 1}, {"padH", 1}});
    graph_.setField(id, "ceil_mode", Value::boolean(false));
    const Shape output{input.shape[0], input.shape[1], input.shape[2] / 2, input.shape[3] / 2};
    set(id, "indices", graph_.addTensor(longs, batch_ > 0 ? output : Shape()));
    return ordinary(id, input, output);
  }

  Layer averagePooling(const Diagram& input) {
    const NodeId id =
        module("nn.SpatialAveragePooling",
               {{"kW", 7}, {"kH", 7}, {"dW", 1}, {"dH", 1}, {"padW", 0}, {"padH", 0}});
    graph_.setField(id, "ceil_mode", Value::boolean(false));
    graph_.setField(id, "count_include_pad", Value::boolean(true));
    graph_.setField(id, "divide", Value::boolean(true));
    return ordinary(id, input, {input.shape[0], input.shape[1], 1, 1});
  }

  Layer view(const Diagram& input) {
    const int64_t features = input.shape[1];
    const NodeId id = module("nn.View", {{"numElements", features}, {"numInputDims", 3}});
    const auto size = std::as_bytes(std::span(&features, 1));
    set(id, "size",
        graph_.add(
            Storage{.type = longs, .count = 1, .data = ownedBytes({size.begin(), size.end()})}));
    return viewing(id, input, {input.shape[0], features});
  }

  Layer linear(const Diagram& input, int64_t classes) {
    const NodeId id = module("nn.Linear");
    addWeight(id, {classes, input.shape[1]});
    addBias(id, classes);
    if (batch_ > 0) set(id, "addBuffer", noise({batch_}, 1, 0));
    return ordinary(id, input, {input.shape[0], classes});
  }

  Layer identity(const Diagram& input) {
    const NodeId id = module("nn.Identity");
    set(id, "output", input.tensor);
    return {id, input, [=, this](NodeId gradOutput) { return set(id, "gradInput", gradOutput); }};
  }

  Layer sequential(const std::vector<Layer>& layers) {
    const NodeId id = module("nn.Sequential");
    std::vector<NodeId> modules(layers.size());
    std::transform(layers.begin(), layers.end(), modules.begin(),
                   [](const Layer& layer) { return layer.module; });
    set(id, "modules", array(modules));
    set(id, "output", layers.back().output.tensor);
    return {id, layers.back().output, [=, this](NodeId gradient) {
              for (size_t i = layers.size(); i-- > 0;) gradient = layers[i].backward(gradient);
              return set(id, "gradInput", gradient);
            }};
  }

  /// A ConcatTable of the two, and an in-place CAddTable.
  std::vector<Layer> residual(const Diagram& input, const Layer& branch, const Layer& shortcut) {
    const NodeId fork = module("nn.ConcatTable");
    set(fork, "modules", array({branch.module, shortcut.module}));
    const NodeId outputs =
        set(fork, "output", array({branch.output.tensor, shortcut.output.tensor}));
    const auto forkBackward = [=, this](NodeId gradients) {
      branch.backward(graph_.array(gradients)[0].id());
      shortcut.backward(graph_.array(gradients)[1].id());
      return set(fork, "gradInput", buffer(input.shape));
    };

    const Shape shape = branch.output.shape;
    const NodeId join = module("nn.CAddTable");
    graph_.setField(join, "inplace", Value::boolean(true));
    const NodeId total = set(join, "output", viewOf(branch.output.tensor, shape));
    const auto joinBackward = [=, this](NodeId gradient) {
      return set(join, "gradInput", array({viewOf(gradient, shape), viewOf(gradient, shape)}));
    };
    return {{fork, {shape, outputs}, forkBackward}, {join, {shape, total}, joinBackward}};
  }

  Layer bottleneck(const Diagram& input, int64_t width, int64_t stride) {
    std::vector<Layer> branch{convolution(input, width, 1, 1)};
    const auto last = [&] { return branch.back().output; };
    branch.push_back(batchNorm(last()));
    branch.push_back(relu(last()));
    branch.push_back(convolution(last(), width, 3, stride));
    branch.push_back(batchNorm(last()));
    branch.push_back(relu(last()));
    branch.push_back(convolution(last(), 4 * width, 1, 1));
    branch.push_back(batchNorm(last()));

    const bool keepsShape = input.shape == last().shape;
    Layer shortcut = keepsShape ? identity(input) : convolution(input, 4 * width, 1, stride);
    if (!keepsShape) shortcut = sequential({shortcut, batchNorm(shortcut.output)});
    std::vector<Layer> block = residual(input, sequential(branch), shortcut);
    block.push_back(relu(block.back().output));
    return sequential(block);
  }

  Graph graph_;
  int64_t batch_;
  uint64_t seed_ = 0;
};

}  // namespace

Graph makeResNet50(int64_t trainedBatch) {
  return Builder(trainedBatch).build();
}

}  // namespace wick::bench
