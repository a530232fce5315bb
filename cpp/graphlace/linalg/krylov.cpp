#include "graphlace/linalg/krylov.hpp"

#include <mutex>

#include "graphlace/base/eigen.hpp"
#include "graphlace/base/random.hpp"
#include "graphlace/linalg/tiles.hpp"

namespace graphlace {
namespace {

// One period of a tile, or a number for each of its columns, repeated to fill the period.
template <class T>
using Period = Eigen::Array<T, kPeriod, 1>;
using Numbers = Period<double>;

template <class T>
auto period(T* values) {
  return Eigen::Map<ConstLike<T, Period<std::remove_const_t<T>>>, Eigen::Aligned32>(values);
}

// Two inner products for each element of the period.
template <class T>
struct Dots {
  Period<T> first = Period<T>::Zero(), second = Period<T>::Zero();

  template <class U>
  void operator+=(const Dots<U>& other) {
    first += other.first.template cast<T>();
    second += other.second.template cast<T>();
  }
};

struct Largest {
  Numbers value = Numbers::Zero();
  void operator+=(const Largest& other) { value = value.max(other.value); }
};

template <class T>
class TileSolver {
 public:
  enum Tile { kRight, kSolution, kResidual, kDirection, kImage, kHalfway, kShadow, kSecondImage };

  static Index tile_count(const SolveOptions& options) {
    return !options.symmetric ? kSecondImage + 1 : kImage + 1 + (options.pole.imag() != 0);
  }

  TileSolver(const Tiles<T>& tiles, const SolveOptions& options)
      : tiles_(tiles), options_(options) {}

  SolveReport run(MatrixView<const T> right_sides, MatrixView<T> out) {
    const Numbers units = load(right_sides);
    const Period<T> inverse_units = units.inverse().template cast<T>();
    const Numbers initial = update([&](Index e, Dots<T>& dots) {
                              at(kResidual, e) = at(kRight, e) *= inverse_units;
                              at(kSolution, e).setZero();
                              dots.first += at(kResidual, e).square();
                            }).first;
    goal_ = initial * options_.tolerance * options_.tolerance;

    // Rounding lets the carried residual drift, so the method restarts from the true one.
    Numbers squares = initial;
    const auto worst = [&] { return ratio(squares, initial).maxCoeff(); };
    for (double before = 2; (squares > goal_).any() && worst() < before && has_budget();) {
      before = worst() * 0.9;
      options_.symmetric ? conjugate_gradients(squares) : bicgstab(squares);
      squares = apply(kSolution, [&](Index e, const auto& image, Dots<T>& dots) {
                  dots.first += (at(kResidual, e) = at(kRight, e) - image).square();
                }).first;
      if (!squares.allFinite()) return {products_, std::numeric_limits<double>::infinity()};
    }

    const Period<T> scales = (units * options_.scale).template cast<T>();
    tiles_.sweep([&](const Block& block, NoSum&) {
      for (Index e = 0; e < block.size; e += kPeriod) at(kSolution, block.first + e) *= scales;
      tiles_.store(block, tiles_[kSolution] + block.first, out);
    });
    return {products_, std::sqrt(worst())};
  }

 private:
  void conjugate_gradients(Numbers squares) {
    update([&](Index e, Dots<T>&) { at(kDirection, e) = at(kResidual, e); });
    while ((squares > goal_).any() && has_budget()) {
      const auto [curvature, image_squares] =
          apply(kDirection, [&](Index e, const auto& image, Dots<T>& dots) {
            dots.first += at(kDirection, e) * (at(kImage, e) = image);
            dots.second += at(kImage, e).square();
          });
      const Numbers step = while_active(squares, ratio(squares, curvature));
      // The next residual's length follows from these sums, which saves a pass over memory.
      const Numbers growth = ratio(step.square() * image_squares, squares) - 1;
      const Period<T> alpha = step.template cast<T>(), beta = growth.max(0.0).template cast<T>();
      squares = update([&](Index e, Dots<T>& dots) {
                  at(kSolution, e) += alpha * at(kDirection, e);
                  dots.first += (at(kResidual, e) -= alpha * at(kImage, e)).square();
                  at(kDirection, e) = at(kResidual, e) + beta * at(kDirection, e);
                }).first;
    }
  }

