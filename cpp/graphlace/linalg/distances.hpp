#pragma once

#include "graphlace/base/simd.hpp"
#include "graphlace/linalg/sparse_product.hpp"

namespace graphlace {
namespace detail {

// Squared distances from a point to N rows at once, which share its loads.
template <int N, int Lanes, class T>
void squared_distances(const T* point, MatrixView<const T> others, const Node* rows, T* out) {
  const T* other[N];
  Vector<T, Lanes> sums[N];
  for (int j = 0; j < N; ++j) {
    other[j] = others.row(rows[j]);
    sums[j] = Vector<T, Lanes>{};
  }
  Index k = 0;
  for (; k + Lanes <= others.cols; k += Lanes) {
    for (int j = 0; j < N; ++j) {
      const auto gap = load<Lanes>(point + k) - load<Lanes>(other[j] + k);
      sums[j] += gap * gap;
    }
  }
  if (k < others.cols) {
    // The last vector overlaps the one before; the lanes already counted are masked out.
    static constexpr T kMasks[16] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1};
    const Index last = others.cols - Lanes;
    const auto mask = load<Lanes>(kMasks + 8 - (k - last));
    for (int j = 0; j < N; ++j) {
      const auto gap = mask * (load<Lanes>(point + last) - load<Lanes>(other[j] + last));
      sums[j] += gap * gap;
    }
  }
  for (int j = 0; j < N; ++j) out[j] = sum_lanes<T, Lanes>(sums[j]);
}

}  // namespace detail

// For each entry (i, j) of `pairs`, in order, the squared distance from points[i] to others[j].
template <class T, int Lanes = kLanes<T>>
void squared_distances(CsrView<T> pairs, Input<T> points, Input<T> others, Reach reach, T* out) {
  if constexpr (Lanes > 1) {
    if (others.cols < Lanes) return squared_distances<T, 1>(pairs, points, others, reach, out);
  }
  const Index ahead = 4 + kPrefetchLines / (1 + others.cols * sizeof(T) / kCacheLine);
  const Index first = pairs.offsets[0];
  const Index prefetch_end = reach == Reach::kFar ? pairs.readable : 0;
  Index prefetched = first;
  for (Index i = 0; i < pairs.rows; ++i) {
    for (Index e = pairs.offsets[i], end = pairs.offsets[i + 1]; e < end;) {
      for (; prefetched < std::min(e + ahead, prefetch_end); ++prefetched) {
        prefetch(others.row(pairs.indices[prefetched]), others.cols);
      }
      const Node* rows = pairs.indices + e;
      if (e + 4 <= end) {
        detail::squared_distances<4, Lanes>(points.row(i), others, rows, out + (e - first));
        e += 4;
      } else {
        detail::squared_distances<1, Lanes>(points.row(i), others, rows, out + (e - first));
        e += 1;
      }
    }
  }
}

}  // namespace graphlace
