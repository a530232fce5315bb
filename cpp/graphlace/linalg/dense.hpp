// Products of tall dense matrices. They run on our threads rather than on a BLAS, whose own
// threads would spin against ours and whose rounding depends on their number.
#pragma once

#include "graphlace/base/parallel.hpp"

namespace graphlace {

// out (+)= scale * left * right, on the calling thread.
template <class T>
void multiply_rows(Input<T> left, Input<T> right, T scale, Write write, MatrixView<T> out);

// The same on all threads.
template <class T>
void multiply(const Context& context, Input<T> left, Input<T> right, T scale, Write write,
              MatrixView<T> out);

// out = transpose(left) * right, summed in double precision. Half the work if left is right.
template <class T>
void cross_product(const Context& context, MatrixView<const T> left, Input<T> right,
                   MatrixView<double> out);

template <class T>
void copy_rows(const Context& context, Input<T> rows, MatrixView<T> out) {
  parallel_for(context, even_ranges(out.rows, items_per_task(4 * out.cols)), [&](Index b, Index e) {
    for (Index i = b; i < e; ++i) std::copy_n(rows.row(i), out.cols, out.row(i));
  });
}

// out = rows - centre, each scaled to unit length; zero rows stay zero. centre may be null.
template <class T>
void unit_rows(const Context& context, Input<T> rows, const T* centre, MatrixView<T> out);

}  // namespace graphlace