  void bicgstab(Numbers squares) {
    // A random shadow residual cannot be orthogonal to the others by the graph's structure.
    tiles_.sweep([&](const Block& block, NoSum&) {
      for (Index k = 0; k < block.size; k += tiles_.width()) {
        const std::uint64_t bits = RandomStream(products_, block.begin + k / tiles_.width()).bits();
        std::fill_n(tiles_[kShadow] + block.first + k, tiles_.width(),
                    T(0x1p-63) * std::int64_t(bits));
      }
    });
    Numbers rho = update([&](Index e, Dots<T>& dots) {
                    dots.first += at(kShadow, e) * (at(kDirection, e) = at(kResidual, e));
                  }).first;
    while ((squares > goal_).any() && has_budget()) {
      const Numbers slope = apply(kDirection, [&](Index e, const auto& image, Dots<T>& dots) {
                              dots.first += at(kShadow, e) * (at(kImage, e) = image);
                            }).first;
      const Numbers step = while_active(squares, ratio(rho, slope));
      const Period<T> alpha = step.template cast<T>();
      update([&](Index e, Dots<T>&) { at(kResidual, e) -= alpha * at(kImage, e); });
      const auto [overlap, image_squares] =
          apply(kResidual, [&](Index e, const auto& image, Dots<T>& dots) {
            dots.first += at(kResidual, e) * (at(kSecondImage, e) = image);
            dots.second += at(kSecondImage, e).square();
          });
      const Numbers smoothing = while_active(squares, ratio(overlap, image_squares));
      const Period<T> omega = smoothing.template cast<T>();
      const Dots<double> next = update([&](Index e, Dots<T>& dots) {
        at(kSolution, e) += alpha * at(kDirection, e) + omega * at(kResidual, e);
        dots.first += (at(kResidual, e) -= omega * at(kSecondImage, e)).square();
        dots.second += at(kShadow, e) * at(kResidual, e);
      });
      const Period<T> beta = (ratio(next.second, rho) * ratio(step, smoothing)).template cast<T>();
      update([&](Index e, Dots<T>&) {
        at(kDirection, e) = at(kResidual, e) + beta * (at(kDirection, e) - omega * at(kImage, e));
      });
      squares = next.first;
      rho = next.second;
    }
  }

  // Copies the right-hand sides, and returns the size of each, in whose units no square overflows.
  Numbers load(MatrixView<const T> right_sides) {
    Numbers largest = tiles_
                          .template sweep<Largest>([&](const Block& block, Largest& sum) {
                            tiles_.load(block, right_sides, tiles_[kRight] + block.first);
                            Period<T> most = Period<T>::Zero();
                            for (Index e = 0; e < block.size; e += kPeriod)
                              most = most.max(at(kRight, block.first + e).abs());
                            sum += {most.template cast<double>()};
                          })
                          .value;
    fold(largest, [](double a, double b) { return std::max(a, b); });
    return largest.max(double{std::numeric_limits<T>::min()});
  }

  // Runs body(position, dots) on each period, and returns the sums by column.
  template <class Body>
  Dots<double> update(Body body) {
    return by_column(
        tiles_.template sweep<Dots<double>>([&](const Block& block, Dots<double>& sum) {
          Dots<T> dots;
          for (Index e = 0; e < block.size; e += kPeriod) body(block.first + e, dots);
          sum += dots;
        }));
  }

  // The same with body(position, the system's matrix times the source, dots).
  template <class Body>
  Dots<double> apply(Tile source, Body body) {
    const T real = options_.pole.real(), squared = options_.pole.imag() * options_.pole.imag();
    if (options_.pole.imag() == 0) return shifted_product(source, real, body);
    shifted_product(source, real,
                    [&](Index e, const auto& image, Dots<T>&) { at(kHalfway, e) = image; });
    return shifted_product(kHalfway, real, [&](Index e, const auto& image, Dots<T>& dots) {
      body(e, image + squared * at(source, e), dots);
    });
  }

  template <class Body>
  Dots<double> shifted_product(Tile source, T shift, Body body) {
    ++products_;
    return by_column(tiles_.template sweep_product<Dots<double>>(
        tiles_[source], [&](const Block& block, const T* product, Dots<double>& sum) {
          Dots<T> dots;
          for (Index e = 0; e < block.size; e += kPeriod) {
            body(block.first + e, period(product + e) - shift * at(source, block.first + e), dots);
          }
          sum += dots;
        }));
  }

  template <class Combine>
  void fold(Numbers& numbers, Combine combine) const {
    const Index width = tiles_.width();
    for (Index k = width; k < kPeriod; ++k)
      numbers[k % width] = combine(numbers[k % width], numbers[k]);
    for (Index k = width; k < kPeriod; ++k) numbers[k] = numbers[k % width];
  }

  Dots<double> by_column(Dots<double> dots) const {
    fold(dots.first, std::plus{});
    fold(dots.second, std::plus{});
    return dots;
  }

  static Numbers ratio(const Numbers& a, const Numbers& b) { return (b != 0).select(a / b, 0); }
  Numbers while_active(const Numbers& squares, const Numbers& step) const {
    return (squares > goal_).select(step, 0);
  }
  bool has_budget() const { return products_ < options_.max_products; }
  auto at(Tile tile, Index position) const { return period(tiles_[tile] + position); }

  const Tiles<T>& tiles_;
  const SolveOptions& options_;
  Numbers goal_;
  Index products_ = 0;
};

}  // namespace

template <class T>
SolveReport solve(const Context& context, const Operator<T>& op, const SolveOptions& options,
                  Input<T> right_sides, MatrixView<T> out) {
  SolveReport worst;
  std::mutex mutex;
  for_each_tile(context, op, out.cols, TileSolver<T>::tile_count(options),
                [&](Tiles<T>& tiles, Index left, Index right) {
                  const SolveReport report =
                      TileSolver<T>(tiles, options)
                          .run(right_sides.col_range(left, right), out.col_range(left, right));
                  const std::lock_guard lock(mutex);
                  worst = {std::max(worst.products, report.products),
                           std::max(worst.residual, report.residual)};
                });
  return worst;
}

#define GRAPHLACE_INSTANTIATE(T)                                                                \
  template SolveReport solve(const Context&, const Operator<T>&, const SolveOptions&, Input<T>, \
                             MatrixView<T>);
GRAPHLACE_INSTANTIATE(float)
GRAPHLACE_INSTANTIATE(double)

}  // namespace graphlace
