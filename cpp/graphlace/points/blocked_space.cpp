// Search in many dimensions. |x|² + |y|² - 2 x·y in single precision, less a bound on its
// rounding, rules out nearly every point at the speed of a matrix product.
#include <bit>
#include <cmath>

#include "graphlace/base/large_array.hpp"
#include "graphlace/base/simd.hpp"
#include "graphlace/points/space.hpp"

namespace graphlace::points {
namespace {

constexpr int kLanesF = kLanes<float>;
constexpr int kVectors = 3, kQueries = 4;  // twelve sums, and room for their operands
constexpr Index kPanel = kVectors * kLanesF;

template <class T>
class BlockedSpace final : public Space {
 public:
  BlockedSpace(const Context& context, MatrixView<const T> points, Input<T> queries)
      : Space(points.rows, queries.rows),
        points_(points),
        queries_(queries),
        dims_(points.cols),
        n_panels_(ceil_div(points.rows, kPanel)),
        keep_(1 - 2.0 * (dims_ + 8) * std::numeric_limits<float>::epsilon()),
        panels_(n_panels_ * (dims_ + 1) * kPanel) {
    choose_frame();
    parallel_for(context, even_ranges(n_panels_, items_per_task(8 * dims_ * kPanel)),
                 [&](Index b, Index e) {
                   for (Index i = b * kPanel; i < e * kPanel; ++i) {
                     float* slot = panel(i / kPanel) + i % kPanel;
                     // The last point fills the last panel; search() drops the copies.
                     slot[dims_ * kPanel] =
                         keep_ * convert(points_.row(std::min(i, size() - 1)), 1, slot, kPanel);
                   }
                 });
  }

  double distance(Node query, Node point) const override {
    const T *a = queries_.row(query), *b = points_.row(point);
    constexpr int kSums = 8;
    double sums[kSums] = {};
    Index k = 0;
    for (; k + kSums <= dims_; k += kSums) {
      for (int j = 0; j < kSums; ++j) sums[j] += square(double{a[k + j]} - b[k + j]);
    }
    for (; k < dims_; ++k) sums[0] += square(double{a[k]} - b[k]);
    return ((sums[0] + sums[4]) + (sums[1] + sums[5])) +
           ((sums[2] + sums[6]) + (sums[3] + sums[7]));
  }

  bool is_sequential() const override { return false; }

  void search(std::span<Collector* const> batch) const override {
    const Index count = std::ssize(batch), padded = ceil_div(count, kQueries) * kQueries;
    std::vector<float> doubled(padded * dims_), limits(padded, -kFar);
    std::vector<double> lengths(count);
    const auto set_limit = [&](Index q) {
      const double bound = batch[q]->bound;
      limits[q] =
          bound > 0 ? bound * scale_ * scale_ * (1 + 1e-6) - keep_ * lengths[q] + 1e-30 : -kFar;
    };
    for (Index q = 0; q < count; ++q) {
      float* slot = &doubled[q / kQueries * kQueries * dims_ + q % kQueries];
      lengths[q] = convert(queries_.row(batch[q]->query), -2, slot, kQueries);
      set_limit(q);
    }
    // Rows near in order are often near in space, so starting there tightens the bounds early.
    const Index start = points_.data == queries_.data ? batch[0]->query / kPanel : 0;
    for (Index step = 0; step < n_panels_; ++step) {
      const Index p = (start + step) % n_panels_;
      for (Index first = 0; first < count; first += kQueries) {
        float partial[kQueries][kPanel];
        if (!may_reach(panel(p), &doubled[first * dims_], &limits[first], partial)) continue;
        for (Index q = first; q < std::min(count, first + kQueries); ++q) {
          for (unsigned open = candidates(partial[q - first], limits[q], p, *batch[q]); open;
               open &= open - 1) {
            confirm(*batch[q], static_cast<Node>(p * kPanel + std::countr_zero(open)));
          }
          set_limit(q);
        }
      }
    }
  }

 private:
  static double square(double x) { return x * x; }

