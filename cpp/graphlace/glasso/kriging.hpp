// Predicts each row's missing entries from its observed ones, given a covariance of the columns:
// W[., O] (W[O, O] + ridge I)^-1 r_O.
#pragma once

#include <span>

#include "graphlace/graph/csr.hpp"

namespace graphlace::glasso {

// Writes (W[O, O] + ridge I)^-1 r_O for each row, in the order of the entries.
void kriging_weights(const Context& context, CsrView<float> observed,
                     MatrixView<const float> covariance, float ridge, float* weights);

// The prediction for each pair of a row and a column, or zero if either is negative.
void kriging_predictions(const Context& context, CsrView<float> weights,
                         MatrixView<const float> covariance, std::span<const Node> rows,
                         const Node* columns, double* out);

}  // namespace graphlace::glasso
