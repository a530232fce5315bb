#include "arrays.hpp"
#include "graphlace/glasso/kriging.hpp"
#include "graphlace/glasso/problem.hpp"

namespace graphlace::bindings {
namespace {

using Nodes = std::span<const Node>;
// (source, is_data, scales, penalties, units, penalize_diagonal)
using ProblemArrays = std::tuple<Input<double>, bool, Numbers, Input<double>, Numbers, bool>;

glasso::Problem as_problem(const ProblemArrays& arrays) {
  const auto& [source, is_data, scales, penalties, units, penalize_diagonal] = arrays;
  const Index p = source.rows;
  require_shapes((is_data || source.cols == p) && std::ssize(scales) == p &&
                 std::ssize(units) == p && penalties.rows == penalties.cols &&
                 (penalties.rows == 1 || penalties.rows == p));
  return {source, is_data, scales.data(), penalties, units.data(), penalize_diagonal};
}

py::tuple solve(const ProblemArrays& arrays, Nodes labels, std::optional<CsrView<double>> start,
                double tolerance, Index max_sweeps, bool log_determinant,
                std::optional<MatrixView<float>> covariance) {
  const glasso::Problem problem = as_problem(arrays);
  const Index p = problem.size();
  require_shapes(std::ssize(labels) == p && (!start || (start->rows == p && start->cols == p)));
  require_shapes(!covariance || (covariance->rows == p && covariance->cols == p));
  py::tuple precision;
  const glasso::Solution solution = run_native([&](const Context& context) {
    auto found = glasso::solve(
        context, problem, labels, start.value_or(CsrView<double>{}),
        {tolerance, max_sweeps, log_determinant, covariance.value_or(MatrixView<float>{})});
    Index at = 0;
    for (const auto& row : found.rows) at += std::ssize(row);
    const CsrOutput<double> out = csr_allocator<double>(precision)(p, at);
    out.offsets[0] = at = 0;
    for (Index i = 0; i < p; out.offsets[++i] = at) {
      for (const auto& [column, value] : found.rows[i]) {
        out.indices[at] = column;
        out.values[at++] = value;
      }
    }
    return found;
  });
  return py::make_tuple(precision, solution.violation, solution.sweeps, solution.log_determinant,
                        solution.infeasible);
}

}  // namespace

void register_glasso(py::module_& module) {
  module.def("screen", [](const ProblemArrays& arrays) {
    const glasso::Problem problem = as_problem(arrays);
    const auto found = run_native([&](const Context& context) { return screen(context, problem); });
    return py::make_tuple(py::array_t<Node>(problem.size(), found.labels.data()), found.largest,
                          found.asymmetry);
  });
  module.def("solve_glasso", &solve);
  module.def("kriging_weights", [](CsrView<float> observed, Input<float> signals,
                                   Input<float> covariance, float ridge) {
    require_shapes(covariance.rows == observed.cols && covariance.cols == observed.cols &&
                   signals.rows == observed.entries());
    NewMatrix<float> weights(signals.rows, signals.cols);
    run_native([&](const Context& context) {
      glasso::kriging_weights(context, observed, signals, covariance, ridge, weights.view);
    });
    return weights.array;
  });
  module.def("kriging_predictions", [](CsrView<float> observed, Input<float> weights,
                                       Input<float> covariance, Nodes rows, Nodes columns) {
    require_shapes(covariance.cols == observed.cols && weights.rows == observed.entries() &&
                   rows.size() == columns.size());
    NewMatrix<float> out(std::ssize(rows), weights.cols);
    run_native([&](const Context& context) {
      glasso::kriging_predictions(context, observed, weights, covariance, rows, columns.data(),
                                  out.view);
    });
    return out.array;
  });
}

}  // namespace graphlace::bindings
