// Fingerprints for finding equal rows. Zeros add nothing, so storage and the sign of zero do not
// matter.
#pragma once

#include <bit>

#include "graphlace/base/random.hpp"
#include "graphlace/graph/csr.hpp"

namespace graphlace::points {

inline std::uint64_t hash_entry(Index column, double value) {
  const std::uint64_t key = mix_bits(std::bit_cast<std::uint64_t>(value));
  return value == 0 ? 0 : mix_bits(key + 0x9e3779b97f4a7c15 * (column + 1));
}

template <class T>
void row_hashes(const Context& context, MatrixView<const T> rows, std::uint64_t* out) {
  parallel_for(context, even_ranges(rows.rows, items_per_task(16 * rows.cols)),
               [&](Index b, Index e) {
                 for (Index i = b; i < e; ++i) {
                   std::uint64_t sum = 0;
                   for (Index k = 0; k < rows.cols; ++k) sum += hash_entry(k, rows.row(i)[k]);
                   out[i] = sum;
                 }
               });
}

template <class T>
void row_hashes(const Context& context, CsrView<T> rows, std::uint64_t* out) {
  parallel_for(context, scan_ranges(rows), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      out[i] = 0;
      for (Index e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e) {
        out[i] += hash_entry(rows.indices[e], rows.values[e]);
      }
    }
  });
}

}  // namespace graphlace::points
