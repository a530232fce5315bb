#include "arrays.hpp"
#include "graphlace/linalg/dense.hpp"
#include "graphlace/linalg/sparse_product.hpp"
#include "graphlace/linalg/symmetric_eigen.hpp"

namespace graphlace::bindings {
namespace {

template <class T, class Left>
void register_multiply(py::module_& module) {
  module.def(
      "multiply",
      [](Left left, Input<T> right, MatrixView<T> out, T scale, bool add) {
        const bool banded = std::is_same_v<Left, CsrView<T>> && out.rows > 0 &&
                            left.rows > out.rows && left.rows % out.rows == 0;
        require_shapes(left.cols == right.rows && right.cols == out.cols &&
                       (left.rows == out.rows || banded));
        run_native([&](const Context& context) {
          multiply<T>(context, left, right, scale, add ? Write::kAdd : Write::kAssign, out);
        });
      },
      "left"_a, "right"_a, "out"_a, "scale"_a = 1, "add"_a = false);
}

template <class T>
void register_typed(py::module_& module) {
  register_multiply<T, CsrView<T>>(module);
  register_multiply<T, Input<T>>(module);
  module.def("cross_product", [](Input<T> left, Input<T> right) {
    require_shapes(left.rows == right.rows);
    NewMatrix<double> out(left.cols, right.cols);
    run_native([&](const Context& context) { cross_product(context, left, right, out.view); });
    return out.array;
  });
  module.def("copy_rows", [](Input<T> rows, MatrixView<T> out) {
    require_shapes(rows.rows == out.rows && rows.cols == out.cols);
    run_native([&](const Context& context) { copy_rows(context, rows, out); });
  });
  module.def(
      "unit_rows",
      [](Input<T> rows, MatrixView<T> out, std::span<const T> centre) {
        require_shapes(rows.rows == out.rows && rows.cols == out.cols &&
                       (centre.empty() || std::ssize(centre) == out.cols));
        run_native([&](const Context& context) { unit_rows(context, rows, centre.data(), out); });
      },
      "rows"_a, "out"_a, "centre"_a = py::none());
  module.def("symmetric_eigen", [](Input<double> matrix, MatrixView<T> vectors) {
    const Index n = matrix.rows;
    require_shapes(matrix.cols == n && vectors.rows == n && vectors.cols == n);
    py::array_t<double> values(n);
    double* out = values.mutable_data();
    run_native([&](const Context&) { symmetric_eigen(matrix, out, vectors); });
    return values;
  });
}

}  // namespace

void register_linalg(py::module_& module) {
  register_typed<float>(module);
  register_typed<double>(module);
}

}  // namespace graphlace::bindings
