#include "graphlace/glasso/kriging.hpp"

#include <Eigen/Cholesky>
#include <stdexcept>

#include "graphlace/base/eigen.hpp"

namespace graphlace::glasso {

void kriging_weights(const Context& context, CsrView<float> observed,
                     MatrixView<const float> covariance, float ridge, float* weights) {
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
      const Eigen::VectorXf solution =
          factors.solve(Eigen::VectorXf(as_array(observed.values + first, count).transpose()));
      std::copy_n(solution.data(), count, weights + first);
    }
  });
}

void kriging_predictions(const Context& context, CsrView<float> weights,
                         MatrixView<const float> covariance, std::span<const Node> rows,
                         const Node* columns, double* out) {
  parallel_for(context, even_ranges(std::ssize(rows), 1024), [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      double sum = 0;
      if (rows[k] >= 0 && columns[k] >= 0) {
        const float* row = covariance.row(columns[k]);
        for (Index e = weights.offsets[rows[k]]; e < weights.offsets[rows[k] + 1]; ++e) {
          sum += weights.values[e] * row[weights.indices[e]];
        }
      }
      out[k] = sum;
    }
  });
}

}  // namespace graphlace::glasso
