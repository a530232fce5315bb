// Repeated products run on tiles: a few columns of the signal at a time, copied side by side, so
// that the rows which a product gathers are whole cache lines and stay in cache between products.
#pragma once

#include <atomic>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "graphlace/base/large_array.hpp"
#include "graphlace/base/simd.hpp"
#include "graphlace/linalg/operator.hpp"
#include "graphlace/linalg/sparse_product.hpp"

namespace graphlace {

// A tile's width divides this, so element e of a tile is in the same column as element e + kPeriod.
inline constexpr Index kPeriod = 32;

// Consecutive rows of a tile, few enough to stay in the first-level cache.
struct Block {
  Index begin, end;  // rows
  Index first;       // the position of its first element in a tile
  Index size;        // elements, padded with zeros to a multiple of kPeriod
};

struct NoSum {
  void operator+=(NoSum) {}
};

// Scratch tiles for one operator, and the passes over them.
template <class T>
class Tiles {
 public:
  static constexpr Index kBlockElements = 1024;

  Tiles(const Context& context, const Operator<T>& op, Index max_width, Index count)
      : context_(context),
        op_(op),
        // The odd number of cache lines keeps equal positions in different tiles apart in cache.
        capacity_((ceil_div(op.size() * max_width, kBlockElements) * kBlockElements) + 5 * kPeriod),
        storage_(count * capacity_ + (op.inner ? op.inner->rows * max_width : 0)),
        inner_(storage_.data() + count * capacity_) {}

  T* operator[](Index k) const { return storage_.data() + k * capacity_; }
  Index width() const { return width_; }

  void set_columns(Index columns) {
    const Index width = std::bit_ceil(static_cast<std::size_t>(columns));
    if (width == width_) return;
    width_ = width;
    ranges_ = balanced_ranges(op_.matrix, width + 8, 4 * width + 8);
    for (Index& bound : ranges_.bounds)
      bound = std::min(op_.size(), ceil_div(bound, kPeriod) * kPeriod);
  }

  // Runs body(block, sum) on every block, and adds up the sums in a fixed order.
  template <class Sum = NoSum, class Body>
  Sum sweep(Body body) const {
    return parallel_sum(context_, ranges_, Sum{}, [&](Index first_row, Index last_row) {
      Sum sum{};
      const Index rows = kBlockElements / width_;
      for (Index begin = first_row; begin < last_row; begin += rows) {
        const Index end = std::min(last_row, begin + rows);
        body(Block{begin, end, begin * width_, ceil_div((end - begin) * width_, kPeriod) * kPeriod},
             sum);
      }
      return sum;
    });
  }

  // The same with body(block, product, sum), where product is the block's part of K * source.
  template <class Sum = NoSum, class Body>
  Sum sweep_product(const T* source, Body body) const {
    MatrixView<const T> gathered{source, op_.size(), width_, width_};
    if (op_.inner) {
      const MatrixView<T> middle{inner_, op_.inner->rows, width_, width_};
      multiply(context_, *op_.inner, gathered, T(1), Write::kAssign, middle);
      gathered = middle;
    }
    const Reach reach = reach_of(gathered);
    return sweep<Sum>([&](const Block& block, Sum& sum) {
      alignas(kCacheLine) T product[kBlockElements];
      std::fill_n(product + block.size - kPeriod, kPeriod, T(0));
      multiply_rows(op_.matrix.row_range(block.begin, block.end), gathered, T(1), Write::kAssign,
                    reach, MatrixView<T>{product, block.end - block.begin, width_, width_});
      body(block, product, sum);
    });
  }

  // Copies a block's rows of the signal. Throws std::overflow_error if one is not finite. A `dual`
  // signal is scaled as results are, so that its inner products with tiles are those with results.
  void load(const Block& block, MatrixView<const T> signal, T* values, bool dual = false) const {
    if (signal.cols < width_ || block.end == op_.size()) std::fill_n(values, block.size, T(0));
    each_row(block, signal, [&](auto columns, Index node, Index at) {
      const T scale = !op_.scales ? 1 : dual ? 1 / op_.scales[node] : op_.scales[node];
      const T* __restrict from = signal.row(node);
      T* __restrict to = values + at;
      for (Index j = 0; j < columns; ++j) to[j] = scale * from[j];
    });
    if (!all_finite(values, block.size)) throw std::overflow_error("the signal is not finite");
  }

  // The reverse, with the same check.
  void store(const Block& block, const T* values, MatrixView<T> out) const {
    if (!all_finite(values, block.size)) throw std::overflow_error("the result is not finite");
    each_row(block, out, [&](auto columns, Index node, Index at) {
      const T scale = op_.scales ? 1 / op_.scales[node] : 1;
      const T* __restrict from = values + at;
      T* __restrict to = out.row(node);
      for (Index j = 0; j < columns; ++j) to[j] = scale * from[j];
    });
  }

 private:
  static bool all_finite(const T* values, Index size) {
    int flawed = 0;
    for (Index e = 0; e < size; ++e)
      flawed |= !(std::abs(values[e]) <= std::numeric_limits<T>::max());
    return !flawed;
  }

  // Calls copy(columns, the row in the user's matrix, the position in the block).
  template <class View, class Copy>
  void each_row(const Block& block, View user, Copy copy) const {
    constexpr Index kAhead = 16;
    const auto node = [&](Index k) -> Index { return op_.order ? op_.order[k] : k; };
    const auto run = [&](auto columns) {
      for (Index k = block.begin; k < block.end; ++k) {
        if (columns > 4 && k + kAhead < op_.size()) prefetch(user.row(node(k + kAhead)), columns);
        copy(columns, node(k), (k - block.begin) * width_);
      }
    };
    // A constant for the commonest widths turns the copy into a few moves.
    if (user.cols == 1) return run(std::integral_constant<Index, 1>{});
    if (user.cols == 16) return run(std::integral_constant<Index, 16>{});
    run(user.cols);
  }

  const Context& context_;
  const Operator<T>& op_;
  Index capacity_;
  LargeArray<T> storage_;
  T* inner_;
  Index width_ = 0;
  Ranges ranges_;
};

// Runs body(tiles, first column, last column) over the columns, with `count` scratch tiles.
template <class T, class Body>
void for_each_tile(const Context& context, const Operator<T>& op, Index columns, Index count,
                   Body body) {
  if (columns == 0 || op.size() == 0) return;
  constexpr Index kSmallTileBytes = Index{4} << 20;
  constexpr Index kWidest = 2 * kCacheLine / sizeof(T);
  const Index width = std::min<Index>(kWidest, std::bit_ceil(static_cast<std::size_t>(columns)));
  const Ranges ranges = even_ranges(columns, width);
  std::atomic<Index> next = 0;
  const auto work = [&](const Context& inner) {
    Tiles<T> tiles(inner, op, width, count);
    for (Index k = next++; k < ranges.count(); k = next++) {
      tiles.set_columns(ranges.bounds[k + 1] - ranges.bounds[k]);
      body(tiles, ranges.bounds[k], ranges.bounds[k + 1]);
    }
  };
  const bool divides =
      columns % (width * context.threads) == 0 || ranges.count() >= 3 * context.threads;
  if (op.size() * width * Index{sizeof(T)} > kSmallTileBytes || !divides) return work(context);
  // With small tiles, each thread takes whole ones: it never waits, and shares no cache lines.
  parallel_jobs(context, context.threads, [&](Index, const Context& inner) { work(inner); });
}

}  // namespace graphlace
