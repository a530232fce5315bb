// What is found by searching a space. Distances are squared.
#pragma once

#include "graphlace/points/space.hpp"

namespace graphlace::points {

// Row q lists query q's nearest points, nearest first. If `others`, query q is point q and is left
// out of its own list.
void nearest(const Context& context, const Space& space, bool others, MatrixView<Node> neighbors,
             MatrixView<double> distances);

// Each point's others that are nearer than `bound`, as sparse rows in allocate(rows, entries).
// Returns false, having allocated nothing, as soon as there prove to be more than `limit`.
bool within(const Context& context, const Space& space, double bound, Index limit,
            const std::function<CsrOutput<double>(Index, Index)>& allocate);

// The rank, from 1, that each of row k's points has among all others by distance from point
// queries[k]. Of equally distant points the first ranks first.
void ranks(const Context& context, const Space& space, std::span<const Node> queries,
           MatrixView<const Node> points, MatrixView<Node> out);

// The size - 1 edges of a minimum spanning tree, given each point's nearest others, and their
// number. If a symmetric graph is `linked` already, they are only those that join its components.
Index spanning_tree(const Context& context, Space& space, MatrixView<const Node> neighbors,
                    MatrixView<const double> distances, MatrixView<Node> edges, double* lengths,
                    CsrView<double> linked = {});

}  // namespace graphlace::points
