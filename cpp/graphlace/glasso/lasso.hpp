// One column's problem on its active set: minimise b'Gb / 2 - s'b + sum of a_k |b_k|.
#pragma once

#include <Eigen/Cholesky>
#include <cmath>

#include "graphlace/base/eigen.hpp"

namespace graphlace::glasso {

template <class T>
class CompactLasso {
 public:
  // Makes room, after which the caller fills gram(k), targets and penalties.
  void resize(Index size) {
    size_ = size;
    stride_ = ceil_div(size, 8) * 8;
    gram_.resize(size * stride_);
    for (Index k = 0; k < size; ++k) std::fill(gram(k) + size, gram(k) + stride_, T(0));
    for (auto* part : {&targets, &penalties, &slopes_, &inverses_}) part->assign(stride_, 0);
  }
  T* gram(Index k) { return gram_.data() + k * stride_; }

  // Improves b until no coordinate is off by more than the tolerance. False if G is indefinite.
  bool solve(T* b, T tolerance) {
    constexpr int kRounds = 60;
    for (Index k = 0; k < size_; ++k) inverses_[k] = 1 / gram(k)[k];
    for (int round = 0; round < kRounds; ++round) {
      std::ranges::copy(targets, slopes_.begin());
      for (Index k = 0; k < size_; ++k) move(k, b[k]);
      // Descent crawls if G is ill-conditioned, so it gets about the time of a factorisation.
      for (Index sweeps = 10 + size_ / 8; sweeps > 0; --sweeps) {
        const T change = sweep(b);
        if (change <= tolerance) return true;
        if (!(change < 1e12)) return false;
      }
      if (!newton_steps(b)) return false;
      // In a hub's long sums, rounding alone moves the coordinates by about this much.
      tolerance = std::max<T>(tolerance, 2 * std::sqrt(size_) * std::numeric_limits<T>::epsilon());
    }
    return true;
  }

  Buffer<T> targets, penalties;

 private:
  void move(Index k, T step) {
    if (step == 0) return;
    const T* __restrict row = gram(k);
    T* __restrict slopes = slopes_.data();
    for (Index first = 0; first < stride_; first += 8) {
      for (Index m = first; m < first + 8; ++m) slopes[m] -= step * row[m];
    }
  }

  T sweep(T* b) {
    T change = 0;
    for (Index k = 0; k < size_; ++k) {
      const T free = b[k] + slopes_[k] * inverses_[k], limit = penalties[k] * inverses_[k];
      const T step = free - std::min(std::max(free, -limit), limit) - b[k];
      b[k] += step;
      move(k, step);
      change = std::abs(step) <= change ? change : std::abs(step);
    }
    return change;
  }

  // Heads for the minimum with b's signs, dropping each coordinate that would change its own.
  bool newton_steps(T* b) {
    for (int drops = 0; drops < 8; ++drops) {
      std::vector<Index> support;
      for (Index k = 0; k < size_; ++k) {
        if (b[k] != 0) support.push_back(k);
      }
      const Index count = std::ssize(support);
      Eigen::MatrixXd system(count, count);
      Eigen::VectorXd goal(count);
      for (Index i = 0; i < count; ++i) {
        const Index k = support[i];
        for (Index j = 0; j < count; ++j) system(j, i) = gram(k)[support[j]];
        goal[i] = double{targets[k]} - std::copysign(penalties[k], b[k]);
      }
      const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> factors(system);
      if (factors.info() != Eigen::Success) return false;
      goal = factors.solve(goal).eval();
      double share = 1;
      Index blocking = -1;
      for (Index i = 0; i < count; ++i) {
        const double now = b[support[i]];
        if (penalties[support[i]] > 0 && now * goal[i] < 0 && now / (now - goal[i]) < share) {
          share = now / (now - goal[i]);
          blocking = support[i];
        }
      }
      for (Index i = 0; i < count; ++i) b[support[i]] += share * (goal[i] - b[support[i]]);
      if (blocking < 0) break;
      b[blocking] = 0;
    }
    return true;
  }

  Index size_ = 0, stride_ = 0;
  Buffer<T> gram_, slopes_, inverses_;
};

}  // namespace graphlace::glasso
