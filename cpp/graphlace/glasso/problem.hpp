// The graphical lasso: minimise -log det X + tr(S X) + sum of a_ij |X_ij|.
#pragma once

#include <span>

#include "graphlace/graph/csr.hpp"

namespace graphlace::glasso {

// All that is solved and measured is in units of the variables' deviations, in which S_ii is 1.
struct Problem {
  // S, or if `is_data` a row for each variable whose inner products are S.
  MatrixView<const double> source;
  bool is_data = false;
  const double* scales = nullptr;  // 1 / sqrt(S_ii)
  // a_ij in those units is penalties(i, j) * units[i] * units[j]; one row and column serve all.
  MatrixView<const double> penalties;
  const double* units = nullptr;
  bool penalize_diagonal = false;

  Index size() const { return source.rows; }
  double penalty(Index i, Index j) const {
    return (penalties.rows == 1 ? *penalties.data : penalties.row(i)[j]) * (units[i] * units[j]);
  }
};

struct Screening {
  std::vector<Node> labels;  // each variable's component, named by its first variable
  double largest = 0;    // |S_ij| / a_ij off the diagonal: the factor that would empty the graph
  double asymmetry = 0;  // of S, relative to the deviations; NaN if S is not finite
};

// The components of |S_ij| > a_ij, which split the problem exactly. From data it never forms S,
// and it may merge components that rounding makes close, which changes no solution.
Screening screen(const Context& context, const Problem& problem);

struct Options {
  double tolerance = 1e-4;  // of the KKT violation
  Index max_sweeps = 1000;
  bool log_determinant = false;  // whether to compute it, which takes cubic time
  // If given, all the sweeps run, nothing is certified, and each component of two or more variables
  // writes its block of the dual variable here: a positive definite estimate of X's inverse.
  MatrixView<float> covariance;
};

struct Entry {
  Node column;
  double value;
};

struct Solution {
  std::vector<std::vector<Entry>> rows;  // of X, in the variables' own units
  double violation = 0;
  double log_determinant = 0;  // of X
  Index sweeps = 0;
  Node infeasible = -1;  // a variable of a component that has no solution
};

// `start`, if it has rows, is a positive definite X to start from.
Solution solve(const Context& context, const Problem& problem, std::span<const Node> labels,
               CsrView<double> start, const Options& options);

}  // namespace graphlace::glasso
