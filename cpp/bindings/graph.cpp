#include "arrays.hpp"
#include "graphlace/graph/edges.hpp"
#include "graphlace/graph/inspect.hpp"
#include "graphlace/graph/rebuild.hpp"
#include "graphlace/graph/reorder.hpp"
#include "graphlace/graph/sums.hpp"
#include "graphlace/graph/weighting.hpp"

namespace graphlace::bindings {
namespace {

template <class T, class Build>
py::tuple build_csr(Build build) {
  py::tuple arrays;
  run_native([&](const Context& context) { build(context, csr_allocator<T>(arrays)); });
  return arrays;
}

template <class Source, class T>
py::tuple weigh(CsrView<Source> matrix, const Weighting& weighting) {
  py::array_t<T> values(matrix.offsets[matrix.rows]);
  py::array_t<double> scales(matrix.rows);
  T* values_out = values.mutable_data();
  double* scales_out = scales.mutable_data();
  run_native([&](const Context& context) {
    weigh_rows(context, matrix, weighting, values_out, scales_out);
  });
  return py::make_tuple(values, scales);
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
        const Weighting weighting{gains, column_weights, row_scales, padding};
        return dtype.itemsize() == 4 ? weigh<T, float>(matrix, weighting)
                                     : weigh<T, double>(matrix, weighting);
      },
      "matrix"_a, "dtype"_a, "gains"_a = py::none(), "column_weights"_a = py::none(),
      "row_scales"_a = py::none(), "padding"_a = py::none());
  module.def("locality_order", [](CsrView<T> matrix) {
    require_shapes(matrix.rows == matrix.cols);
    py::array_t<Node> order(matrix.rows);
    Node* out = order.mutable_data();
    run_native([&](const Context& context) {
      locality_order(context, matrix.offsets, matrix.indices, matrix.rows, out);
    });
    return order;
  });
  module.def("renumber", [](CsrView<T> matrix, std::span<const Node> order) {
    require_shapes(matrix.rows == matrix.cols && std::ssize(order) == matrix.rows);
    return build_csr<T>([&](const Context& context, auto allocate) {
      renumber(context, matrix, order.data(), allocate);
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
  module.def("gather_edges", [](Input<Index> ends, Numbers weights, Node n_nodes, bool mirror,
                                int repeats) {
    require_shapes(ends.cols == 2 && n_nodes >= 0 &&
                   (weights.empty() || std::ssize(weights) == ends.rows));
    std::optional<std::pair<Node, Node>> refused;
    const py::tuple arrays = build_csr<double>([&](const Context& context, auto allocate) {
      refused = gather_edges(context, {ends, weights, n_nodes, mirror, Repeats{repeats}}, allocate);
    });
    return py::make_tuple(arrays, refused);
  });
  register_typed<float>(module);
  register_typed<double>(module);
}

}  // namespace graphlace::bindings
