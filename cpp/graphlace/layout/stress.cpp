#include "graphlace/layout/stress.hpp"

#include <cmath>
#include <numeric>

#include "graphlace/base/random.hpp"
#include "graphlace/base/simd.hpp"
#include "graphlace/linalg/dense.hpp"
#include "graphlace/linalg/split_tree.hpp"

namespace graphlace::layout {
namespace {

constexpr Index kGroup = 64;           // nodes that move side by side
constexpr Index kPivotsPerRound = 32;  // between snapshots

template <class Dims>
class Descent {
 public:
  Descent(const StressTerms& terms, Dims dims) : terms_(terms), dims_(dims) {}

  // Moves the nodes from `first` on. The group holds each coordinate side by side, as does `other`.
  void move_group(MatrixView<const float> snapshot, Index first, std::span<const Index> pivots,
                  Index partner, Index partner_step, float rate, MatrixView<float> out) {
    const Index count = std::min(kGroup, snapshot.rows - first);
    const auto gather = [&](std::vector<float>& to, Index g, Index node) {
      for (Index k = 0; k < dims_; ++k) to[k * kGroup + g] = snapshot.row(node)[k];
    };
    for (Index g = 0; g < count; ++g) gather(group_, g, first + g);
    float targets[kGroup] = {};
    for (const Index p : pivots) {
      std::copy_n(terms_.pivot_distances.row(p) + first, count, targets);
      const float* at = snapshot.row(terms_.pivots[p]);
      correct(targets, rate, terms_.pivot_mass, [at](Index k, Index) { return at[k]; });
    }
    for (; partner < terms_.partners.cols; partner += partner_step) {
      for (Index g = 0; g < count; ++g) {
        gather(other_, g, terms_.partners.row(first + g)[partner]);
        targets[g] = terms_.partner_distances.row(first + g)[partner];
      }
      correct(targets, rate, 1,
              [at = other_.data()](Index k, Index g) { return at[k * kGroup + g]; });
    }
    for (Index g = 0; g < count; ++g) {
      for (Index k = 0; k < dims_; ++k) out.row(first + g)[k] = group_[k * kGroup + g];
    }
  }

 private:
  // Loops of a fixed length over the group, which the compiler vectorises.
  template <class Other>
  void correct(const float* __restrict targets, float rate, float mass, Other other) {
    float* __restrict group = group_.data();
    float shares[kGroup] = {};
    for (Index k = 0; k < dims_; ++k) {
      for (Index g = 0; g < kGroup; ++g) {
        const float gap = group[k * kGroup + g] - other(k, g);
        shares[g] += gap * gap;
      }
    }
    const float ramp = mass / (terms_.pivot_reach * terms_.pivot_reach);
    const float fourth = terms_.fourth_power;
    for (Index g = 0; g < kGroup; ++g) {
      const float square = targets[g] * targets[g];
      const float step = rate * smaller(mass, 1 + ramp * square);
      const float inverse_weight = larger(square * (fourth * square + (1 - fourth)), 2 * step);
      const float distance = std::sqrt(shares[g]) + 1e-9f;
      // A pivot's term with itself must not hold it to its snapshot.
      const float counts = smaller(1, 1e30f * targets[g]);
      shares[g] = counts * step / inverse_weight * (1 - targets[g] / distance);
    }
    for (Index k = 0; k < dims_; ++k) {
      for (Index g = 0; g < kGroup; ++g) {
        group[k * kGroup + g] -= shares[g] * (group[k * kGroup + g] - other(k, g));
      }
    }
  }

  static float smaller(float a, float b) { return a < b ? a : b; }
  static float larger(float a, float b) { return a > b ? a : b; }

  const StressTerms& terms_;
  Dims dims_;
  std::vector<float> group_ = std::vector<float>(kGroup * dims_), other_ = group_;
};

}  // namespace

void run_stress(const Context& context, const StressTerms& terms, std::span<const double> rates,
                std::uint64_t seed, MatrixView<float> positions) {
  Matrix<float> spare(positions.rows, positions.cols);
  MatrixView<float> current = positions, next = spare.view();
  std::vector<Index> order(terms.pivots.size());
  std::iota(order.begin(), order.end(), 0);
  const Ranges rounds = even_ranges(std::ssize(order), kPivotsPerRound);
  const Ranges ranges = even_ranges(positions.rows, 4 * kGroup);

  for (Index epoch = 0; epoch < std::ssize(rates); ++epoch) {
    RandomStream random(seed, epoch);
    for (Index k = std::ssize(order); k > 1; --k) std::swap(order[k - 1], order[random.bits() % k]);
    for (Index r = 0; r < rounds.count(); ++r, std::swap(current, next)) {
      const std::span pivots(order.data() + rounds.bounds[r], order.data() + rounds.bounds[r + 1]);
      parallel_for(context, ranges, [&](Index begin, Index end) {
        with_dimension(positions.cols, [&](auto dims) {
          Descent descent(terms, dims);
          for (Index first = begin; first < end; first += kGroup) {
            descent.move_group(current, first, pivots, r, rounds.count(), rates[epoch], next);
          }
        });
      });
    }
    context.report(epoch + 1, std::ssize(rates));
  }
  if (current.data != positions.data) copy_rows<float>(context, current, positions);
}

}  // namespace graphlace::layout
