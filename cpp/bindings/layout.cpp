#include "arrays.hpp"
#include "graphlace/graph/paths.hpp"
#include "graphlace/layout/forces.hpp"
#include "graphlace/layout/stress.hpp"

namespace graphlace::bindings {

void register_layout(py::module_& module) {
  module.def("path_lengths", [](CsrView<float> graph, std::span<const Node> sources) {
    require_shapes(graph.rows == graph.cols);
    NewMatrix<float> out(std::ssize(sources), graph.rows);
    run_native([&](const Context& context) { path_lengths(context, graph, sources, out.view); });
    return out.array;
  });
  module.def("nearest_by_path", [](CsrView<float> graph, Index count) {
    require_shapes(graph.rows == graph.cols);
    NewMatrix<Node> nodes(graph.rows, count);
    NewMatrix<float> lengths(graph.rows, count);
    run_native(
        [&](const Context& context) { nearest_by_path(context, graph, nodes.view, lengths.view); });
    return py::make_tuple(nodes.array, lengths.array);
  });
  module.def("run_forces", [](MatrixView<float> positions, CsrView<float> edges,
                              Input<double> schedule, bool spring, const py::object& progress) {
    require_shapes(edges.rows == positions.rows && edges.cols == edges.rows && edges.rows > 0 &&
                   schedule.cols == 3);
    const layout::Law law = spring ? layout::Law::kSpring : layout::Law::kNeighbor;
    run_native(
        [&](const Context& context) { run_forces(context, law, edges, schedule, positions); },
        progress);
  });
  module.def("run_stress", [](MatrixView<float> positions, std::span<const Node> pivots,
                              Input<float> pivot_distances, float mass, float reach,
                              Input<Node> partners, Input<float> partner_distances,
                              bool fourth_power, Numbers rates, std::uint64_t seed,
                              const py::object& progress) {
    require_shapes(pivot_distances.rows == std::ssize(pivots) &&
                   pivot_distances.cols == positions.rows && partners.rows == positions.rows &&
                   partner_distances.rows == partners.rows &&
                   partner_distances.cols == partners.cols);
    const layout::StressTerms terms{pivots,   pivot_distances,   mass,        reach,
                                    partners, partner_distances, fourth_power};
    run_native([&](const Context& context) { run_stress(context, terms, rates, seed, positions); },
               progress);
  });
}

}  // namespace graphlace::bindings
