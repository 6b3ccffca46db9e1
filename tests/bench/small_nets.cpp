#include "tests/bench/small_nets.h"

#include <cmath>

#include "tests/bench/noise.h"
#include "tests/support/net_builder.h"

namespace wick::bench {
namespace {

struct Builder : test::NetBuilder {
  NodeId noise(const Shape& shape, float centre, float spread) {
    return graph.addTensor({Scalar::Float}, shape, noiseBytes(graph.size(), centre, spread));
  }

  NodeId filters(int inputs, int outputs, int kernel, int stride, int padding,
                 std::string_view className = "nn.SpatialConvolution") {
    const bool isFull = className.ends_with("FullConvolution");
    const Shape shape{isFull ? inputs : outputs, isFull ? outputs : inputs, kernel, kernel};
    return set(convolution(inputs, outputs, kernel, className),
               {{"weight", noise(shape, 0, std::sqrt(3.0F / float(inputs * kernel * kernel)))},
                {"dW", stride},
                {"dH", stride},
                {"padW", padding},
                {"padH", padding}});
  }

  NodeId dilated(int planes, int dilation) {
    return set(filters(planes, planes, 3, 1, dilation, "nn.SpatialDilatedConvolution"),
               {{"dilationW", dilation}, {"dilationH", dilation}});
  }

  NodeId batchNorm(int planes, bool trains = false) {
    return module("nn.SpatialBatchNormalization",
                  {{"weight", noise({planes}, 1, 0.1F)},
                   {"bias", noise({planes}, 0, 0.1F)},
                   {"running_mean", noise({planes}, 0, 0.1F)},
                   {"running_var", noise({planes}, 1, 0.1F)},
                   {"eps", 1e-5},
                   {"affine", true},
                   {"train", trains}},
                  2);
  }

  NodeId instanceNorm(int planes) {
    return module("nn.InstanceNormalization", {{"nOutput", planes},
                                               {"eps", 1e-5},
                                               {"prev_N", 1},
                                               {"weight", noise({planes}, 1, 0.1F)},
                                               {"bias", noise({planes}, 0, 0.1F)},
                                               {"bn", batchNorm(planes, true)}});
  }

  NodeId prelu(int planes) {
    return module("nn.PReLU", {{"nOutputPlane", planes}, {"weight", noise({planes}, 0.25F, 0.1F)}});
  }

  NodeId residual(const std::vector<NodeId>& branch, NodeId shortcut) {
    return chain({container("nn.ConcatTable", {chain(branch), shortcut}), module("nn.CAddTable")});
  }
};

}  // namespace

Graph makeLstms() {
  Builder net;
  const auto lstm = [&] {
    return net.module("nn.SeqLSTM", {{"inputsize", 256},
                                     {"hiddensize", 256},
                                     {"outputsize", 256},
                                     {"weight", net.noise({512, 1024}, 0, 0.0625F)},
                                     {"bias", net.noise({1024}, 0, 0.0625F)},
                                     {"gradWeight", net.noise({512, 1024}, 0, 0)},
                                     {"gradBias", net.noise({1024}, 0, 0)}});
  };
  return net.file(net.chain({lstm(), lstm()}));
}

Graph makeLstmCase() {
  Builder net;
  return net.file(
      net.set(net.graph.add(Table()), {{"input", net.noise({200, 50, 256}, 0, 1)},
                                       {"gradOutput", net.noise({200, 50, 256}, 0, 1)}}));
}

Graph makeThinNet(int blocks) {
  constexpr int planes = 32;
  Builder net;
  std::vector<NodeId> layers{net.filters(3, planes, 3, 2, 1), net.batchNorm(planes),
                             net.prelu(planes)};
  for (int block = 0; block < blocks; ++block) {
    const int dilation = 1 << (block % 4);
    layers.push_back(
        net.residual({net.dilated(planes, dilation), net.batchNorm(planes), net.prelu(planes),
                      net.dilated(planes, dilation), net.batchNorm(planes)},
                     net.module("nn.Identity")));
    layers.push_back(net.prelu(planes));
  }
  layers.push_back(net.filters(planes, 20, 1, 1, 0));
  return net.file(net.chain(layers));
}

Graph makeStyleNet(int blocks) {
  Builder net;
  const int margin = 8 * blocks;
  std::vector<NodeId> layers{
      net.module("nn.SpatialReflectionPadding",
                 {{"pad_l", margin}, {"pad_r", margin}, {"pad_t", margin}, {"pad_b", margin}})};
  const auto add = [&](NodeId convolution, int planes) {
    layers.insert(layers.end(), {convolution, net.instanceNorm(planes), net.relu()});
  };
  add(net.filters(3, 32, 9, 1, 4), 32);
  for (const int planes : {64, 128}) add(net.filters(planes / 2, planes, 3, 2, 1), planes);
  for (int block = 0; block < blocks; ++block) {
    layers.push_back(
        net.residual({net.filters(128, 128, 3, 1, 0), net.instanceNorm(128), net.relu(),
                      net.filters(128, 128, 3, 1, 0), net.instanceNorm(128)},
                     net.module("nn.ShaveImage", {{"size", 2}})));
  }
  for (const int planes : {64, 32}) {
    add(net.set(net.filters(2 * planes, planes, 3, 2, 1, "nn.SpatialFullConvolution"),
                {{"adjW", 1}, {"adjH", 1}}),
        planes);
  }
  layers.insert(layers.end(), {net.filters(32, 3, 9, 1, 4), net.module("nn.Tanh"),
                               net.module("nn.MulConstant", {{"constant_scalar", 150}})});
  return net.file(net.chain(layers));
}

}  // namespace wick::bench
