#pragma once

#include <cmath>

#include "graphlace/base/eigen.hpp"
#include "graphlace/graph/csr.hpp"

namespace graphlace {

template <class T>
void row_sums(const Context& context, CsrView<T> matrix, double* sums) {
  parallel_for(context, scan_ranges(matrix), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      // Not Eigen's sum, whose order depends on the row's address.
      double parts[4] = {};
      const T* row = matrix.values + matrix.offsets[i];
      for (Index e = 0; e < matrix.length(i); ++e) parts[e % 4] += row[e];
      sums[i] = (parts[0] + parts[1]) + (parts[2] + parts[3]);
    }
  });
}

// Row j of `out` gets the number of entries in column j and the sum of their magnitudes.
template <class T>
void column_statistics(const Context& context, CsrView<T> matrix, MatrixView<double> out) {
  // Each range needs a table of its own, so ranges are few, and never smaller than the table.
  const Index range_entries = std::max({matrix.entries() / 32, 8 * matrix.cols, Index{1} << 16});
  using Table = RowMajor<double>;
  const Table zero = Table::Zero(matrix.cols, 2);
  as_eigen(out) = parallel_sum(
      context, balanced_ranges(matrix, 1, 0, range_entries), zero, [&](Index begin, Index end) {
        Table table = zero;
        for (Index e = matrix.offsets[begin]; e < matrix.offsets[end]; ++e) {
          double* cell = table.data() + 2 * Index{matrix.indices[e]};
          cell[0] += 1;
          cell[1] += std::abs(matrix.values[e]);
        }
        return table;
      });
}

}  // namespace graphlace
