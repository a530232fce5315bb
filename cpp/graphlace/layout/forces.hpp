// Layouts in which edges pull and all nodes push.
#pragma once

#include "graphlace/graph/csr.hpp"
#include "graphlace/layout/repulsion.hpp"

namespace graphlace::layout {

// Each row of `schedule` is one step: (the factor on the pulls, momentum, the longest move).
// kSpring's edges pull with w r², as in Fruchterman and Reingold's layout. kNeighbor's pull with
// w r / (1 + r²), as in t-SNE, where each node's weights should add up to about one.
void run_forces(const Context& context, Law law, CsrView<float> edges,
                MatrixView<const double> schedule, MatrixView<float> positions);

}  // namespace graphlace::layout
