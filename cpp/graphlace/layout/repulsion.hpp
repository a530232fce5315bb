// The push of every node on every other, by Barnes and Hut's method: a far cell acts as one node.
// The nodes of a leaf share one list of sources, which vector instructions then run through.
#pragma once

#include <bit>

#include "graphlace/base/simd.hpp"
#include "graphlace/linalg/split_tree.hpp"

namespace graphlace::layout {

enum class Law {
  kSpring,    // a push of 1 / r
  kNeighbor,  // t-SNE's r / (1 + r²)², yet to be divided by the sum of 1 / (1 + r²)
};

template <Law law, class Dims>
class Repulsion {
 public:
  Repulsion(Index size, Dims dims)
      : dims_(dims), tree_(size, dims, kLeafSize), cells_(2 * tree_.leaves() * (dims + 2)) {}

  // Writes each node's push, and returns the sum of 1 / (1 + r²) over ordered pairs.
  double compute(const Context& context, MatrixView<const float> positions, bool resplit,
                 MatrixView<float> pushes) {
    if (resplit) tree_.split(context, positions);
    tree_.fit(context, positions);
    summarise(context);
    const Ranges ranges = even_ranges(tree_.leaves(), 8);
    const double sum = parallel_sum(context, ranges, 0.0, [&](Index begin, Index end) {
      std::vector<float> sources;
      double part = 0;
      for (Index leaf = tree_.leaves() + begin; leaf < tree_.leaves() + end; ++leaf) {
        const Index count = list_sources(leaf, sources);
        for (Index p = tree_.begin(leaf); p < tree_.end(leaf); ++p) {
          part += push(tree_.point(p), sources.data(), count, pushes.row(tree_.order()[p]));
        }
      }
      return part;
    });
    return sum - positions.rows;  // each node met itself
  }

 private:
  static constexpr Index kLeafSize = 24;
  static constexpr int kWidth = kLanes<float>;
  static constexpr float kSoftening = law == Law::kSpring ? 1e-12f : 1;
  static constexpr float kOpening = 0.5f;  // a cell's radius over its distance; less is more exact

  // A cell's centre of mass, its mass, and the squared distance within which it must be opened.
  float* cell(Index c) { return cells_.data() + c * (dims_ + 2); }

  void summarise(const Context& context) {
    const auto set_reach = [&](Index c) {
      const float *box = tree_.box(c), *centre = cell(c);
      float radius = 0;
      for (Index k = 0; k < dims_; ++k) {
        const float side = std::max(centre[k] - box[k], box[dims_ + k] - centre[k]);
        radius += side * side;
      }
      // On a line, opposite pushes nearly cancel, so each must be more exact.
      cell(c)[dims_ + 1] = radius / (kOpening * kOpening) * (dims_ == 1 ? 4 : 1) - kSoftening / 4;
    };
    parallel_for(context, even_ranges(tree_.leaves(), 512), [&](Index begin, Index end) {
      for (Index c = tree_.leaves() + begin; c < tree_.leaves() + end; ++c) {
        const float mass = cell(c)[dims_] = tree_.end(c) - tree_.begin(c);
        for (Index k = 0; k < dims_; ++k) {
          float sum = 0;
          for (Index p = tree_.begin(c); p < tree_.end(c); ++p) sum += tree_.point(p)[k];
          cell(c)[k] = sum / mass;
        }
        set_reach(c);
      }
    });
    for (Index c = tree_.leaves() - 1; c > 0; --c) {
      const float *a = cell(2 * c), *b = cell(2 * c + 1);
      const float mass = cell(c)[dims_] = a[dims_] + b[dims_];
      for (Index k = 0; k < dims_; ++k) cell(c)[k] = (a[k] * a[dims_] + b[k] * b[dims_]) / mass;
      set_reach(c);
    }
  }

  // Groups of kWidth sources: each coordinate side by side, and then the masses.
  Index list_sources(Index leaf, std::vector<float>& sources) {
    const float* box = tree_.box(leaf);
    Index count = 0;
    const auto add = [&](const float* at, float mass) {
      float* slot = sources.data() + count / kWidth * kWidth * (dims_ + 1) + count % kWidth;
      for (Index k = 0; k < dims_; ++k) slot[k * kWidth] = at[k];
      slot[dims_ * kWidth] = mass;
      ++count;
    };
    for (std::size_t c = 1;;) {
      const auto needed = static_cast<std::size_t>((count + kLeafSize + 2 * kWidth) * (dims_ + 1));
      if (sources.size() < needed) sources.resize(4 * needed);
      const float* centre = cell(c);
      float gap = 0;
      for (Index k = 0; k < dims_; ++k) {
        const float side = centre[k] - std::min(std::max(centre[k], box[k]), box[dims_ + k]);
        gap += side * side;
      }
      if (gap > centre[dims_ + 1]) {
        add(centre, centre[dims_]);
      } else if (Index(c) < tree_.leaves()) {
        c *= 2;
        continue;
      } else {
        for (Index p = tree_.begin(c); p < tree_.end(c); ++p) add(tree_.point(p), 1);
      }
      c = (c + 1) >> std::countr_zero(c + 1);  // the next cell that is not within this one
      if (c == 1) break;
    }
    while (count % kWidth) add(box, 0);
    return count;
  }

  float push(const float* at, const float* sources, Index count, float* out) const {
    // Coordinates go three at a time, so that the sums stay in registers in any dimension.
    Vector<float> total{};
    for (Index first = 0; first < dims_; first += 3) {
      Vector<float> sums[3] = {};
      total = Vector<float>{};
      const float* group = sources;
      for (Index s = 0; s < count; s += kWidth, group += kWidth * (dims_ + 1)) {
        const auto gap = [&](Index k) { return at[k] - load<kWidth>(group + k * kWidth); };
        Vector<float> squares = Vector<float>{} + kSoftening;
        for (Index k = 0; k < dims_; ++k) squares += gap(k) * gap(k);
        const Vector<float> inverse = 1 / squares;
        Vector<float> strength = load<kWidth>(group + dims_ * kWidth) * inverse;
        if constexpr (law == Law::kNeighbor) {
          total += strength;
          strength *= inverse;
        }
        for (Index k = 0; k < 3 && first + k < dims_; ++k) sums[k] += strength * gap(first + k);
      }
      for (Index k = 0; k < 3 && first + k < dims_; ++k)
        out[first + k] = sum_lanes<float, kWidth>(sums[k]);
    }
    return sum_lanes<float, kWidth>(total);
  }

  Dims dims_;
  SplitTree<float> tree_;
  std::vector<float> cells_;
};

}  // namespace graphlace::layout
