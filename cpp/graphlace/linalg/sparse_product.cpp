#include "graphlace/linalg/sparse_product.hpp"

#include <array>
#include <utility>

#include "graphlace/base/simd.hpp"

namespace graphlace {
namespace {

// Of 16 vector registers, one holds the entry's value; without FMA another holds the product.
constexpr int kMaxVectors = kVectorBytes == 32 ? 15 : 14;

// A hub's row is added up in runs of this many entries, or rounding would grow with its length.
constexpr Index kRun = 1024;

// One panel of columns, whose sums stay in N registers for a whole row. The last vector ends at
// the panel's edge and may overlap the one before, so no width needs padding or a scalar tail.
template <class T, int Lanes, int N>
void multiply_panel(CsrView<T> sparse, MatrixView<const T> dense, T scale, Write write, Reach reach,
                    MatrixView<T> out) {
  constexpr Index kLines = ceil_div(N * Lanes * sizeof(T), kCacheLine);
  constexpr Index kPrefetchEntries = kPrefetchLines / kLines;
  const Index last = dense.cols - Lanes;
  const auto column = [last](int k) { return k + 1 < N ? Index{k} * Lanes : last; };
  const Index prefetch_end = reach == Reach::kFar ? sparse.readable - kPrefetchEntries : 0;
  for (Index i = 0, end = sparse.offsets[0]; i < sparse.rows; i += end == sparse.offsets[i + 1]) {
    const Index begin = end;
    end = std::min(begin + kRun, sparse.offsets[i + 1]);
    const bool adds = write == Write::kAdd || begin > sparse.offsets[i];
    if (begin == end && adds) continue;
    Vector<T, Lanes> sums[N];
#pragma GCC unroll 16
    for (int k = 0; k < N; ++k) sums[k] = Vector<T, Lanes>{};
    for (Index e = begin; e < end; ++e) {
      if (e < prefetch_end) prefetch_lines<kLines>(dense.row(sparse.indices[e + kPrefetchEntries]));
      const T* source = dense.row(sparse.indices[e]);
      const T value = sparse.values[e];
#pragma GCC unroll 16
      for (int k = 0; k < N; ++k) sums[k] += value * load<Lanes>(source + column(k));
    }
    T* target = out.row(i);
    if (adds) {
#pragma GCC unroll 16
      for (int k = 0; k < N; ++k) sums[k] = scale * sums[k] + load<Lanes>(target + column(k));
    } else {
#pragma GCC unroll 16
      for (int k = 0; k < N; ++k) sums[k] *= scale;
    }
#pragma GCC unroll 16
    for (int k = 0; k < N; ++k) store(target + column(k), sums[k]);
  }
}

template <class T, int Lanes, int... N>
constexpr auto panel_table(std::integer_sequence<int, N...>) {
  return std::array{&multiply_panel<T, Lanes, N + 1>...};
}

// One column. Four sums hide the latency of the additions, which a compiler may not reorder.
template <class T>
void multiply_column(CsrView<T> sparse, MatrixView<const T> dense, T scale, Write write,
                     MatrixView<T> out) {
  const auto term = [=](Index e) { return sparse.values[e] * dense.data[sparse.indices[e]]; };
  for (Index i = 0, e = sparse.offsets[0]; i < sparse.rows; ++i) {
    const Index end = sparse.offsets[i + 1];
    T sums[4] = {};
    while (end - e > kRun) [[unlikely]] {
      T run[4] = {};
      for (const Index stop = e + kRun; e < stop; e += 4) {
        for (int k = 0; k < 4; ++k) run[k] += term(e + k);
      }
      sums[3] += (run[0] + run[1]) + (run[2] + run[3]);
    }
    for (; e + 4 <= end; e += 4) {
      for (int k = 0; k < 4; ++k) sums[k] += term(e + k);
    }
    if (e + 2 <= end) {
      sums[0] += term(e++);
      sums[1] += term(e++);
    }
    if (e < end) sums[2] += term(e++);
    const T sum = scale * ((sums[0] + sums[1]) + (sums[2] + sums[3]));
    *out.row(i) = write == Write::kAdd ? *out.row(i) + sum : sum;
  }
}

// The kernel for a panel: the widest vectors that fit in it, and as many as cover it.
template <class T, int Lanes = kLanes<T>>
auto panel_kernel(Index cols) {
  if constexpr (Lanes > 1) {
    if (cols < Lanes) return panel_kernel<T, Lanes / 2>(cols);
  }
  constexpr int kSizes = Lanes == kLanes<T> ? kMaxVectors : 2;
  static constexpr auto table = panel_table<T, Lanes>(std::make_integer_sequence<int, kSizes>{});
  return table[ceil_div(cols, Lanes) - 1];
}

}  // namespace

template <class T>
void multiply_rows(CsrView<T> sparse, Input<T> dense, T scale, Write write, Reach reach,
                   MatrixView<T> out) {
  if (out.cols == 1 && dense.stride == 1) return multiply_column(sparse, dense, scale, write, out);
  const Index vectors = ceil_div(out.cols, kLanes<T>);
  const Index panels = ceil_div(vectors, kMaxVectors);
  for (Index p = 0, begin = 0; p < panels; ++p) {
    const Index end = p + 1 < panels ? vectors * (p + 1) / panels * kLanes<T> : out.cols;
    panel_kernel<T>(end - begin)(sparse, dense.col_range(begin, end), scale, write, reach,
                                 out.col_range(begin, end));
    begin = end;
  }
}

template <class T>
void multiply(const Context& context, CsrView<T> sparse, Input<T> dense, T scale, Write write,
              MatrixView<T> out) {
  const Reach reach = sparse.rows > out.rows ? Reach::kCached : reach_of(dense);
  const Index cost = out.cols + 16;
  for (Index first = 0; first < sparse.rows; first += out.rows, write = Write::kAdd) {
    const CsrView<T> band = sparse.row_range(first, first + out.rows);
    parallel_for(context, balanced_ranges(band, cost, 2 * cost), [&](Index begin, Index end) {
      multiply_rows(band.row_range(begin, end), dense, scale, write, reach,
                    out.row_range(begin, end));
    });
  }
}

#define GRAPHLACE_INSTANTIATE(T)                                                     \
  template void multiply_rows(CsrView<T>, Input<T>, T, Write, Reach, MatrixView<T>); \
  template void multiply(const Context&, CsrView<T>, Input<T>, T, Write, MatrixView<T>);
GRAPHLACE_INSTANTIATE(float)
GRAPHLACE_INSTANTIATE(double)

}  // namespace graphlace
