#include <pybind11/complex.h>

#include "arrays.hpp"
#include "graphlace/filters/recurrence.hpp"
#include "graphlace/linalg/krylov.hpp"

namespace graphlace::bindings {
namespace {

// (matrix, inner, order, scales)
template <class T>
using OperatorArrays = std::tuple<CsrView<T>, std::optional<CsrView<T>>, std::span<const Node>,
                                  std::span<const double>>;

template <class T>
Operator<T> as_operator(const OperatorArrays<T>& arrays, Input<T> signal) {
  const auto& [matrix, inner, order, scales] = arrays;
  const Index n = signal.rows;
  require_shapes(matrix.rows == n && matrix.cols == (inner ? inner->rows : n) &&
                 (!inner || inner->cols == n) && (order.empty() || std::ssize(order) == n) &&
                 (scales.empty() || std::ssize(scales) == n));
  return {matrix, inner, order.data(), scales.data()};
}

template <class T>
void register_typed(py::module_& module) {
  module.def(
      "run_recurrence", [](Input<T> signal, const OperatorArrays<T>& arrays, Input<double> steps,
                           Input<double> weights, MatrixView<T> stacked) {
        const Operator<T> op = as_operator(arrays, signal);
        require_shapes(steps.cols == 3 && weights.cols == steps.rows + 1 &&
                       stacked.rows == weights.rows * signal.rows && stacked.cols == signal.cols);
        std::vector<MatrixView<T>> outputs;
        for (Index f = 0; f < weights.rows; ++f) {
          outputs.push_back(stacked.row_range(f * signal.rows, (f + 1) * signal.rows));
        }
        run_native([&](const Context& context) {
          filters::run_recurrence<T>(context, op, steps, weights, signal, outputs);
        });
      });
  module.def("solve", [](Input<T> right_sides, const OperatorArrays<T>& arrays, MatrixView<T> out,
                         std::complex<double> pole, double scale, double tolerance,
                         Index max_products, bool symmetric) {
    const Operator<T> op = as_operator(arrays, right_sides);
    require_shapes(out.rows == right_sides.rows && out.cols == right_sides.cols);
    const SolveReport report = run_native([&](const Context& context) {
      return solve(context, op, {pole, scale, tolerance, max_products, symmetric}, right_sides,
                   out);
    });
    return std::pair(report.products, report.residual);
  });
}

}  // namespace

void register_filters(py::module_& module) {
  register_typed<float>(module);
  register_typed<double>(module);
}

}  // namespace graphlace::bindings
