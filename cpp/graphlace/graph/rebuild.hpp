// Sparse matrices made from others. `allocate(rows, entries)` returns the CsrOutput to fill.
#pragma once

#include <numeric>

#include "graphlace/graph/csr.hpp"

namespace graphlace {

// Builds the matrix whose row i is what visit(i, emit) passes to emit(column, value).
template <class T, class Allocate, class Visit>
void rebuild_rows(const Context& context, CsrView<T> matrix, Allocate allocate, Visit visit) {
  const Ranges ranges = scan_ranges(matrix);
  std::vector<Index> starts(ranges.count() + 1);
  parallel_tasks(context, ranges.count(), [&](Index k) {
    Index count = 0;
    for (Index i = ranges.bounds[k]; i < ranges.bounds[k + 1]; ++i) {
      visit(i, [&](Node, T) { ++count; });
    }
    starts[k + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const CsrOutput<T> out = allocate(matrix.rows, starts.back());
  out.offsets[0] = 0;
  parallel_tasks(context, ranges.count(), [&](Index k) {
    Index at = starts[k];
    for (Index i = ranges.bounds[k]; i < ranges.bounds[k + 1]; ++i) {
      visit(i, [&](Node column, T value) {
        out.indices[at] = column;
        out.values[at++] = value;
      });
      out.offsets[i + 1] = at;
    }
  });
}

// Sets entry (i, first_column + i) to diagonal[i]; zero removes it.
template <class T, class Allocate>
void set_diagonal(const Context& context, CsrView<T> matrix, Index first_column, const T* diagonal,
                  Allocate allocate) {
  rebuild_rows(context, matrix, allocate, [=](Index i, auto emit) {
    const auto own = static_cast<Node>(first_column + i);
    const Node* last = matrix.indices + matrix.offsets[i + 1];
    const Node* at = std::lower_bound(matrix.indices + matrix.offsets[i], last, own);
    const auto copy = [&](Index begin, Index end) {
      for (Index e = begin; e < end; ++e) emit(matrix.indices[e], matrix.values[e]);
    };
    copy(matrix.offsets[i], at - matrix.indices);
    if (diagonal[i] != 0) emit(own, diagonal[i]);
    copy(at - matrix.indices + (at != last && *at == own), matrix.offsets[i + 1]);
  });
}

// Moves column j to positions[j], which must keep the order, and drops it where that is negative.
template <class T, class Allocate>
void select_columns(const Context& context, CsrView<T> matrix, const Node* positions,
                    Allocate allocate) {
  rebuild_rows(context, matrix, allocate, [=](Index i, auto emit) {
    for (Index e = matrix.offsets[i], end = matrix.offsets[i + 1]; e < end; ++e) {
      const Node position = positions[matrix.indices[e]];
      if (position >= 0) emit(position, matrix.values[e]);
    }
  });
}

// Transposes each band of band_rows rows and stacks the results, which add up to the transpose.
// In a product, a band then reads only band_rows rows of the dense factor, which stay in cache.
template <class T, class Allocate>
void transpose_in_bands(const Context& context, CsrView<T> matrix, Index band_rows,
                        Allocate allocate) {
  const Index bands = std::max<Index>(1, ceil_div(matrix.rows, band_rows));
  const CsrOutput<T> out = allocate(bands * matrix.cols, matrix.entries());
  out.offsets[0] = 0;
  parallel_tasks(context, bands, [&](Index band) {
    const Index begin = band * band_rows, end = std::min(matrix.rows, begin + band_rows);
    // Each cursor starts where its row starts and so finishes as the offset of the next row.
    Index* cursors = out.offsets + band * matrix.cols + 1;
    std::fill_n(cursors, matrix.cols, 0);
    const Index first = matrix.offsets[begin], last = matrix.offsets[end];
    for (Index e = first; e < last; ++e) ++cursors[matrix.indices[e]];
    std::exclusive_scan(cursors, cursors + matrix.cols, cursors, first - matrix.offsets[0]);
    for (Index i = begin; i < end; ++i) {
      for (Index e = matrix.offsets[i], stop = matrix.offsets[i + 1]; e < stop; ++e) {
        const Index at = cursors[matrix.indices[e]]++;
        out.indices[at] = static_cast<Node>(i);
        out.values[at] = matrix.values[e];
      }
    }
  });
}

}  // namespace graphlace
