// Sparse rows from a list of edges.
#pragma once

#include <optional>
#include <span>

#include "graphlace/graph/csr.hpp"

namespace graphlace {

// What the weights of a repeated edge become. kRefuse accepts unweighted repeats, and a mirrored
// pair that is listed once each way with one weight.
enum class Repeats { kRefuse, kSum, kMean, kMax, kMin };

struct EdgeList {
  MatrixView<const Index> ends;     // (source, target) in each row
  std::span<const double> weights;  // empty if all are 1
  Index n_nodes = 0;
  bool mirror = false;  // whether each edge also goes the other way
  Repeats repeats = Repeats::kRefuse;
};

// Fills allocate(rows, entries) with the adjacency, without zeros, or returns the first refused
// pair. Throws std::invalid_argument if an end is not a node.
std::optional<std::pair<Node, Node>> gather_edges(
    const Context& context, const EdgeList& edges,
    const std::function<CsrOutput<double>(Index, Index)>& allocate);

}  // namespace graphlace
