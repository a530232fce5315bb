#pragma once

#include <limits>
#include <numeric>

#include "graphlace/graph/csr.hpp"

namespace graphlace {

// A balanced k-d tree. Cell 1 is the root, cell c splits into 2c and 2c + 1, and each cell is a
// run of the reordered points.
template <class T>
class SplitTree {
 public:
  SplitTree(Index size, Index dims, Index leaf_size) : size_(size), dims_(dims), order_(size) {
    while (ceil_div(size, leaves_) > leaf_size) leaves_ *= 2;
    std::iota(order_.begin(), order_.end(), 0);
    points_.resize(size * dims);
    boxes_.resize(2 * leaves_ * 2 * dims);
    axes_.resize(leaves_);
    starts_.resize(leaves_ + 1);
    for (Index k = 0; k <= leaves_; ++k) starts_[k] = k * size / leaves_;
  }

  Index leaves() const { return leaves_; }  // also the number of the first leaf
  Index begin(Index leaf) const { return starts_[leaf - leaves_]; }
  Index end(Index leaf) const { return starts_[leaf - leaves_ + 1]; }
  Index axis(Index cell) const { return axes_[cell]; }
  const std::vector<Node>& order() const { return order_; }
  const T* point(Index position) const { return points_.data() + position * dims_; }
  // The lowest coordinates in the cell, and then the highest.
  const T* box(Index cell) const { return boxes_.data() + cell * 2 * dims_; }

  // Chooses the splits. Call fit() next.
  template <class Source>
  void split(const Context& context, MatrixView<const Source> source) {
    for (Index cells = 1; cells < leaves_; cells *= 2) {
      const Index span = leaves_ / cells;
      const Ranges ranges = even_ranges(cells, items_per_task(128 * size_ / cells));
      parallel_for(context, ranges, [&](Index first, Index last) {
        std::vector<std::pair<Source, Node>> keys;
        for (Index k = first; k < last; ++k) {
          const Index from = starts_[k * span], to = starts_[(k + 1) * span];
          const Index axis = axes_[cells + k] = widest_axis(source, from, to);
          keys.resize(to - from);
          for (Index p = from; p < to; ++p)
            keys[p - from] = {source.row(order_[p])[axis], order_[p]};
          std::ranges::nth_element(keys, keys.begin() + (starts_[k * span + span / 2] - from), {},
                                   &std::pair<Source, Node>::first);
          for (Index p = from; p < to; ++p) order_[p] = keys[p - from].second;
        }
      });
    }
  }

  // Copies the points and bounds the cells. It is right for any splits, so points may have moved.
  template <class Source>
  void fit(const Context& context, MatrixView<const Source> source) {
    const Ranges ranges = even_ranges(leaves_, items_per_task(32 * dims_ * size_ / leaves_));
    parallel_for(context, ranges, [&](Index first, Index last) {
      for (Index leaf = leaves_ + first; leaf < leaves_ + last; ++leaf) {
        for (Index k = 0; k < dims_; ++k) {
          T low = std::numeric_limits<T>::infinity(), high = -low;
          for (Index p = begin(leaf); p < end(leaf); ++p) {
            const T value = points_[p * dims_ + k] = source.row(order_[p])[k];
            low = std::min(low, value);
            high = std::max(high, value);
          }
          boxes_[leaf * 2 * dims_ + k] = low;
          boxes_[leaf * 2 * dims_ + dims_ + k] = high;
        }
      }
    });
    for (Index cell = leaves_ - 1; cell > 0; --cell) {
      const T *left = box(2 * cell), *right = box(2 * cell + 1);
      T* both = boxes_.data() + cell * 2 * dims_;
      for (Index k = 0; k < dims_; ++k) both[k] = std::min(left[k], right[k]);
      for (Index k = dims_; k < 2 * dims_; ++k) both[k] = std::max(left[k], right[k]);
    }
  }

 private:
  template <class Source>
  Index widest_axis(MatrixView<const Source> source, Index from, Index to) const {
    const Index step = 1 + (to - from) / 48;  // a sample is enough
    Index widest = 0;
    Source extent = 0;
    for (Index k = 0; k < dims_; ++k) {
      Source low = source.row(order_[from])[k], high = low;
      for (Index p = from; p < to; p += step) {
        low = std::min(low, source.row(order_[p])[k]);
        high = std::max(high, source.row(order_[p])[k]);
      }
      if (high - low > extent) std::tie(widest, extent) = std::pair(k, high - low);
    }
    return widest;
  }

  Index size_, dims_, leaves_ = 1;
  std::vector<Node> order_;
  std::vector<Index> starts_, axes_;
  std::vector<T> points_, boxes_;
};

// Calls body with the dimension as a constant if it is 2 or 3, so that loops over it unroll.
template <class Body>
auto with_dimension(Index dims, Body body) {
  if (dims == 2) return body(std::integral_constant<Index, 2>{});
  if (dims == 3) return body(std::integral_constant<Index, 3>{});
  return body(dims);
}

}  // namespace graphlace
