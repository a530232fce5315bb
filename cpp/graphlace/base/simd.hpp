#pragma once

#include <cstring>

#include "graphlace/base/matrix.hpp"

namespace graphlace {

#ifdef __AVX2__
inline constexpr int kVectorBytes = 32;
#else
inline constexpr int kVectorBytes = 16;
#endif

template <class T>
inline constexpr int kLanes = kVectorBytes / sizeof(T);

template <class T, int Lanes>
struct VectorType {
  typedef T type __attribute__((vector_size(Lanes * sizeof(T))));
};

template <class T>
struct VectorType<T, 1> {
  using type = T;
};

// The compiler's portable vector type: SSE2, AVX2 or NEON, as the build allows.
template <class T, int Lanes = kLanes<T>>
using Vector = typename VectorType<T, Lanes>::type;

template <int Lanes, class T>
Vector<T, Lanes> load(const T* from) {
  Vector<T, Lanes> vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class T, class V>
void store(T* to, V vector) {
  std::memcpy(to, &vector, sizeof vector);
}

template <class T, int Lanes>
T sum_lanes(Vector<T, Lanes> vector) {
  if constexpr (Lanes == 1) {
    return vector;
  } else {
    Vector<T, Lanes / 2> halves[2];
    std::memcpy(halves, &vector, sizeof vector);
    return sum_lanes<T, Lanes / 2>(halves[0] + halves[1]);
  }
}

// Bit k is set if lane k of a comparison's result is.
template <class Mask>
unsigned lane_bits(Mask mask) {
#ifdef __AVX2__
  if constexpr (sizeof mask[0] == 4) {
    return __builtin_ia32_movmskps256(reinterpret_cast<Vector<float>>(mask));
  } else {
    return __builtin_ia32_movmskpd256(reinterpret_cast<Vector<double>>(mask));
  }
#else
  unsigned bits = 0;
  for (unsigned k = 0; k < sizeof mask / sizeof mask[0]; ++k) bits |= (mask[k] & 1) << k;
  return bits;
#endif
}

// Always inlined: GCC sees no effect in a function that only prefetches, and drops calls to it.
template <class T>
[[gnu::always_inline]] inline void prefetch(const T* values, Index count) {
  for (Index k = 0; k < count; k += kCacheLine / sizeof(T)) __builtin_prefetch(values + k);
  __builtin_prefetch(values + count - 1);
}

// The same for a row of about this many lines. Up to two, it is taken to be aligned, as in a tile.
template <int Lines>
[[gnu::always_inline]] inline void prefetch_lines(const void* row) {
  for (int k = 0; k < Lines + (Lines > 2); ++k) {
    __builtin_prefetch(static_cast<const char*>(row) + k * kCacheLine);
  }
}

}  // namespace graphlace
