#include "graphlace/linalg/dense.hpp"

#include "graphlace/base/eigen.hpp"

namespace graphlace {

template <class T>
void multiply_rows(Input<T> left, Input<T> right, T scale, Write write, MatrixView<T> out) {
  if (write == Write::kAssign) as_eigen(out).setZero();
  as_eigen(out).noalias() += scale * as_eigen(left) * as_eigen(right);
}

template <class T>
void multiply(const Context& context, Input<T> left, Input<T> right, T scale, Write write,
              MatrixView<T> out) {
  const Index grain = std::max<Index>(192, items_per_task(right.rows * right.cols));
  parallel_for(context, even_ranges(out.rows, grain), [&](Index begin, Index end) {
    multiply_rows(left.row_range(begin, end), right, scale, write, out.row_range(begin, end));
  });
}

template <class T>
void cross_product(const Context& context, MatrixView<const T> left, Input<T> right,
                   MatrixView<double> out) {
  constexpr Index kTileRows = 256;  // few enough to sum in single precision
  constexpr Index kPanelCols = 512;
  constexpr Index kTasks = 32;
  const Ranges panels = even_ranges(left.cols, kPanelCols);
  const bool symmetric = left.data == right.data && left.cols == right.cols &&
                         left.stride == right.stride && panels.count() == 1;
  // Each slice of rows needs its own sum, so a wide result is split by panels instead.
  const Index slices = std::max<Index>(1, kTasks / std::max<Index>(1, panels.count()));
  const Index round_rows = slices * kTileRows * 16;  // bounds the time between polls
  as_eigen(out).setZero();
  for (Index first = 0; first < left.rows; first += round_rows) {
    const Index rows = std::min(round_rows, left.rows - first);
    const Ranges ranges = even_ranges(rows, std::max(2 * kTileRows, ceil_div(rows, slices)));
    std::vector<RowMajor<double>> parts(ranges.count() * panels.count());
    parallel_tasks(context, std::ssize(parts), [&](Index task) {
      const Index p = task % panels.count(), r = task / panels.count();
      const auto panel = left.col_range(panels.bounds[p], panels.bounds[p + 1]);
      RowMajor<T> tile(panel.cols, right.cols);
      parts[task].setZero(panel.cols, right.cols);
      const Index end = first + ranges.bounds[r + 1];
      for (Index i = first + ranges.bounds[r]; i < end; i += kTileRows) {
        const auto a = as_eigen(panel.row_range(i, std::min(end, i + kTileRows)));
        const auto b = as_eigen(right.row_range(i, std::min(end, i + kTileRows)));
        tile.setZero();
        if (symmetric) {
          tile.template triangularView<Eigen::Lower>() += a.transpose() * b;
        } else {
          tile.noalias() += a.transpose() * b;
        }
        parts[task] += tile.template cast<double>();
      }
    });
    for (Index task = 0; task < std::ssize(parts); ++task) {
      const Index p = task % panels.count();
      as_eigen(out.row_range(panels.bounds[p], panels.bounds[p + 1])) += parts[task];
    }
  }
  if (symmetric) {
    for (Index i = 0; i < out.rows; ++i) {
      for (Index j = 0; j < i; ++j) out.row(j)[i] = out.row(i)[j];
    }
  }
}

template <class T>
void unit_rows(const Context& context, Input<T> rows, const T* centre, MatrixView<T> out) {
  constexpr T kSmall = 1e-20;
  if (out.cols == 0) return;
  parallel_for(context, even_ranges(out.rows, items_per_task(8 * out.cols)), [&](Index b, Index e) {
    for (Index i = b; i < e; ++i) {
      auto row = row_array(out, i);
      row = row_array(rows, i);
      if (centre) row -= as_array(centre, out.cols);
      if (row.matrix().squaredNorm() < kSmall || row.matrix().squaredNorm() > 1 / kSmall) {
        const T largest = row.abs().maxCoeff();
        if (largest == 0) continue;
        row /= largest;  // so that the squares neither overflow nor vanish
      }
      row *= 1 / row.matrix().norm();
    }
  });
}

#define GRAPHLACE_INSTANTIATE(T)                                                                  \
  template void multiply_rows<T>(Input<T>, Input<T>, T, Write, MatrixView<T>);                    \
  template void multiply<T>(const Context&, Input<T>, Input<T>, T, Write, MatrixView<T>);         \
  template void cross_product(const Context&, MatrixView<const T>, Input<T>, MatrixView<double>); \
  template void unit_rows(const Context&, Input<T>, const T*, MatrixView<T>);
GRAPHLACE_INSTANTIATE(float)
GRAPHLACE_INSTANTIATE(double)

}  // namespace graphlace
