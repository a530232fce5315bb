// Block coordinate descent on the dual of one component: W, the inverse of X, stays positive
// definite and within the penalties of S, and each column in turn maximises its determinant.
//
// Threads solve a batch of columns against the same W. A result is kept only if the columns kept
// before it could not have changed it, so the outcome is that of a sequential pass.
#pragma once

#include <deque>
#include <numeric>

#include "graphlace/base/large_array.hpp"
#include "graphlace/glasso/lasso.hpp"
#include "graphlace/linalg/sparse_product.hpp"

namespace graphlace::glasso {

// A square matrix whose rows are aligned, and do not share cache sets.
template <class T>
struct Square {
  explicit Square(Index size, Index rows = -1)
      : view{nullptr, rows < 0 ? size : rows, size, (ceil_div(size, 16) | 1) * 16},
        storage(view.rows * view.stride) {
    view.data = storage.data();
  }
  MatrixView<T> view;
  LargeArray<T> storage;
};

// A variable's regression on the others, and the variance that is left.
template <class T>
struct Regression {
  std::vector<Node> active;
  std::vector<T> weights;
  T variance = 1;
};

// The component in units of its deviations. Row j's penalties are factors[j] * penalties.row(j).
template <class T>
struct Block {
  MatrixView<const T> s, penalties;
  const T* factors;
  const T* diagonal;  // of W at the solution
};

template <class T>
class Descent {
 public:
  Descent(const Context& context, const Block<T>& block, MatrixView<T> w,
          std::vector<Regression<T>>& regressions)
      : context_(context),
        block_(block),
        w_(w),
        regressions_(regressions),
        rows_(w.cols, kBatch),
        workers_(kBatch),
        claimed_(w.cols) {}

  // The largest change in W, or NaN if W proved not to be positive definite.
  T sweep(T tolerance) {
    std::deque<Node> waiting(w_.cols);
    std::iota(waiting.begin(), waiting.end(), 0);
    T change = 0;
    while (!waiting.empty()) {
      const std::vector<Node> batch = choose_batch(waiting);
      parallel_tasks(context_, std::ssize(batch), [&](Index k) { update(batch[k], k, tolerance); });
      std::vector<Index> kept;
      for (Index k = 0; k < std::ssize(batch); ++k) {
        if (!workers_[k].is_definite) return NAN;
        if (reconcile(batch, kept, k, tolerance)) {
          kept.push_back(k);
          claimed_[batch[k]] = true;
          change = std::max(change, workers_[k].change);
        } else {
          waiting.push_front(batch[k]);
        }
      }
      commit(batch, kept);
      batch_size_ =
          std::min<Index>(kBatch, kept.size() < batch.size() ? 2 * kept.size() : batch_size_ + 2);
    }
    return change;
  }

 private:
  static constexpr Index kBatch = 32;

  struct alignas(kCacheLine) Worker {
    CompactLasso<T> lasso;
    std::vector<std::pair<T, Node>> violators;
    Buffer<T> excess;
    T change = 0;
    bool is_definite = true;
  };

  // The first waiting columns that do not regress on one chosen before them.
  std::vector<Node> choose_batch(std::deque<Node>& waiting) {
    std::vector<Node> batch, passed;
    while (!waiting.empty() && std::ssize(batch) < batch_size_ && std::ssize(passed) < 4 * kBatch) {
      const Node j = waiting.front();
      waiting.pop_front();
      const bool is_free = !depends_on_claimed(j);
      (is_free ? batch : passed).push_back(j);
      claimed_[j] = is_free;
    }
    waiting.insert(waiting.begin(), passed.begin(), passed.end());
    for (const Node j : batch) claimed_[j] = false;
    return batch;
  }

  bool depends_on_claimed(Node j) const {
    return std::ranges::any_of(regressions_[j].active, [&](Node k) { return claimed_[k]; });
  }

