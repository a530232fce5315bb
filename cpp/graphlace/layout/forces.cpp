#include "graphlace/layout/forces.hpp"

#include <cmath>

#include "graphlace/linalg/dense.hpp"

namespace graphlace::layout {
namespace {

constexpr Index kStepsPerSplit = 8;  // stale splits are slower, but no less exact

// Writes node i's pull, and returns its stiffness, by which a stable step is divided.
template <Law law, class Dims>
float pull(CsrView<float> edges, const float* positions, Index i, Dims dims,
           float* __restrict out) {
  constexpr int kWidth = 4;
  const float* at = positions + i * dims;
  Vector<float, kWidth> stiffness{};
  for (Index first = 0; first < dims; first += 3) {
    Vector<float, kWidth> sums[3] = {};
    stiffness = Vector<float, kWidth>{};
    // Rows are padded with edges of no weight.
    for (Index e = edges.offsets[i]; e < edges.offsets[i + 1]; e += kWidth) {
      const auto other = [&](int j) { return positions + edges.indices[e + j] * dims; };
      const auto gap = [&](Index k) {
        return Vector<float, kWidth>{other(0)[k], other(1)[k], other(2)[k], other(3)[k]} - at[k];
      };
      Vector<float, kWidth> squares{}, strength = load<kWidth>(edges.values + e);
      for (Index k = 0; k < dims; ++k) squares += gap(k) * gap(k);
      if constexpr (law == Law::kSpring) {
        for (int j = 0; j < kWidth; ++j) strength[j] *= std::sqrt(squares[j]);
        stiffness += 2 * strength;
      } else {
        stiffness += strength;
        strength /= 1 + squares;
      }
      for (Index k = 0; k < 3 && first + k < dims; ++k) sums[k] += strength * gap(first + k);
    }
    for (Index k = 0; k < 3 && first + k < dims; ++k)
      out[first + k] = sum_lanes<float, kWidth>(sums[k]);
  }
  return sum_lanes<float, kWidth>(stiffness);
}

// The same edges, with each row padded to a multiple of four.
struct PaddedEdges {
  explicit PaddedEdges(CsrView<float> edges) : offsets{0} {
    indices.reserve(edges.entries() + 3 * edges.rows);
    values.reserve(indices.capacity());
    for (Index i = 0; i < edges.rows; ++i) {
      const Index from = edges.offsets[i], to = edges.offsets[i + 1];
      indices.insert(indices.end(), edges.indices + from, edges.indices + to);
      values.insert(values.end(), edges.values + from, edges.values + to);
      offsets.push_back(ceil_div(std::ssize(indices), 4) * 4);
      indices.resize(offsets.back(), static_cast<Node>(i));
      values.resize(offsets.back(), 0);
    }
    view = {offsets.data(), indices.data(), values.data(), edges.rows, edges.cols};
  }

  std::vector<Index> offsets;
  std::vector<Node> indices;
  std::vector<float> values;
  CsrView<float> view;
};

template <Law law, class Dims>
void run(const Context& context, CsrView<float> edges, MatrixView<const double> schedule,
         MatrixView<float> positions, Dims dims) {
  const Index n = positions.rows;
  std::vector<float> current(n * dims), next(n * dims), pushes(n * dims), moves(n * dims);
  std::vector<float> gains(n * dims, 1);
  const auto view = [&](std::vector<float>& v) {
    return MatrixView<float>{v.data(), n, dims, dims};
  };
  copy_rows<float>(context, positions, view(current));
  Repulsion<law, Dims> repulsion(n, dims);
  const Ranges ranges = balanced_ranges(edges, 16 * dims, 128 * dims);

  for (Index step = 0; step < schedule.rows; ++step, current.swap(next)) {
    const float factor = schedule.row(step)[0], momentum = schedule.row(step)[1];
    const float longest = schedule.row(step)[2];
    const double sum =
        repulsion.compute(context, view(current), step % kStepsPerSplit == 0, view(pushes));
    const float push_factor = (law == Law::kSpring ? 1 : n / std::max(sum, 1e-6)) / factor;
    parallel_for(context, ranges, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        float* pulled = &next[i * dims];
        const float rate = 1 / (pull<law>(edges, current.data(), i, dims, pulled) + 1e-12f);
        float squares = 0;
        for (Index k = 0, e = i * dims; k < dims; ++k, ++e) {
          const float force = pulled[k] + push_factor * pushes[e];
          // Jacobs's rule: speed up while the force keeps its direction.
          const float agrees = force * moves[e] > 0;
          gains[e] = std::max(0.01f, gains[e] * (0.8f + 0.2f * agrees) + 0.2f * agrees);
          moves[e] = momentum * moves[e] + gains[e] * std::clamp(rate * force, -1e9f, 1e9f);
          squares += moves[e] * moves[e];
        }
        const float shrink = squares > longest * longest ? longest / std::sqrt(squares) : 1;
        for (Index e = i * dims; e < (i + 1) * dims; ++e)
          next[e] = current[e] + (moves[e] *= shrink);
      }
    });
    context.report(step + 1, schedule.rows);
  }
  copy_rows<float>(context, view(current), positions);
}

}  // namespace

void run_forces(const Context& context, Law law, CsrView<float> edges,
                MatrixView<const double> schedule, MatrixView<float> positions) {
  const PaddedEdges padded(edges);
  with_dimension(positions.cols, [&](auto dims) {
    if (law == Law::kSpring)
      return run<Law::kSpring>(context, padded.view, schedule, positions, dims);
    run<Law::kNeighbor>(context, padded.view, schedule, positions, dims);
  });
}

}  // namespace graphlace::layout
