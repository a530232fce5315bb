// Scales a sparse matrix's entries, columns and rows in one pass.
#pragma once

#include <cmath>
#include <limits>
#include <span>

#include "graphlace/base/eigen.hpp"
#include "graphlace/graph/csr.hpp"

namespace graphlace {

// Applied in this order. An empty span skips its step.
struct Weighting {
  // x becomes sign(x) log(1 + gain |x|); a higher gain evens the entries out more. One gain for
  // each column, or one for all.
  std::span<const double> gains;
  std::span<const double> column_weights;
  // Each row is multiplied by its scale. Without scales, rows get unit length.
  std::span<const double> row_scales;
  // Added to each row's squared length first; more keeps rows with few entries shorter.
  std::span<const double> padding;
};

namespace detail {

// T is the precision of the result, and so the only one worth paying for in the logarithm.
template <class T>
void compress(std::span<const double> gains, const Node* columns, Buffer<double>& row,
              Buffer<T>& logs) {
  constexpr double kLargest = std::numeric_limits<T>::max();
  const Index count = std::ssize(row), step = gains.size() > 1;
  logs.resize(ceil_div(count, 8) * 8);  // whole vectors, since Eigen's scalar tail is slow
  for (Index k = 0; k < count; ++k) {
    logs[k] = static_cast<T>(std::min(std::abs(row[k]) * gains[step * columns[k]], kLargest));
  }
  std::fill(logs.begin() + count, logs.end(), T(1));
  auto all = as_array(logs.data(), std::ssize(logs));
  all = all.log1p();
  for (Index k = 0; k < count; ++k) row[k] = std::copysign(double{logs[k]}, row[k]);
}

}  // namespace detail

// Writes the weighted entries to `values`, and the scale that each row got to `scales`.
template <class Source, class T>
void weigh_rows(const Context& context, CsrView<Source> matrix, const Weighting& weighting,
                T* values, double* scales) {
  parallel_for(context, scan_ranges(matrix), [&](Index begin, Index end) {
    Buffer<double> row;
    Buffer<T> logs;
    for (Index i = begin; i < end; ++i) {
      const Index first = matrix.offsets[i], count = matrix.length(i);
      const Node* columns = matrix.indices + first;
      row.assign(matrix.values + first, matrix.values + first + count);
      if (!weighting.gains.empty()) detail::compress(weighting.gains, columns, row, logs);
      if (!weighting.column_weights.empty()) {
        for (Index k = 0; k < count; ++k) row[k] *= weighting.column_weights[columns[k]];
      }
      double scale;
      if (weighting.row_scales.empty()) {
        const auto entries = as_array(row.data(), count).matrix();
        const double padding = weighting.padding.empty() ? 0 : weighting.padding[i];
        const double squares = entries.squaredNorm() + padding;
        const double length = std::isnormal(squares) ? std::sqrt(squares) : entries.blueNorm();
        scale = std::isnormal(length) ? 1 / length : 0;
      } else {
        scale = weighting.row_scales[i];
      }
      scales[i] = scale;
      for (Index k = 0; k < count; ++k) values[first + k] = static_cast<T>(row[k] * scale);
    }
  });
}

}  // namespace graphlace