  // Solves column j into the slot's row. The worst violators join the active set in growing lots.
  void update(Node j, Index slot, T tolerance) {
    Worker& worker = workers_[slot];
    Regression<T>& fit = regressions_[j];
    const MatrixView<T> out = rows_.view.row_range(slot, slot + 1);
    const T *s = block_.s.row(j), *penalties = block_.penalties.row(j), factor = block_.factors[j];
    const Index p = w_.cols;
    for (int round = 0;; ++round) {
      worker.lasso.resize(std::ssize(fit.active));
      for (Index a = 0; a < std::ssize(fit.active); ++a) {
        const T* from = w_.row(fit.active[a]);
        T* to = worker.lasso.gram(a);
        for (const Node k : fit.active) *to++ = from[k];
        worker.lasso.targets[a] = s[fit.active[a]];
        worker.lasso.penalties[a] = factor * penalties[fit.active[a]];
      }
      worker.is_definite = worker.lasso.solve(fit.weights.data(), tolerance);
      if (!worker.is_definite) return;
      drop_zeros(fit);
      const Index offsets[] = {0, std::ssize(fit.active)};
      multiply_rows(CsrView<T>{offsets, fit.active.data(), fit.weights.data(), 1, p}, w_, T(1),
                    Write::kAssign, Reach::kCached, out);

      worker.excess.resize(p);
      as_array(worker.excess.data(), p) =
          (row_array(out, 0) - as_array(s, p)).abs() - factor * as_array(penalties, p);
      worker.excess[j] = 0;
      for (const Node k : fit.active) worker.excess[k] = 0;
      if (round > 100 || !admit_violators(worker, fit, tolerance)) break;
    }
    T explained = 0;
    for (Index a = 0; a < std::ssize(fit.active); ++a)
      explained += fit.weights[a] * out.data[fit.active[a]];
    // From an inflated diagonal, each update gives up at most half of the variance that is left.
    const T old = w_.row(j)[j];
    out.data[j] =
        old > block_.diagonal[j] ? std::max(block_.diagonal[j], (old + explained) / 2) : old;
    fit.variance = out.data[j] - explained;
    worker.is_definite = fit.variance > 0;
    worker.change = (row_array(out, 0) - row_array(w_, j)).abs().maxCoeff();
  }

  static bool admit_violators(Worker& worker, Regression<T>& fit, T tolerance) {
    auto& found = worker.violators;
    found.clear();
    const T* excess = worker.excess.data();
    const Index p = std::ssize(worker.excess);
    for (Index first = 0; first < p; first += 16) {
      const Index last = std::min(p, first + 16);
      if (last - first == 16 &&
          !(Eigen::Map<const Eigen::Array<T, 16, 1>>(excess + first).maxCoeff() > tolerance))
        continue;
      for (Index k = first; k < last; ++k) {
        if (excess[k] > tolerance) found.emplace_back(-excess[k], k);
      }
    }
    const Index lot = std::min(std::ssize(found), 24 + std::ssize(fit.active));
    std::ranges::nth_element(found, found.begin() + lot);
    for (Index k = 0; k < lot; ++k) fit.active.push_back(found[k].second);
    fit.weights.resize(fit.active.size(), 0);
    return lot > 0;
  }

  static void drop_zeros(Regression<T>& fit) {
    std::size_t count = 0;
    for (std::size_t a = 0; a < fit.active.size(); ++a) {
      fit.active[count] = fit.active[a];
      fit.weights[count] = fit.weights[a];
      count += fit.weights[a] != 0;
    }
    fit.active.resize(count);
    fit.weights.resize(count);
  }

  // Brings slot k's entries for the kept columns up to date, unless that would change its fit.
  bool reconcile(const std::vector<Node>& batch, const std::vector<Index>& kept, Index k,
                 T tolerance) {
    const Node j = batch[k];
    if (depends_on_claimed(j)) return false;
    const Regression<T>& fit = regressions_[j];
    T* row = rows_.view.row(k);
    for (const Index slot : kept) {
      const Node i = batch[slot];
      const T* other = rows_.view.row(slot);
      T entry = 0;
      for (std::size_t a = 0; a < fit.active.size(); ++a)
        entry += fit.weights[a] * other[fit.active[a]];
      if (std::abs(entry - block_.s.row(j)[i]) - block_.factors[j] * block_.penalties.row(j)[i] >
          tolerance)
        return false;
      row[i] = entry;
    }
    for (const Index slot : kept) rows_.view.row(slot)[j] = row[batch[slot]];
    return true;
  }

  void commit(const std::vector<Node>& batch, const std::vector<Index>& kept) {
    const Index count = std::ssize(kept);
    Node columns[kBatch];
    const T* sources[kBatch];
    for (Index k = 0; k < count; ++k) {
      columns[k] = batch[kept[k]];
      sources[k] = rows_.view.row(kept[k]);
      claimed_[columns[k]] = false;
    }
    parallel_for(context_, even_ranges(w_.rows, std::max<Index>(64, 4096 / count)),
                 [&](Index begin, Index end) {
                   for (Index i = begin; i < end; ++i) {
                     T* row = w_.row(i);
                     for (Index k = 0; k < count; ++k) row[columns[k]] = sources[k][i];
                   }
                   for (Index k = 0; k < count; ++k) {
                     if (begin <= columns[k] && columns[k] < end)
                       std::copy_n(sources[k], w_.cols, w_.row(columns[k]));
                   }
                 });
  }

  const Context& context_;
  const Block<T>& block_;
  MatrixView<T> w_;
  std::vector<Regression<T>>& regressions_;
  Square<T> rows_;  // a slot for each column of a batch
  std::vector<Worker> workers_;
  std::vector<char> claimed_;
  Index batch_size_ = 4;
};

}  // namespace graphlace::glasso
