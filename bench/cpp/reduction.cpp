#include "graphlace/layout/forces.hpp"
#include "graphlace/points/search.hpp"
#include "inputs.hpp"

namespace graphlace::bench {
namespace {

// The neighbour lists, the spanning tree from them, and the cheapest graph.
void builders(benchmark::State& state) {
  const Index n = state.range(0), dims = state.range(1), count = 8;
  Matrix<double> rows = random_matrix<double>(n, dims, 0), distances(n, count);
  Matrix<Node> neighbors(n, count), edges(n - 1, 2);
  std::vector<double> lengths(n - 1), values;
  std::vector<Index> offsets;
  std::vector<Node> indices;
  const Context context;
  for (auto _ : state) {
    const auto make = dims < 8 ? points::tree_space<double> : points::blocked_space<double>;
    const auto space = make(context, rows.view(), rows.view());
    nearest(context, *space, true, neighbors.view(), distances.view());
    if (state.range(2) < 1) continue;
    spanning_tree(context, *space, neighbors.view(), distances.view(), edges.view(),
                  lengths.data());
    if (state.range(2) < 2) continue;
    within(context, *space, std::ranges::max(lengths), n * n, [&](Index rows, Index entries) {
      offsets.resize(rows + 1);
      indices.resize(entries);
      values.resize(entries);
      return CsrOutput<double>{offsets.data(), indices.data(), values.data()};
    });
  }
  report_rate(state, "points", n);
}

// Eight steps, since the tree is split anew that often, from points spread as in a finished layout.
void layout_steps(benchmark::State& state) {
  constexpr Index kSteps = 8;
  const Index n = state.range(0);
  const RandomCsr<float> edges(n, n, 14);
  Matrix<float> positions = random_matrix<float>(n, 2, 0);
  for (Index k = 0; k < 2 * n; ++k) positions.view().data[k] *= 60;
  const std::vector<double> row{1.5, 0.8, 0.01};
  Matrix<double> schedule(kSteps, 3);
  for (Index k = 0; k < kSteps; ++k) std::ranges::copy(row, schedule.view().row(k));
  for (auto _ : state) {
    run_forces(Context{}, layout::Law::kNeighbor, edges.view(), schedule.view(), positions.view());
  }
  report_rate(state, "steps", kSteps);
}

BENCHMARK(builders)
    ->ArgNames({"points", "dims", "stages"})
    ->ArgsProduct({{100'000}, {3}, {0, 1, 2}})
    ->ArgsProduct({{20'000}, {64}, {0, 1, 2}})
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();
BENCHMARK(layout_steps)
    ->ArgName("nodes")
    ->Arg(2'000)
    ->Arg(100'000)
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();

}  // namespace
}  // namespace graphlace::bench
