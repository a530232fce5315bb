#include "graphlace/glasso/kriging.hpp"

#include <Eigen/Cholesky>
#include <stdexcept>

#include "graphlace/base/eigen.hpp"
#include "graphlace/linalg/sparse_product.hpp"

namespace graphlace::glasso {

void kriging_weights(const Context& context, CsrView<float> observed,
                     MatrixView<const float> signals, MatrixView<const float> covariance,
                     float ridge, MatrixView<float> weights) {
  parallel_for(context, balanced_ranges(observed, 1024, 64), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const Index first = observed.offsets[i], count = observed.length(i);
      const Node* columns = observed.indices + first;
      Eigen::MatrixXf system(count, count);
      for (Index a = 0; a < count; ++a) {
        for (Index b = a; b < count; ++b) system(b, a) = covariance.row(columns[a])[columns[b]];
        system(a, a) += ridge;
      }
      const Eigen::LLT<Eigen::Ref<Eigen::MatrixXf>> factors(system);
      if (factors.info() != Eigen::Success)
        throw std::invalid_argument("the covariance is indefinite");
      for (Index s = 0; s < signals.cols; ++s) {
        Eigen::VectorXf solution = as_eigen(signals.row_range(first, first + count)).col(s);
        factors.solveInPlace(solution);
        as_eigen(weights.row_range(first, first + count)).col(s) = solution;
      }
    }
  });
}

void kriging_predictions(const Context& context, CsrView<float> observed,
                         MatrixView<const float> weights, MatrixView<const float> covariance,
                         std::span<const Node> rows, const Node* columns, MatrixView<float> out) {
  parallel_for(context, even_ranges(std::ssize(rows), 1024), [&](Index begin, Index end) {
    std::vector<float> gathered;
    std::vector<Node> places;
    for (Index k = begin; k < end; ++k) {
      const bool known = rows[k] >= 0 && columns[k] >= 0;
      const Index first = known ? observed.offsets[rows[k]] : 0;
      const Index offsets[] = {0, known ? observed.length(rows[k]) : 0};
      gathered.resize(offsets[1]);
      while (places.size() < gathered.size()) places.push_back(places.size());
      for (Index e = 0; e < offsets[1]; ++e) {
        gathered[e] = covariance.row(columns[k])[observed.indices[first + e]];
      }
      const CsrView<float> row{offsets, places.data(), gathered.data(), 1, offsets[1]};
      multiply_rows(row, weights.row_range(first, first + offsets[1]), 1.0f, Write::kAssign,
                    Reach::kCached, out.row_range(k, k + 1));
    }
  });
}

}  // namespace graphlace::glasso
