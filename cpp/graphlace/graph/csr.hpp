#pragma once

#include <ranges>

#include "graphlace/base/parallel.hpp"

namespace graphlace {

using Node = std::int32_t;

// Compressed sparse rows that someone else owns. Only inspect() may be given unchecked arrays.
template <class T>
struct CsrView {
  const Index* offsets = nullptr;  // rows + 1 positions in indices and values
  const Node* indices = nullptr;   // sorted within a row
  const T* values = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index readable = 0;  // in a range of rows, how far the whole matrix's entries go

  Index entries() const { return offsets[rows] - offsets[0]; }
  Index length(Index i) const { return offsets[i + 1] - offsets[i]; }
  CsrView row_range(Index begin, Index end) const {
    return {offsets + begin, indices, values, end - begin, cols, std::max(readable, offsets[rows])};
  }
};

// Room for a sparse result, whose owner is the caller.
template <class T>
struct CsrOutput {
  Index* offsets = nullptr;
  Node* indices = nullptr;
  T* values = nullptr;
};

// Ranges of rows that each cost about task_cost, however unevenly the entries fall.
template <class T>
Ranges balanced_ranges(CsrView<T> matrix, Index entry_cost, Index row_cost,
                       Index task_cost = kTaskCost) {
  const auto cost_before = [&](Index i) { return matrix.offsets[i] * entry_cost + i * row_cost; };
  Ranges ranges{{0}};
  for (Index begin = 0; begin < matrix.rows; ranges.bounds.push_back(begin)) {
    const Index limit = cost_before(begin) + task_cost;
    const auto ends = std::views::iota(begin + 1, matrix.rows);
    const auto end =
        std::ranges::partition_point(ends, [&](Index i) { return cost_before(i) < limit; });
    begin += 1 + (end - ends.begin());
  }
  return ranges;
}

// Ranges for a pass that does a few scalar operations on each entry.
template <class T>
Ranges scan_ranges(CsrView<T> matrix) {
  return balanced_ranges(matrix, 16, 32);
}

}  // namespace graphlace