  // kPanel points: each coordinate side by side, and then their squared lengths.
  float* panel(Index p) const { return panels_.data() + p * (dims_ + 1) * kPanel; }

  // Centres on medians, since far from the origin the expansion would lose all its digits.
  void choose_frame() {
    const Index step = 1 + size() / 64;
    std::vector<double> sample;
    for (Index k = 0; k < dims_; ++k) {
      sample.clear();
      for (Index i = 0; i < size(); i += step) sample.push_back(points_.row(i)[k]);
      std::ranges::nth_element(sample, sample.begin() + sample.size() / 2);
      centre_.push_back(sample[sample.size() / 2]);
    }
    double reach = 0;
    for (Index i = 0; i < size(); i += step) {
      for (Index k = 0; k < dims_; ++k)
        reach = std::max(reach, std::abs(points_.row(i)[k] - centre_[k]));
    }
    scale_ = reach > 1e-150 ? 1 / reach : 1;
  }

  // Writes factor times the row in the frame, and returns the row's squared length there. A row
  // too long for single precision gets NaN, which rules nothing out.
  double convert(const T* row, float factor, float* out, Index stride) const {
    double length = 0;
    for (Index k = 0; k < dims_; ++k) {
      const double value = (row[k] - centre_[k]) * scale_;
      out[k * stride] = factor * static_cast<float>(value);
      length += value * value;
    }
    return length < 1e36 ? length : std::nan("");
  }

  // Computes |y|² - 2 x·y for a panel and kQueries queries, and keeps it if any is within a limit.
  bool may_reach(const float* points, const float* queries, const float* limits,
                 float (&partial)[kQueries][kPanel]) const {
    Vector<float> sums[kQueries][kVectors];
    for (int q = 0; q < kQueries; ++q) {
      for (int v = 0; v < kVectors; ++v)
        sums[q][v] = load<kLanesF>(points + dims_ * kPanel + v * kLanesF);
    }
    for (Index k = 0; k < dims_; ++k, points += kPanel, queries += kQueries) {
      for (int q = 0; q < kQueries; ++q) {
        for (int v = 0; v < kVectors; ++v)
          sums[q][v] += queries[q] * load<kLanesF>(points + v * kLanesF);
      }
    }
    Vector<int, kLanesF> beyond = Vector<int, kLanesF>{} - 1;
    for (int q = 0; q < kQueries; ++q) {
      for (int v = 0; v < kVectors; ++v) beyond &= sums[q][v] > limits[q];
    }
    if (lane_bits(~beyond) == 0) return false;
    for (int q = 0; q < kQueries; ++q) {
      for (int v = 0; v < kVectors; ++v) store(partial[q] + v * kLanesF, sums[q][v]);
    }
    return true;
  }

  // A bit for each point of the panel that is neither ruled out nor ignored.
  unsigned candidates(const float* partial, float limit, Index p,
                      const Collector& collector) const {
    const Index count = std::min(kPanel, size() - p * kPanel);
    unsigned open = 0;
    for (int v = 0; v < kVectors; ++v) {
      auto within = ~(load<kLanesF>(partial + v * kLanesF) > limit);
      if (groups_ && count == kPanel) {
        within &= load<kLanesF>(groups_ + p * kPanel + v * kLanesF) != collector.ignored;
      }
      open |= lane_bits(within) << v * kLanesF;
    }
    return open & ((1u << count) - 1);
  }

  MatrixView<const T> points_, queries_;
  Index dims_, n_panels_;
  double keep_;  // the share of |x|² + |y|² that rounding cannot have produced
  std::vector<double> centre_;
  double scale_ = 1;
  LargeArray<float> panels_;
};

}  // namespace

template <class T>
std::unique_ptr<Space> blocked_space(const Context& context, MatrixView<const T> points,
                                     Input<T> queries) {
  return std::make_unique<BlockedSpace<T>>(context, points, queries);
}

template std::unique_ptr<Space> blocked_space(const Context&, MatrixView<const float>,
                                              Input<float>);
template std::unique_ptr<Space> blocked_space(const Context&, MatrixView<const double>,
                                              Input<double>);

}  // namespace graphlace::points
