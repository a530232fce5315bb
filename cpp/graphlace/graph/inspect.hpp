#pragma once

#include <bit>
#include <cmath>
#include <limits>

#include "graphlace/base/random.hpp"
#include "graphlace/graph/csr.hpp"

namespace graphlace {

// How many things of each kind are wrong with a sparse matrix.
struct Flaws {
  Index malformed = 0;  // offsets or indices out of range
  Index unsorted = 0;   // entries out of order, or repeated
  Index non_finite = 0;
  Index zeros = 0;

  void operator+=(const Flaws& other) {
    malformed += other.malformed;
    unsorted += other.unsorted;
    non_finite += other.non_finite;
    zeros += other.zeros;
  }
};

// Checks untrusted arrays, of which indices and values hold `stored` items each.
template <class T>
Flaws inspect(const Context& context, CsrView<T> matrix, Index stored) {
  const Index* offsets = matrix.offsets;
  if (offsets[0] != 0 || offsets[matrix.rows] > stored ||
      !std::is_sorted(offsets, offsets + matrix.rows + 1)) {
    return {.malformed = 1};
  }
  const auto cols = static_cast<std::uint32_t>(matrix.cols);
  return parallel_sum(context, scan_ranges(matrix), Flaws{}, [&](Index begin, Index end) {
    const Index first = offsets[begin], last = offsets[end];
    const Node* indices = matrix.indices;
    std::uint32_t outside = 0, descents = 0, non_finite = 0, zeros = 0;
    for (Index e = first; e < last; ++e) outside += static_cast<std::uint32_t>(indices[e]) >= cols;
    // One long vectorised loop counts every descent; those between two rows are then taken back.
    for (Index e = first + 1; e < last; ++e) descents += indices[e] <= indices[e - 1];
    for (Index i = begin; i < end; ++i) {
      const Index e = offsets[i];
      if (e > first && matrix.length(i) > 0) descents -= indices[e] <= indices[e - 1];
    }
    for (Index e = first; e < last; ++e) {
      non_finite += !(std::abs(matrix.values[e]) <= std::numeric_limits<T>::max());
      zeros += matrix.values[e] == 0;
    }
    return Flaws{outside, descents, non_finite, zeros};
  });
}

// Compares fingerprints of the two triangles, which reads the matrix once and in order. Searching
// for each mirror image takes twenty times as long. A false match has a chance of 2^-64.
template <class T>
bool is_symmetric(const Context& context, CsrView<T> matrix) {
  const auto difference = [&](Index begin, Index end) {
    std::uint64_t sum = 0;
    for (Index i = begin; i < end; ++i) {
      for (Index e = matrix.offsets[i]; e < matrix.offsets[i + 1]; ++e) {
        const Index j = matrix.indices[e];
        const std::uint64_t pair = mix_bits(std::min(i, j) << 32 | std::max(i, j));
        const auto value = std::bit_cast<std::uint64_t>(double{matrix.values[e]});
        sum += mix_bits(pair + mix_bits(value)) * static_cast<std::uint64_t>((j > i) - (j < i));
      }
    }
    return sum;
  };
  return parallel_sum(context, scan_ranges(matrix), std::uint64_t{0}, difference) == 0;
}

}  // namespace graphlace
