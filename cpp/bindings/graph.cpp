#include "arrays.hpp"
#include "graphlace/graph/inspect.hpp"
#include "graphlace/graph/rebuild.hpp"
#include "graphlace/graph/sums.hpp"

namespace graphlace::bindings {
namespace {

template <class T, class Build>
py::tuple build_csr(Build build) {
  py::tuple arrays;
  run_native([&](const Context& context) { build(context, csr_allocator<T>(arrays)); });
  return arrays;
}

template <class T>
void register_typed(py::module_& module) {
  module.def("inspect", [](CsrView<T> matrix, Index stored) {
    const Flaws flaws =
        run_native([&](const Context& context) { return inspect(context, matrix, stored); });
    return std::tuple(flaws.malformed, flaws.unsorted, flaws.non_finite, flaws.zeros);
  });
  module.def("is_symmetric", [](CsrView<T> matrix) {
    require_shapes(matrix.rows == matrix.cols);
    return run_native([&](const Context& context) { return is_symmetric(context, matrix); });
  });
  module.def("row_sums", [](CsrView<T> matrix) {
    py::array_t<double> sums(matrix.rows);
    double* out = sums.mutable_data();
    run_native([&](const Context& context) { row_sums(context, matrix, out); });
    return sums;
  });
  module.def("column_statistics", [](CsrView<T> matrix) {
    NewMatrix<double> out(matrix.cols, 2);
    run_native([&](const Context& context) { column_statistics(context, matrix, out.view); });
    return out.array;
  });
  module.def("set_diagonal", [](CsrView<T> matrix, Index first, std::span<const T> diagonal) {
    require_shapes(std::ssize(diagonal) == matrix.rows && first + matrix.rows <= matrix.cols);
    return build_csr<T>([&](const Context& context, auto allocate) {
      set_diagonal(context, matrix, first, diagonal.data(), allocate);
    });
  });
  module.def("select_columns", [](CsrView<T> matrix, std::span<const Node> positions) {
    require_shapes(std::ssize(positions) == matrix.cols);
    return build_csr<T>([&](const Context& context, auto allocate) {
      select_columns(context, matrix, positions.data(), allocate);
    });
  });
  module.def("transpose_in_bands", [](CsrView<T> matrix, Index band_rows) {
    require_shapes(band_rows > 0);
    return build_csr<T>([&](const Context& context, auto allocate) {
      transpose_in_bands(context, matrix, band_rows, allocate);
    });
  });
}

}  // namespace

void register_graph(py::module_& module) {
  register_typed<float>(module);
  register_typed<double>(module);
}

}  // namespace graphlace::bindings
