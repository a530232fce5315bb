#include "arrays.hpp"
#include "graphlace/hill/update.hpp"
#include "graphlace/hill/weighting.hpp"

namespace graphlace::bindings {
namespace {

using Numbers = std::span<const double>;

template <class Source, class T>
py::tuple weigh(CsrView<Source> matrix, const hill::Weighting& weighting) {
  py::array_t<T> values(matrix.offsets[matrix.rows]);
  py::array_t<double> scales(matrix.rows);
  T* values_out = values.mutable_data();
  double* scales_out = scales.mutable_data();
  run_native([&](const Context& context) {
    hill::weigh_rows(context, matrix, weighting, values_out, scales_out);
  });
  return py::make_tuple(values, scales);
}

template <class T>
void register_typed(py::module_& module) {
  module.def(
      "weigh_rows",
      [](CsrView<T> matrix, const py::dtype& dtype, Numbers gains, Numbers column_weights,
         Numbers row_scales, Numbers padding) {
        const auto fits = [](Numbers given, Index size) {
          return given.empty() || std::ssize(given) == size;
        };
        require_shapes((gains.size() == 1 || fits(gains, matrix.cols)) &&
                       fits(column_weights, matrix.cols) && fits(row_scales, matrix.rows) &&
                       fits(padding, matrix.rows));
        const hill::Weighting weighting{gains, column_weights, row_scales, padding};
        return dtype.itemsize() == 4 ? weigh<T, float>(matrix, weighting)
                                     : weigh<T, double>(matrix, weighting);
      },
      "matrix"_a, "dtype"_a, "gains"_a = py::none(), "column_weights"_a = py::none(),
      "row_scales"_a = py::none(), "padding"_a = py::none());

  module.def(
      "update_rows",
      [](MatrixView<T> rows, Input<T> previous, MatrixView<T> dual, CsrView<T> links, Input<T> own,
         Input<T> linked, Input<T> basis, Numbers eigenvalues,
         std::tuple<double, double, double> penalty, bool moves_h) {
        const Index d = rows.cols;
        const auto is = [d](auto matrix, Index n) { return matrix.rows == n && matrix.cols == d; };
        require_shapes(is(rows, links.rows) && is(previous, links.rows) && is(dual, links.rows) &&
                       is(own, links.rows) && is(linked, links.cols) && is(basis, d) &&
                       std::ssize(eigenvalues) == d);
        const hill::Progress progress = run_native([&](const Context& context) {
          const auto [lam, rho, min_distance] = penalty;
          return hill::update_rows<T>(
              context, moves_h ? hill::Moving::kH : hill::Moving::kZ, {lam, rho, min_distance},
              links, {own, linked, basis, eigenvalues.data()}, previous, dual, rows);
        });
        return std::pair(progress.objective, progress.residual);
      },
      "rows"_a, "previous"_a, "dual"_a, "links"_a, "own"_a, "linked"_a, "basis"_a, "eigenvalues"_a,
      "penalty"_a, "moves_h"_a);
}

}  // namespace

void register_hill(py::module_& module) {
  register_typed<float>(module);
  register_typed<double>(module);
}

}  // namespace graphlace::bindings
