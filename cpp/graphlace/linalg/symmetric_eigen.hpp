#pragma once

#include "graphlace/base/matrix.hpp"

namespace graphlace {

// The eigenvalues of a small symmetric matrix, largest first, and its eigenvectors as columns.
// Throws std::overflow_error if the matrix is not finite.
template <class T>
void symmetric_eigen(Input<double> matrix, double* values, MatrixView<T> vectors);

}  // namespace graphlace
