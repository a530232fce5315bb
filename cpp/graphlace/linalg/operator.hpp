#pragma once

#include <optional>

#include "graphlace/graph/csr.hpp"

namespace graphlace {

// A square matrix K, as recurrences and solvers see it.
template <class T>
struct Operator {
  CsrView<T> matrix;
  // If given, K is matrix * inner, which can be far denser than the two.
  std::optional<CsrView<T>> inner;
  // If given, row k of the matrix is the signal's row order[k].
  const Node* order = nullptr;
  // If given, a function g acts as diag(scales)^-1 g(K) diag(scales). That is how a random walk
  // uses the symmetric matrix to which it is similar.
  const double* scales = nullptr;

  Index size() const { return matrix.rows; }
};

}  // namespace graphlace
