#include "graphlace/hill/update.hpp"

#include "graphlace/base/eigen.hpp"
#include "graphlace/linalg/dense.hpp"
#include "graphlace/linalg/distances.hpp"

namespace graphlace::hill {
namespace {

// Adds sum_j c_ij z_j to each row of `pulls`, and sum_j c_ij to `shifts`, where
// c_ij = lam w_ij / |h_i - z_j|.
template <class T>
void add_attraction(const Penalty& penalty, CsrView<T> links, Input<T> previous, Input<T> linked,
                    MatrixView<T> pulls, T* shifts) {
  // In groups of rows whose neighbours stay in cache from the distances to the sum.
  constexpr Index kGroupEntries = 256;
  const T lam = penalty.lam, min_distance = penalty.min_distance;
  Buffer<T> strengths;
  std::vector<Index> offsets;
  for (Index begin = 0, end; begin < links.rows; begin = end) {
    const Index first = links.offsets[begin];
    offsets.assign(1, 0);
    for (end = begin; end < links.rows && offsets.back() < kGroupEntries; ++end) {
      offsets.push_back(links.offsets[end + 1] - first);
    }
    strengths.resize(offsets.back());
    squared_distances(links.row_range(begin, end), previous.row_range(begin, end), linked,
                      reach_of(linked), strengths.data());
    for (Index e = 0; e < std::ssize(strengths); ++e) {
      const T distance = std::max(std::sqrt(strengths[e]), min_distance);
      const T is_apart = distance > 0;
      strengths[e] = is_apart * lam * links.values[first + e] / (distance + (1 - is_apart));
    }
    const CsrView<T> group{offsets.data(), links.indices + first, strengths.data(), end - begin,
                           links.cols};
    multiply_rows(group, linked, T(1), Write::kAdd, Reach::kCached, pulls.row_range(begin, end));
    for (Index i = 0; i < group.rows; ++i) {
      shifts[begin + i] += as_array(strengths.data() + offsets[i], group.length(i)).sum();
    }
  }
}

template <class T>
double weighted_length(CsrView<T> links, Input<T> rows, Input<T> linked) {
  Buffer<T> squares(links.entries());
  squared_distances(links, rows, linked, reach_of(linked), squares.data());
  const auto weights = as_array(links.values + links.offsets[0], links.entries());
  return (as_array(squares.data(), links.entries()).sqrt() * weights).sum();
}

}  // namespace

template <class T>
Progress update_rows(const Context& context, Moving moving, const Penalty& penalty,
                     CsrView<T> links, const FixedCopy<T>& fixed, Input<T> previous,
                     MatrixView<T> dual, MatrixView<T> rows) {
  const Index d = rows.cols;
  if (d == 0) return {};
  Matrix<T> inverse_basis(d, d);
  as_eigen(inverse_basis.view()) = as_eigen(fixed.basis).transpose();
  const Eigen::Array<T, 1, Eigen::Dynamic> eigenvalues =
      as_array(fixed.eigenvalues, d).max(0.0).template cast<T>();
  const T rho = penalty.rho, dual_sign = moving == Moving::kH ? -1 : 1;

  const Index row_cost = d * d + 16 * d + 64;
  const Ranges tiles =
      balanced_ranges(links, 8 * d + 32, row_cost, std::max(kTaskCost, 192 * row_cost));
  return parallel_sum(context, tiles, Progress{}, [&](Index begin, Index end) {
    const Index count = end - begin;
    const CsrView<T> tile_links = links.row_range(begin, end);
    const MatrixView<T> tile = rows.row_range(begin, end), duals = dual.row_range(begin, end);
    const MatrixView<const T> own = fixed.own.row_range(begin, end);
    Matrix<T> scratch(2 * count, d);
    const MatrixView<T> work = scratch.view().row_range(0, count);
    const MatrixView<T> rotated = scratch.view().row_range(count, 2 * count);

    Buffer<T> shifts(count, rho);
    as_eigen(work) = 2 * as_eigen(tile) + rho * (as_eigen(own) + dual_sign * as_eigen(duals));
    if (penalty.lam > 0) {
      add_attraction(penalty, tile_links, previous.row_range(begin, end), fixed.linked, work,
                     shifts.data());
    }
    // Every row's system is 2 Z'Z plus a multiple of I, so one eigenbasis solves them all.
    multiply_rows<T>(work, fixed.basis, 1, Write::kAssign, rotated);
    for (Index i = 0; i < count; ++i) row_array(rotated, i) /= 2 * eigenvalues + shifts[i];
    multiply_rows<T>(rotated, inverse_basis.view(), 1, Write::kAssign, work);

    Progress progress;
    if (moving == Moving::kH) {
      for (Index i = 0; i < count; ++i) {
        const auto h = row_array(work, i);
        progress.objective +=
            (row_array(rotated, i).square() * eigenvalues - 2 * h * row_array(tile, i)).sum();
        progress.residual += (h - row_array(own, i)).square().sum();
      }
      progress.objective += penalty.lam * weighted_length(tile_links, work, fixed.linked);
    } else {
      as_eigen(duals) += as_eigen(own) - as_eigen(work);
    }
    as_eigen(tile) = as_eigen(work);
    return progress;
  });
}

#define GRAPHLACE_INSTANTIATE(T)                                                    \
  template Progress update_rows(const Context&, Moving, const Penalty&, CsrView<T>, \
                                const FixedCopy<T>&, Input<T>, MatrixView<T>, MatrixView<T>);
GRAPHLACE_INSTANTIATE(float)
GRAPHLACE_INSTANTIATE(double)

}  // namespace graphlace::hill
