// Polynomial filters, in any basis that has a three-term recurrence.
#pragma once

#include <span>

#include "graphlace/linalg/operator.hpp"

namespace graphlace::filters {

// With T_0 the signal and (a, b, c) row k of `steps`, T_{k+1} = (a K + b) T_k + c T_{k-1}.
// Writes the sum over k of weights(f, k) T_k to outputs[f]. Memory does not depend on the order.
template <class T>
void run_recurrence(const Context& context, const Operator<T>& op, Input<double> steps,
                    Input<double> weights, Input<T> signal, std::span<const MatrixView<T>> outputs);

}  // namespace graphlace::filters
