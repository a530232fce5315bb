// Predicts each row's missing entries from its observed ones, given a covariance of the columns:
// W[., O] (W[O, O] + ridge I)^-1 r_O.
#pragma once

#include <span>

#include "graphlace/graph/csr.hpp"

namespace graphlace::glasso {

// Writes (W[O, O] + ridge I)^-1 r_O for each row of `observed`, whose values play no part.
// `signals` and `weights` have a row for each entry, and a column for each r.
void kriging_weights(const Context& context, CsrView<float> observed,
                     MatrixView<const float> signals, MatrixView<const float> covariance,
                     float ridge, MatrixView<float> weights);

// The predictions for each pair of a row and a column, or zeros if either is negative.
void kriging_predictions(const Context& context, CsrView<float> observed,
                         MatrixView<const float> weights, MatrixView<const float> covariance,
                         std::span<const Node> rows, const Node* columns, MatrixView<float> out);

}  // namespace graphlace::glasso
