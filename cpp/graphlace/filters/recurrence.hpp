// Polynomial filters, in any basis that has a three-term recurrence.
#pragma once

#include <span>

#include "graphlace/linalg/operator.hpp"

namespace graphlace::filters {

// Asks a recurrence for the inner product of each term with `signal`. They are the gradient of the
// weights. Row k of `moments`, which is as wide as the signal and starts as zeros, adds up to
// T_k's.
template <class T>
struct Probe {
  MatrixView<const T> signal;
  MatrixView<double> moments;
};

// With T_0 the signal and (a, b, c) row k of `steps`, T_{k+1} = (a K + b) T_k + c T_{k-1}.
// Writes the sum over k of weights(f, k) T_k to outputs[f]. Memory does not depend on the order.
template <class T>
void run_recurrence(const Context& context, const Operator<T>& op, Input<double> steps,
                    Input<double> weights, Input<T> signal, std::span<const MatrixView<T>> outputs,
                    const std::optional<Probe<T>>& probe = {});

// Writes the sum over k of that recurrence's T_k of signals[k], by Clenshaw's method: with one
// product for each step, not one for each step of each signal.
template <class T>
void sum_recurrence(const Context& context, const Operator<T>& op, Input<double> steps,
                    std::span<const MatrixView<const T>> signals, MatrixView<T> out);

}  // namespace graphlace::filters
