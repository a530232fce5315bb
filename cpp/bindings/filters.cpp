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

template <class Views, class T>
bool all_shaped_like(const Views& views, MatrixView<T> other) {
  return std::ranges::all_of(
      views, [&](const auto& view) { return view.rows == other.rows && view.cols == other.cols; });
}

template <class T>
void register_typed(py::module_& module) {
  module.def(
      "run_recurrence", [](Input<T> signal, const OperatorArrays<T>& arrays, Input<double> steps,
                           Input<double> weights, const std::vector<MatrixView<T>>& outputs,
                           std::optional<std::pair<Input<T>, MatrixView<double>>> probed) {
        const Operator<T> op = as_operator(arrays, signal);
        require_shapes(steps.cols == 3 && weights.cols == steps.rows + 1 &&
                       std::ssize(outputs) == weights.rows && all_shaped_like(outputs, signal));
        std::optional<filters::Probe<T>> probe;
        if (probed) {
          probe = {probed->first, probed->second};
          require_shapes(all_shaped_like(std::array{probe->signal}, signal) &&
                         probe->moments.rows == weights.cols && probe->moments.cols == signal.cols);
        }
        run_native([&](const Context& context) {
          filters::run_recurrence<T>(context, op, steps, weights, signal, outputs, probe);
        });
      });
  module.def("sum_recurrence", [](MatrixView<T> out, const OperatorArrays<T>& arrays,
                                  Input<double> steps, const std::vector<Input<T>>& signals) {
    const Operator<T> op = as_operator(arrays, out);
    require_shapes(steps.cols == 3 && std::ssize(signals) == steps.rows + 1 &&
                   all_shaped_like(signals, out));
    run_native([&](const Context& context) {
      filters::sum_recurrence<T>(context, op, steps, signals, out);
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
