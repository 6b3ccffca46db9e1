#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/graph/graph.h"

namespace wick {

/// The settings of one of cudnn.torch's recurrent networks, and what lies where in its flat weight.
struct CudnnRnn {
  /// LSTM's gates are input, forget, candidate and output. GRU's are reset, update and candidate.
  enum class Cell : uint8_t { Relu, Tanh, Gru, Lstm };

  /// A matrix of `rows()` rows and its bias, as offsets in the flat weight.
  struct Projection {
    /// As PyTorch ends its name: "ih_l0", "hh_l1_reverse".
    std::string name;
    int64_t columns = 0;
    int64_t matrix = 0;
    int64_t bias = 0;
  };

  Cell cell = Cell::Lstm;
  int64_t inputs = 0;
  int64_t hidden = 0;
  int64_t layers = 0;
  int64_t directions = 1;
  /// For each layer and direction in turn, that of the input and then that of the state.
  std::vector<Projection> projections;

  int64_t gates() const { return cell == Cell::Lstm ? 4 : cell == Cell::Gru ? 3 : 1; }
  int64_t rows() const { return gates() * hidden; }
};

/// The fields with a state for each layer and direction, and what rnn calls that of one.
inline constexpr std::pair<std::string_view, std::string_view> cudnnRnnStates[]{
    {"hiddenInput", "userPrevOutput"},
    {"cellInput", "userPrevCell"},
    {"gradHiddenOutput", "userNextGradOutput"},
    {"gradCellOutput", "userNextGradCell"}};

/// None unless the module has a known mode, and sizes that account for just its weight.
std::optional<CudnnRnn> cudnnRnnOf(const Graph& graph, NodeId module);

/// Whether the user left a first state in `hiddenInput` or `cellInput`. With `rememberStates`,
/// those only hold what the last batch left.
bool startsFrom(const Graph& graph, NodeId module, std::string_view field);

}  // namespace wick
