// The precision matrix that the regressions imply, and the evidence that it is the solution.
#pragma once

#include "graphlace/base/random.hpp"
#include "graphlace/glasso/descent.hpp"
#include "graphlace/linalg/dense.hpp"

namespace graphlace::glasso {

template <class T>
class Precision {
 public:
  // Each pair has two estimates, one from each of its regressions. X is their mean.
  explicit Precision(const std::vector<Regression<T>>& regressions) : offsets_{0} {
    std::vector<std::vector<std::pair<Node, T>>> rows(regressions.size());
    for (Node j = 0; j < std::ssize(rows); ++j)
      rows[j].reserve(2 * regressions[j].active.size() + 4);
    for (Node j = 0; j < std::ssize(rows); ++j) {
      const auto& [active, weights, variance] = regressions[j];
      rows[j].emplace_back(j, 1 / variance);
      for (std::size_t a = 0; a < active.size(); ++a) {
        rows[j].emplace_back(active[a], -weights[a] / variance / 2);
        rows[active[a]].emplace_back(j, rows[j].back().second);
      }
    }
    // Reading the symmetric matrix by rows and writing it by columns sorts it.
    std::vector<std::vector<std::pair<Node, T>>> sorted(rows.size());
    for (Node j = 0; j < std::ssize(rows); ++j) sorted[j].reserve(rows[j].size());
    for (Node j = 0; j < std::ssize(rows); ++j) {
      for (const auto& [k, half] : rows[j]) {
        if (sorted[k].empty() || sorted[k].back().first != j) sorted[k].emplace_back(j, 0);
        sorted[k].back().second += half;
      }
    }
    for (const auto& row : sorted) {
      for (const auto& [k, value] : row) {
        if (value == 0) continue;
        indices_.push_back(k);
        values_.push_back(value);
      }
      offsets_.push_back(std::ssize(indices_));
    }
  }

  CsrView<T> view() const {
    const Index p = std::ssize(offsets_) - 1;
    return {offsets_.data(), indices_.data(), values_.data(), p, p};
  }

  Eigen::MatrixXd dense() const {
    const CsrView<T> x = view();
    Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(x.rows, x.rows);
    for (Index i = 0; i < x.rows; ++i) {
      for (Index e = x.offsets[i]; e < x.offsets[i + 1]; ++e) matrix(x.indices[e], i) = x.values[e];
    }
    return matrix;
  }

  // Conjugate gradients from a random start cannot converge without meeting any negative curvature
  // that there is. If they are slow to, a factorisation decides.
  bool is_definite() const {
    const CsrView<T> x = view();
    Eigen::VectorXd residual(x.rows), image(x.rows);
    RandomStream random(0, 0);
    for (double& value : residual) value = 0x1p-63 * static_cast<std::int64_t>(random.bits());
    Eigen::VectorXd direction = residual;
    for (Index step = 0; step < std::min<Index>(x.rows / 2, 300); ++step) {
      for (Index i = 0; i < x.rows; ++i) {
        double sum = 0;
        for (Index e = x.offsets[i]; e < x.offsets[i + 1]; ++e)
          sum += x.values[e] * direction[x.indices[e]];
        image[i] = sum;
      }
      const double squares = residual.squaredNorm(), curvature = direction.dot(image);
      if (!(curvature > 0)) return false;
      residual -= squares / curvature * image;
      if (residual.squaredNorm() < 1e-14) return true;
      direction = residual + residual.squaredNorm() / squares * direction;
    }
    return Eigen::LLT<Eigen::MatrixXd>(dense()).info() == Eigen::Success;
  }

  // The KKT violation of X. Its inverse is W - W (X W - I), but for a term of second order in the
  // bracket. If that term could matter, the inverse is computed outright.
  double violation(const Context& context, const Block<T>& block, MatrixView<const T> w,
                   double tolerance, bool is_last) const {
    const Index p = w.rows;
    const Ranges bands = even_ranges(p, 96);
    std::vector<double> worst(bands.count()), corrections(bands.count()), squares(bands.count());
    // The bracket is small, so single precision is enough for the dense product with it.
    constexpr double kRounding = 2e-7;
    Square<float> misfit(p);
    parallel_tasks(context, bands.count(), [&](Index b) {
      const Index begin = bands.bounds[b], end = bands.bounds[b + 1];
      Matrix<T> band(end - begin, p);
      multiply_rows(view().row_range(begin, end), w, T(1), Write::kAssign, reach_of(w),
                    band.view());
      as_eigen(band.view()).diagonal(begin).array() -= 1;
      squares[b] = as_eigen(band.view()).squaredNorm();
      as_eigen(misfit.view.row_range(begin, end)) = as_eigen(band.view()).template cast<float>();
    });
    parallel_tasks(context, bands.count(), [&](Index task) {
      const Index b = task % 2 ? task / 2 : bands.count() - 1 - task / 2;  // long and short in turn
      const Index begin = bands.bounds[b], end = bands.bounds[b + 1];
      Matrix<float> rows(end - begin, p), correction(end - begin, end);
      as_eigen(rows.view()) = as_eigen(w.row_range(begin, end)).template cast<float>();
      multiply_rows<float>(rows.view(), misfit.view.col_range(0, end), -1, Write::kAssign,
                           correction.view());
      corrections[b] = as_eigen(correction.view()).cwiseAbs().maxCoeff() + kRounding;
      Buffer<T> inverse(end);
      for (Index i = begin; i < end; ++i) {
        as_array(inverse.data(), end) =
            as_array(w.row(i), end) + row_array(correction.view(), i - begin).template cast<T>();
        worst[b] = std::max(worst[b], row_violation(block, i, inverse.data()));
      }
    });
    const double spread = std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
    const double found = std::ranges::max(worst), doubt = spread * std::ranges::max(corrections);
    if (spread < 0.5 && doubt < 0.02 * std::max(found, tolerance)) return found + doubt;
    // For a large component, more sweeps are a cheaper way to certainty.
    if (p > 256 && !is_last) return std::max(found, 2 * tolerance);

    const Eigen::LLT<Eigen::MatrixXd> factors(dense());
    if (factors.info() != Eigen::Success) return INFINITY;
    const Eigen::MatrixXd inverse = factors.solve(Eigen::MatrixXd::Identity(p, p));
    double exact = 0;
    for (Index i = 0; i < p; ++i) exact = std::max(exact, row_violation(block, i, &inverse(0, i)));
    return exact;
  }

 private:
  // Over the entries up to the diagonal.
  template <class U>
  double row_violation(const Block<T>& block, Index i, const U* inverse) const {
    const T *s = block.s.row(i), *penalties = block.penalties.row(i), factor = block.factors[i];
    double worst = std::abs(inverse[i] - block.diagonal[i]);
    if (i == 0) return worst;
    const auto gaps = (as_array(inverse, i) - as_array(s, i).template cast<U>()).abs();
    worst = std::max<double>(
        worst, (gaps - (factor * as_array(penalties, i)).template cast<U>()).maxCoeff());
    for (Index e = offsets_[i]; indices_[e] < i; ++e) {
      const Node k = indices_[e];
      worst = std::max<double>(
          worst, std::abs(inverse[k] - s[k] - std::copysign(factor * penalties[k], values_[e])));
    }
    return worst;
  }

  std::vector<Index> offsets_;
  std::vector<Node> indices_;
  std::vector<T> values_;
};

}  // namespace graphlace::glasso
