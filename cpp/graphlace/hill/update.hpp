// One ADMM half-step of HILL over a block of rows.
#pragma once

#include "graphlace/graph/csr.hpp"

namespace graphlace::hill {

struct Penalty {
  double lam = 0;  // higher pulls linked nodes closer
  double rho = 1;  // higher keeps the two copies closer, and makes steps shorter
  // Linked rows closer than this attract as if this far apart. At 0, equal rows do not attract.
  double min_distance = 0;
};

// The copy that the half-step holds fixed: Z while H moves, and H while Z moves.
template <class T>
struct FixedCopy {
  MatrixView<const T> own;     // its rows for this block
  MatrixView<const T> linked;  // its rows for the columns of the links
  MatrixView<const T> basis;   // the eigenvectors of its Gram matrix over all blocks, as columns
  const double* eigenvalues = nullptr;
};

enum class Moving { kH, kZ };

// The block's share of the figures that describe an H step. A Z step leaves them zero.
struct Progress {
  double objective = 0;  // |S - H Z'|^2 - |S|^2 + lam sum w |h_i - z_j|
  double residual = 0;   // |H - Z|^2

  void operator+=(const Progress& other) {
    objective += other.objective;
    residual += other.residual;
  }
};

// On entry `rows` is the block's part of S times the fixed copy; on return it is the new moving
// copy, whose last value is `previous`. A Z step also adds H - Z to `dual`.
template <class T>
Progress update_rows(const Context& context, Moving moving, const Penalty& penalty,
                     CsrView<T> links, const FixedCopy<T>& fixed, Input<T> previous,
                     MatrixView<T> dual, MatrixView<T> rows);

}  // namespace graphlace::hill
