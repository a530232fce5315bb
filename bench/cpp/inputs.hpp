// Random inputs for the microbenchmarks.
#pragma once

#include <benchmark/benchmark.h>

#include "graphlace/base/random.hpp"
#include "graphlace/graph/csr.hpp"

namespace graphlace::bench {

// Ones in uniformly random columns, which is the worst case for the caches.
template <class T>
class RandomCsr {
 public:
  RandomCsr(Index rows, Index cols, Index row_length, bool symmetric = false)
      : cols_(cols), offsets_{0} {
    for (Index i = 0; i < rows; ++i) {
      RandomStream stream(1, i);
      for (Index k = 0; k < row_length; ++k) {
        // If j is a fixed number less i, then i is that number less j.
        const Index sum = RandomStream(2, k).bits() % cols;
        indices_.push_back(symmetric ? (sum + cols - i) % cols : stream.bits() % cols);
      }
      std::sort(indices_.end() - row_length, indices_.end());
      offsets_.push_back(std::ssize(indices_));
    }
    values_.assign(indices_.size(), 1);
  }

  CsrView<T> view() const {
    return {offsets_.data(), indices_.data(), values_.data(), std::ssize(offsets_) - 1, cols_};
  }

 private:
  Index cols_;
  std::vector<Index> offsets_;
  std::vector<Node> indices_;
  std::vector<T> values_;
};

template <class T>
Matrix<T> random_matrix(Index rows, Index cols, std::uint64_t seed) {
  Matrix<T> matrix(rows, cols);
  fill_random(Context{}, seed, 0, matrix.view());
  return matrix;
}

inline void report_rate(benchmark::State& state, const char* name, double per_iteration) {
  state.counters[name] = {per_iteration, benchmark::Counter::kIsIterationInvariantRate};
}

}  // namespace graphlace::bench
