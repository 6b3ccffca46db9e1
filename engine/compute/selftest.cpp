#include "engine/compute/selftest.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "engine/compute/selftest_cases.h"

namespace wick::compute {
namespace {

using HostTensors = std::vector<HostTensor>;

/// Runs one operation on its own, from and to the host. `values` is indexed by ValueId.
HostTensors runAlone(Backend& backend, const Program& program, const Operation& operation,
                     const HostTensors& values) {
  Buffers operands;
  for (ValueId id : operation.operands) {
    const HostTensor& value = values[id];
    operands.push_back(backend.upload(
        value.type, [&](void* to) { std::memcpy(to, value.bytes.data(), value.bytes.size()); }));
  }
  std::vector<ValueType> types;
  types.reserve(operation.resultCount);
  for (uint32_t i = 0; i < operation.resultCount; ++i) {
    types.push_back(program.type(operation.firstResult + i));
  }
  HostTensors results;
  for (const auto& buffer : backend.run(operation.primitive, operands, types)) {
    backend.download(
        *buffer, [&](const void* data) { results.emplace_back(TensorView{buffer->type(), data}); });
  }
  return results;
}

HostTensor loadLeaf(const Leaf& leaf, const ValueType& type) {
  return HostTensor::filled(type, [&](void* data) { leaf.load(type, data); });
}

double errorOf(const HostTensor& actual, const HostTensor& expected) {
  if (actual.type != expected.type) return INFINITY;
  if (actual.hasSameBytes(expected)) return 0;
  if (expected.type.element == Element::Index) return INFINITY;
  double difference = 0;
  double magnitude = 1;
  for (int64_t i = 0, count = expected.type.count(); i < count; ++i) {
    const double a = actual.view().at(i);
    const double b = expected.view().at(i);
    if (std::isfinite(a) && std::isfinite(b)) {
      difference = std::max(difference, std::abs(a - b));
      magnitude = std::max(magnitude, std::abs(b));
    } else if (a != b && !(std::isnan(a) && std::isnan(b))) {
      return INFINITY;
    }
  }
  return difference / magnitude;
}

std::string shapesOf(const Program& program, const Operation& operation) {
  std::string text;
  for (ValueId id : operation.operands)
    text += (text.empty() ? "" : " and ") + formatShape(program.type(id).shape);
  return text;
}

/// Adds one case to its primitive's row.
void checkCase(PrimitiveCheck& check, Element real, std::string_view operands,
               const HostTensors& expected, const std::function<HostTensors()>& runOnDevice) {
  const bool isFloat = real == Element::Float;
  const auto complain = [&](std::string_view what) {
    std::string& problem = isFloat ? check.floatProblem : check.doubleProblem;
    if (problem.empty())
      problem = fmt::format("in {} of {}, {}", isFloat ? "float" : "double", operands, what);
  };
  ++check.cases;
  try {
    const HostTensors first = runOnDevice();
    const HostTensors second = runOnDevice();
    double& error = isFloat ? check.floatError : check.doubleError;
    for (size_t i = 0; i < expected.size(); ++i) {
      if (!first.at(i).hasSameBytes(second.at(i))) complain("two runs give different results");
      error = std::max(error, errorOf(first[i], expected[i]));
    }
    if (error > (isFloat ? selfTestFloatTolerance : selfTestDoubleTolerance)) {
      complain("the result differs from the CPU's");
    }
  } catch (const DeviceError& error) {
    complain(error.what());
  } catch (const IndexError& error) {
    complain(error.what());
  }
}

}  // namespace

std::vector<PrimitiveCheck> selfTest(Backend& device, Backend& reference,
                                     const Progress& progress) {
  std::map<size_t, PrimitiveCheck> checks;  // By position in the Primitive variant.
  uint64_t done = 0;
  for (Element real : {Element::Float, Element::Double}) {
    Program program(real);
    traceSelfTestCases(program);
    // Operands always come from the reference, so a fault shows in its own primitive only.
    HostTensors values(program.valueCount());
    for (const Operation& operation : program.operations()) {
      progress.report("testing the device", done++, 2 * program.operations().size());
      const ValueId first = operation.firstResult;
      if (const auto* load = std::get_if<Load>(&operation.primitive)) {
        values[first] = loadLeaf(program.leaves()[load->index], program.type(first));
      } else if (std::holds_alternative<Identity>(operation.primitive)) {
        values[first] = values[operation.operands[0]];
      } else {
        HostTensors expected = runAlone(reference, program, operation, values);
        PrimitiveCheck& check = checks[operation.primitive.index()];
        check.primitive = primitiveName(operation.primitive);
        checkCase(check, real, shapesOf(program, operation), expected,
                  [&] { return runAlone(device, program, operation, values); });
        std::move(expected.begin(), expected.end(), values.begin() + first);
      }
    }
  }
  std::vector<PrimitiveCheck> rows;
  rows.reserve(checks.size());
  RouteCounts routes = device.takeRoutes();
  for (auto& [position, check] : checks) {
    check.routes = routes[check.primitive];
    rows.push_back(std::move(check));
  }
  return rows;
}

std::string selfTestProblem(const std::vector<PrimitiveCheck>& checks,
                            std::optional<Element> precision) {
  for (const PrimitiveCheck& check : checks) {
    const std::string& problem = !precision                    ? check.problem()
                                 : precision == Element::Float ? check.floatProblem
                                                               : check.doubleProblem;
    if (!problem.empty()) return check.primitive + " " + problem;
  }
  return {};
}

std::string formatSelfTest(const std::vector<PrimitiveCheck>& checks) {
  std::string table =
      fmt::format("{:<26}{:>6}{:>9}{:>5}{:>10}{:>13}{:>14}  {}\n", "primitive", "cases", "library",
                  "own", "declined", "float error", "double error", "result");
  for (const PrimitiveCheck& check : checks) {
    table += fmt::format("{:<26}{:>6}{:>9}{:>5}{:>10}{:>13.1e}{:>14.1e}  {}\n", check.primitive,
                         check.cases, check.routes.library, check.routes.own, check.routes.declined,
                         check.floatError, check.doubleError,
                         check.problem().empty() ? "ok" : "FAILED " + check.problem());
  }
  return table;
}

}  // namespace wick::compute
