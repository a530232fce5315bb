#include "graphlace/filters/recurrence.hpp"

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
                    Input<double> weights, Input<T> signal,
                    std::span<const MatrixView<T>> outputs) {
  const auto at_term = schedule<T>(weights);
  for_each_tile(
      context, op, signal.cols, 2 + weights.rows, [&](Tiles<T>& tiles, Index left, Index right) {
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

        T *current = tiles[0], *other = tiles[1];
        tiles.sweep([&](const Block& block, NoSum&) {
          T* values = current + block.first;
          tiles.load(block, signal.col_range(left, right), values);
          contribute(0, block, values, values, values);
        });
        for (Index k = 0; k < steps.rows; ++k, std::swap(current, other)) {
          const T a = steps.row(k)[0], b = steps.row(k)[1], c = k > 0 ? steps.row(k)[2] : 0;
          tiles.sweep_product(current, [&](const Block& block, T* next, NoSum&) {
            const T* at = current + block.first;
            const T* before = k > 0 ? other + block.first : at;
            for (Index e = 0; e < block.size; ++e)
              next[e] = a * next[e] + b * at[e] + c * before[e];
            contribute(k + 1, block, before, at, next);
            if (k + 1 < steps.rows) std::copy_n(next, block.size, other + block.first);
          });
        }
      });
}

#define GRAPHLACE_INSTANTIATE(T)                                                                 \
  template void run_recurrence(const Context&, const Operator<T>&, Input<double>, Input<double>, \
                               Input<T>, std::span<const MatrixView<T>>);
GRAPHLACE_INSTANTIATE(float)
GRAPHLACE_INSTANTIATE(double)

}  // namespace graphlace::filters
