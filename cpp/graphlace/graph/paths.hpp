// Shortest paths in a connected graph whose values are positive lengths.
#pragma once

#include <span>

#include "graphlace/graph/csr.hpp"

namespace graphlace {

// Row k gets the distance from sources[k] to every node.
void path_lengths(const Context& context, CsrView<float> graph, std::span<const Node> sources,
                  MatrixView<float> out);

// Row i lists the nodes nearest to node i, of which there must be enough, and their distances.
void nearest_by_path(const Context& context, CsrView<float> graph, MatrixView<Node> nodes,
                     MatrixView<float> lengths);

}  // namespace graphlace
