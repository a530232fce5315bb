#pragma once

#include <Eigen/Core>

#include "graphlace/base/matrix.hpp"

namespace graphlace {

template <class T>
using RowMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Eigen splits a loop into scalar and vector parts by address, and the two can round differently.
// Scratch that it writes or sums must therefore always be aligned alike.
template <class T>
using Buffer = std::vector<T, Eigen::aligned_allocator<T>>;

template <class T, class Dense>
using ConstLike = std::conditional_t<std::is_const_v<T>, const Dense, Dense>;

template <class T>
auto as_eigen(MatrixView<T> matrix) {
  using Dense = ConstLike<T, RowMajor<std::remove_const_t<T>>>;
  return Eigen::Map<Dense, Eigen::Unaligned, Eigen::OuterStride<>>(
      matrix.data, matrix.rows, matrix.cols, Eigen::OuterStride<>(matrix.stride));
}

// Consecutive values, for element-wise arithmetic.
template <class T>
auto as_array(T* values, Index size) {
  using Dense = ConstLike<T, Eigen::Array<std::remove_const_t<T>, 1, Eigen::Dynamic>>;
  return Eigen::Map<Dense>(values, size);
}

template <class T>
auto row_array(MatrixView<T> matrix, Index i) {
  return as_array(matrix.row(i), matrix.cols);
}

}  // namespace graphlace
