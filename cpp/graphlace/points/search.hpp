// What is found by searching a space. Distances are squared.
#pragma once

#include "graphlace/points/space.hpp"

namespace graphlace::points {

// Row q lists query q's nearest points, nearest first. If `others`, query q is point q and is left
// out of its own list.
void nearest(const Context& context, const Space& space, bool others, MatrixView<Node> neighbors,
             MatrixView<double> distances);

// The number of other points nearer than `bound` to each point. Returns false, and stops early,
// once the total passes `limit`.
bool count_within(const Context& context, const Space& space, double bound, Index limit,
                  Index* counts);

// Those points, in rows whose offsets are already set from the counts.
void list_within(const Context& context, const Space& space, double bound, CsrOutput<double> out);

// The rank, from 1, that each of row k's points has among all others by distance from point
// queries[k]. Of equally distant points the first ranks first.
void ranks(const Context& context, const Space& space, std::span<const Node> queries,
           MatrixView<const Node> points, MatrixView<Node> out);

// The size - 1 edges of a minimum spanning tree, given each point's nearest others.
void spanning_tree(const Context& context, Space& space, MatrixView<const Node> neighbors,
                   MatrixView<const double> distances, MatrixView<Node> edges, double* lengths);

}  // namespace graphlace::points
