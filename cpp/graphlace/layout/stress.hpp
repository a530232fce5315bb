// Minimises the sum of (|x_i - x_j| - d_ij)² / d_ij^power by stochastic gradient descent. Only a
// node's own terms move it, against a snapshot of the others, so all nodes can move at once.
#pragma once

#include <span>

#include "graphlace/graph/csr.hpp"

namespace graphlace::layout {

struct StressTerms {
  // Every node is paired with every pivot. With all nodes as pivots, the energy is exact.
  std::span<const Node> pivots;
  MatrixView<const float> pivot_distances;  // a row for each pivot
  // A far pivot counts for this many nodes, and one within the reach for fewer.
  float pivot_mass = 1;
  float pivot_reach = 1;
  // Each node's own near partners; these may have no columns.
  MatrixView<const Node> partners;
  MatrixView<const float> partner_distances;
  bool fourth_power = false;  // in place of the square, to favour short distances more
};

// One epoch for each rate. A term of weight w corrects the share rate * w of its error, or half.
void run_stress(const Context& context, const StressTerms& terms, std::span<const double> rates,
                std::uint64_t seed, MatrixView<float> positions);

}  // namespace graphlace::layout
