#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "graphlace/base/parallel.hpp"

namespace graphlace {

// SplitMix64's finaliser: a bijection in which every input bit affects every output bit.
constexpr std::uint64_t mix_bits(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// SplitMix64, keyed by a seed and a stream number. Give each row or node its own stream, and the
// numbers do not depend on which thread or machine draws them.
class RandomStream {
 public:
  RandomStream(std::uint64_t seed, std::uint64_t stream)
      : counter_(mix_bits(mix_bits(seed) + stream)) {}

  std::uint64_t bits() { return mix_bits(counter_ += 0x9e3779b97f4a7c15); }

 private:
  std::uint64_t counter_;
};

// Fills row i with values uniform in (-1, 1), at 16 bits each, from stream first_stream + i.
template <class T>
void fill_random(const Context& context, std::uint64_t seed, Index first_stream,
                 MatrixView<T> out) {
  parallel_for(context, even_ranges(out.rows, items_per_task(8 * out.cols)), [&](Index b, Index e) {
    std::vector<std::int16_t> draws(4 * ceil_div(out.cols, 4));
    for (Index i = b; i < e; ++i) {
      RandomStream stream(seed, first_stream + i);
      for (Index k = 0; k < out.cols; k += 4) {
        const std::uint64_t bits = stream.bits();
        std::memcpy(&draws[k], &bits, sizeof bits);
      }
      T* row = out.row(i);
      for (Index k = 0; k < out.cols; ++k) row[k] = (draws[k] + T(0.5)) / 32768;
    }
  });
}

// Dropout: zeroes a share `rate` of the values and scales up the rest. It also zeroes those whose
// gate, if there are gates, is negative or zero, which makes it a ReLU or a ReLU's gradient too.
template <class T>
void drop_out(const Context& context, std::uint64_t seed, double rate, std::span<const T> values,
              const T* gates, T* out) {
  constexpr Index kRun = 1024;
  const std::uint16_t bar = std::min(rate * 65536, 65535.0);
  const T scale = 65536.0 / (65536 - bar);
  parallel_for(context, even_ranges(std::ssize(values), 64 * kRun), [&](Index begin, Index end) {
    RandomStream stream(seed, begin);
    std::uint16_t draws[kRun] = {};
    for (Index first = begin; first < end; first += kRun) {
      for (Index k = 0; bar > 0 && k < kRun; k += 4) {
        const std::uint64_t bits = stream.bits();
        std::memcpy(&draws[k], &bits, sizeof bits);
      }
      const Index count = std::min(kRun, end - first);
      const T* from = values.data() + first;
      T* __restrict to = out + first;
      const T factor = scale;  // a local, which the stores cannot alias
      const auto kept = [&](Index k) { return from[k] * (T(draws[k] >= bar) * factor); };
      if (const T* gate = gates ? gates + first : nullptr) {
        for (Index k = 0; k < count; ++k) {
          const T value = kept(k);
          to[k] = gate[k] <= 0 ? 0 : value;
        }
      } else {
        for (Index k = 0; k < count; ++k) to[k] = kept(k);
      }
    }
  });
}

}  // namespace graphlace
