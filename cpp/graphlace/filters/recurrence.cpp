#include "graphlace/filters/recurrence.hpp"

#include "graphlace/base/eigen.hpp"
#include "graphlace/linalg/tiles.hpp"

namespace graphlace::filters {
namespace {

// A step has three terms at hand, so only every third one adds to a filter's sum.
template <class T>
struct Contribution {
  Index filter;
  T weights[3];  // of the terms before, at and after the step
  bool is_first, is_last;
};

// For each term, what is added to which sums once it is known. Zero weights cost nothing, so a
// bank that picks out single terms does not pay for all of them.
template <class T>
std::vector<std::vector<Contribution<T>>> schedule(MatrixView<const double> weights) {
  const Index order = weights.cols - 1;
  std::vector<std::vector<Contribution<T>>> at_term(weights.cols);
  for (Index f = 0; f < weights.rows; ++f) {
    const auto weight = [&](Index k) { return static_cast<T>(k < 0 ? 0 : weights.row(f)[k]); };
    Contribution<T>* latest = nullptr;
    for (Index k = order % 3; k <= order; k += 3) {
      const bool adds = weight(k - 2) != 0 || weight(k - 1) != 0 || weight(k) != 0;
      if (!adds && (latest || k < order)) continue;
      at_term[k].push_back({f, {weight(k - 2), weight(k - 1), weight(k)}, !latest, false});
      latest = &at_term[k].back();
    }
    latest->is_last = true;
  }
  return at_term;
}

}  // namespace

template <class T>
void run_recurrence(const Context& context, const Operator<T>& op, Input<double> steps,
                    Input<double> weights, Input<T> signal, std::span<const MatrixView<T>> outputs,
                    const std::optional<Probe<T>>& probe) {
  const auto at_term = schedule<T>(weights);
  for_each_tile(
      context, op, signal.cols, 2 + weights.rows + probe.has_value(),
      [&](Tiles<T>& tiles, Index left, Index right) {
        const auto contribute = [&](Index term, const Block& block, const T* before, const T* at,
                                    const T* after) {
          for (const Contribution<T>& part : at_term[term]) {
            alignas(kCacheLine) T finished[Tiles<T>::kBlockElements];
            T* sum = tiles[2 + part.filter] + block.first;
            T* target = part.is_last ? finished : sum;
            const auto [u, v, w] = part.weights;
            if (part.is_first) {
              for (Index e = 0; e < block.size; ++e)
                target[e] = u * before[e] + v * at[e] + w * after[e];
            } else {
              for (Index e = 0; e < block.size; ++e) {
                target[e] = sum[e] + u * before[e] + v * at[e] + w * after[e];
              }
            }
            if (part.is_last)
              tiles.store(block, finished, outputs[part.filter].col_range(left, right));
          }
        };

        T *current = tiles[0], *other = tiles[1], *probed = tiles[2 + weights.rows];
        const auto measure = [&](const Block& block, const T* term, double& moment) {
          if (!probe) return;
          moment += (as_array(probed + block.first, block.size) * as_array(term, block.size)).sum();
        };
        const auto record = [&](Index term, double moment) {
          if (probe) probe->moments.row(term)[left] = moment;
        };

        record(0, tiles.template sweep<double>([&](const Block& block, double& moment) {
          T* values = current + block.first;
          tiles.load(block, signal.col_range(left, right), values);
          if (probe)
            tiles.load(block, probe->signal.col_range(left, right), probed + block.first, true);
          contribute(0, block, values, values, values);
          measure(block, values, moment);
        }));
        for (Index k = 0; k < steps.rows; ++k, std::swap(current, other)) {
          const T a = steps.row(k)[0], b = steps.row(k)[1], c = k > 0 ? steps.row(k)[2] : 0;
          const auto step = [&](const Block& block, T* next, double& moment) {
            const T* at = current + block.first;
            const T* before = k > 0 ? other + block.first : at;
            for (Index e = 0; e < block.size; ++e)
              next[e] = a * next[e] + b * at[e] + c * before[e];
            contribute(k + 1, block, before, at, next);
            measure(block, next, moment);
            if (k + 1 < steps.rows) std::copy_n(next, block.size, other + block.first);
          };
          record(k + 1, tiles.template sweep_product<double>(current, step));
        }
      });
}

template <class T>
void sum_recurrence(const Context& context, const Operator<T>& op, Input<double> steps,
                    std::span<const MatrixView<const T>> signals, MatrixView<T> out) {
  const Index order = steps.rows;
  for_each_tile(context, op, out.cols, 2, [&](Tiles<T>& tiles, Index left, Index right) {
    T *current = tiles[0], *other = tiles[1];
    tiles.sweep([&](const Block& block, NoSum&) {
      tiles.load(block, signals[order].col_range(left, right), current + block.first);
      if (order == 0) tiles.store(block, current + block.first, out.col_range(left, right));
    });
    for (Index k = order - 1; k >= 0; --k, std::swap(current, other)) {
      const bool is_first = k + 1 == order;
      const T a = steps.row(k)[0], b = steps.row(k)[1], c = is_first ? 0 : steps.row(k + 1)[2];
      tiles.sweep_product(current, [&](const Block& block, T* next, NoSum&) {
        alignas(kCacheLine) T own[Tiles<T>::kBlockElements];
        tiles.load(block, signals[k].col_range(left, right), own);
        const T* at = current + block.first;
        const T* before = is_first ? at : other + block.first;
        for (Index e = 0; e < block.size; ++e)
          next[e] = a * next[e] + b * at[e] + c * before[e] + own[e];
        if (k == 0) return tiles.store(block, next, out.col_range(left, right));
        std::copy_n(next, block.size, other + block.first);
      });
    }
  });
}

#define GRAPHLACE_INSTANTIATE(T)                                                                 \
  template void run_recurrence(const Context&, const Operator<T>&, Input<double>, Input<double>, \
                               Input<T>, std::span<const MatrixView<T>>,                         \
                               const std::optional<Probe<T>>&);                                  \
  template void sum_recurrence(const Context&, const Operator<T>&, Input<double>,                \
                               std::span<const MatrixView<const T>>, MatrixView<T>);
GRAPHLACE_INSTANTIATE(float)
GRAPHLACE_INSTANTIATE(double)

}  // namespace graphlace::filters
