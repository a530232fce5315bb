// Renumbers nodes so that linked ones are close in memory.
#pragma once

#include <numeric>

#include "graphlace/graph/csr.hpp"

namespace graphlace {

// Fills `order` with every node once. Each next node is the one with the most links to those
// placed lately, which walks a mesh in patches and finishes one community before the next.
void locality_order(const Context& context, const Index* offsets, const Node* indices, Index nodes,
                    Node* order);

// Row and column order[k] become row and column k. Entries keep their order within a row, and so
// are no longer sorted, but products give exactly the same bits as before.
template <class T, class Allocate>
void renumber(const Context& context, CsrView<T> matrix, const Node* order, Allocate allocate) {
  const CsrOutput<T> out = allocate(matrix.rows, matrix.entries());
  std::vector<Node> position(matrix.rows);
  out.offsets[0] = 0;
  for (Index k = 0; k < matrix.rows; ++k) {
    position[order[k]] = static_cast<Node>(k);
    out.offsets[k + 1] = out.offsets[k] + matrix.length(order[k]);
  }
  const CsrView<T> result{out.offsets, out.indices, out.values, matrix.rows, matrix.cols};
  parallel_for(context, scan_ranges(result), [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      const Index from = matrix.offsets[order[k]], to = out.offsets[k];
      for (Index e = 0, count = result.length(k); e < count; ++e) {
        out.indices[to + e] = position[matrix.indices[from + e]];
        out.values[to + e] = matrix.values[from + e];
      }
    }
  });
}

}  // namespace graphlace
