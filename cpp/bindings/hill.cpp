#include "arrays.hpp"
#include "graphlace/hill/update.hpp"

namespace graphlace::bindings {
namespace {

template <class T>
void register_typed(py::module_& module) {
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
