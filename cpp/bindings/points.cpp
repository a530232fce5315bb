#include "arrays.hpp"
#include "graphlace/points/row_hashes.hpp"
#include "graphlace/points/search.hpp"

namespace graphlace::bindings {
namespace {

using points::Space;

template <class Rows>
void register_hashes(py::module_& module) {
  module.def("row_hashes", [](Rows rows) {
    py::array_t<std::uint64_t> hashes(rows.rows);
    std::uint64_t* out = hashes.mutable_data();
    run_native([&](const Context& context) { points::row_hashes(context, rows, out); });
    return hashes;
  });
}

// A space views its arrays, so the caller must keep them for as long as it.
template <class T>
void register_typed(py::module_& module) {
  module.def("dense_space", [](Input<T> points, Input<T> queries, bool tree) {
    require_shapes(points.cols == queries.cols && points.rows > 0 &&
                   (!tree || points.cols <= points::kMaxTreeDimensions));
    return run_native([&](const Context& context) {
      return (tree ? points::tree_space<T> : points::blocked_space<T>)(context, points, queries);
    });
  });
  module.def("precomputed_space", &points::precomputed_space<T>);
  register_hashes<Input<T>>(module);
  register_hashes<CsrView<T>>(module);
}

void register_searches(py::class_<Space>& space_class) {
  space_class.def("nearest", [](const Space& space, bool others, MatrixView<Node> neighbors,
                                MatrixView<double> distances, const py::object& progress) {
    require_shapes(neighbors.rows == space.n_queries() && distances.rows == neighbors.rows &&
                   distances.cols == neighbors.cols && neighbors.cols + others <= space.size());
    run_native(
        [&](const Context& context) { nearest(context, space, others, neighbors, distances); },
        progress);
  });
  space_class.def("distances", [](const Space& space, Input<Node> others, MatrixView<double> out) {
    require_shapes(others.rows == space.n_queries() && out.rows == others.rows &&
                   out.cols == others.cols);
    run_native([&](const Context& context) {
      parallel_for(context, even_ranges(out.rows, 256), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
          for (Index j = 0; j < out.cols; ++j) out.row(i)[j] = space.distance(i, others.row(i)[j]);
        }
      });
    });
  });
  space_class.def("within", [](const Space& space, double bound, Index limit) -> py::object {
    require_shapes(space.size() == space.n_queries());
    py::tuple arrays;
    const bool fits = run_native([&](const Context& context) {
      return within(context, space, bound, limit, csr_allocator<double>(arrays));
    });
    return fits ? py::object(arrays) : py::none();
  });
  space_class.def("ranks", [](const Space& space, std::span<const Node> queries, Input<Node> others,
                              MatrixView<Node> out) {
    require_shapes(others.rows == std::ssize(queries) && others.cols > 0 &&
                   out.rows == others.rows && out.cols == others.cols);
    run_native([&](const Context& context) { ranks(context, space, queries, others, out); });
  });
  space_class.def(
      "spanning_tree", [](Space& space, Input<Node> neighbors, Input<double> distances,
                          MatrixView<Node> edges, std::optional<CsrView<double>> linked) {
        const Index n = space.size();
        require_shapes(space.n_queries() == n && neighbors.rows == n && distances.rows == n &&
                       distances.cols == neighbors.cols && (neighbors.cols > 0 || n == 1) &&
                       edges.rows == n - 1 && edges.cols == 2 && (!linked || linked->rows == n));
        py::array_t<double> lengths(n - 1);
        double* out = lengths.mutable_data();
        const Index count = run_native([&](const Context& context) {
          return spanning_tree(context, space, neighbors, distances, edges, out,
                               linked.value_or(CsrView<double>{}));
        });
        return py::array_t<double>(count, out, lengths);
      });
}

}  // namespace

void register_points(py::module_& module) {
  module.attr("max_tree_dimensions") = points::kMaxTreeDimensions;
  py::class_<Space> space_class(module, "Space", py::module_local());
  register_searches(space_class);
  module.def("sparse_space",
             [](CsrView<double> points, CsrView<double> columns, CsrView<double> queries) {
               require_shapes(points.cols == queries.cols && columns.rows == points.cols &&
                              columns.cols == points.rows);
               return points::sparse_space(points, columns, queries);
             });
  register_typed<float>(module);
  register_typed<double>(module);
}

}  // namespace graphlace::bindings
