// Builds a ring from its edges, and spreads an impulse with the filter ((2 I + A) / 4)².
#include <array>
#include <iostream>

#include "graphlace/filters/recurrence.hpp"
#include "graphlace/graph/edges.hpp"

using namespace graphlace;

int main() {
  constexpr Index n = 6;
  const Index ends[n][2] = {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 0}};
  const Context context;

  std::vector<Index> offsets;
  std::vector<Node> indices;
  std::vector<double> values;
  const EdgeList edges{.ends = {ends[0], n, 2, 2}, .weights = {}, .n_nodes = n, .mirror = true};
  gather_edges(context, edges, [&](Index rows, Index entries) {
    offsets.resize(rows + 1);
    indices.resize(entries);
    values.resize(entries);
    return CsrOutput<double>{offsets.data(), indices.data(), values.data()};
  });
  Operator<double> adjacency;
  adjacency.matrix = {offsets.data(), indices.data(), values.data(), n, n};

  const double steps[2][3] = {{0.25, 0.5, 0}, {0.25, 0.5, 0}}, weights[3] = {0, 0, 1};
  const double impulse[n] = {0, 0, 16, 0, 0, 0};
  double result[n];
  const std::array outputs{MatrixView<double>{result, n, 1, 1}};
  filters::run_recurrence<double>(context, adjacency, {steps[0], 2, 3, 3}, {weights, 1, 3, 3},
                                  {impulse, n, 1, 1}, outputs);
  for (const double value : result) std::cout << value << ' ';
  std::cout << '\n';  // 1 4 6 4 1 0
}
