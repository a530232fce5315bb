// Krylov solvers for many right-hand sides, each with its own step lengths.
#pragma once

#include <complex>

#include "graphlace/linalg/operator.hpp"

namespace graphlace {

struct SolveOptions {
  // The system is K - p for a real pole p. For a complex one it is (K - p)(K - conj p).
  std::complex<double> pole;
  double scale = 1;        // multiplies the solution
  double tolerance = 0;    // of each column's residual, relative to its right-hand side
  Index max_products = 0;  // with K, for each column
  // Conjugate gradients need a symmetric, definite system. BiCGSTAB takes any, at twice the cost.
  bool symmetric = true;
};

// The worst over the columns. The residual is computed from the solution, not carried along.
struct SolveReport {
  Index products = 0;
  double residual = 0;
};

template <class T>
SolveReport solve(const Context& context, const Operator<T>& op, const SolveOptions& options,
                  Input<T> right_sides, MatrixView<T> out);

}  // namespace graphlace
