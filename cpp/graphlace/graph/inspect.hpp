#pragma once

#include <cmath>
#include <limits>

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

template <class T>
bool is_symmetric(const Context& context, CsrView<T> matrix) {
  // If each entry below the diagonal has its mirror, equal counts leave none above without one.
  struct Tally {
    Index surplus_above = 0, unmatched = 0;
    void operator+=(const Tally& other) {
      surplus_above += other.surplus_above;
      unmatched += other.unmatched;
    }
  };
  const auto has_entry = [&](Index row, Index col, T value) {
    const Node* at = matrix.indices + matrix.offsets[row];
    Index count = matrix.length(row);
    if (count == 0) return false;
    // No branch depends on the data, so the searches of successive entries overlap.
    for (; count > 1; count -= count / 2) at += at[count / 2] <= col ? count / 2 : 0;
    return *at == col && matrix.values[at - matrix.indices] == value;
  };
  const Tally total = parallel_sum(context, scan_ranges(matrix), Tally{}, [&](Index b, Index end) {
    Tally tally;
    for (Index i = b; i < end && tally.unmatched == 0; ++i) {
      for (Index e = matrix.offsets[i]; e < matrix.offsets[i + 1]; ++e) {
        const Index j = matrix.indices[e];
        tally.surplus_above += (j > i) - (j < i);
        if (j < i) tally.unmatched += !has_entry(j, i, matrix.values[e]);
      }
    }
    return tally;
  });
  return total.unmatched == 0 && total.surplus_above == 0;
}

}  // namespace graphlace
