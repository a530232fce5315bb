#pragma once

#include "graphlace/graph/csr.hpp"

namespace graphlace {

// Where a kernel expects the rows that it gathers to be. Far rows are prefetched.
enum class Reach { kCached, kFar };

// How far ahead. Less leaves the processor waiting for memory, and more crowds its first cache.
inline constexpr Index kPrefetchLines = 128;

template <class T>
Reach reach_of(MatrixView<T> gathered) {
  constexpr Index kCachedBytes = Index{2} << 20;
  return gathered.rows * gathered.stride * Index{sizeof(T)} > kCachedBytes ? Reach::kFar
                                                                           : Reach::kCached;
}

// out (+)= scale * sparse * dense, on the calling thread. This is the library's one sparse kernel.
template <class T>
void multiply_rows(CsrView<T> sparse, Input<T> dense, T scale, Write write, Reach reach,
                   MatrixView<T> out);

// The same on all threads. A matrix with k times the rows of `out` is the sum of its k bands, as
// transpose_in_bands() makes them.
template <class T>
void multiply(const Context& context, CsrView<T> sparse, Input<T> dense, T scale, Write write,
              MatrixView<T> out);

}  // namespace graphlace
