#include <cmath>
#include <mutex>
#include <numeric>

#include "graphlace/base/eigen.hpp"
#include "graphlace/glasso/problem.hpp"
#include "graphlace/linalg/dense.hpp"

namespace graphlace::glasso {
namespace {

constexpr Index kTile = 192;

class Components {
 public:
  explicit Components(Index size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  Node find(Node i) {
    while (parents_[i] != i) i = parents_[i] = parents_[parents_[i]];
    return i;
  }
  // The first variable stays the root, so the labels do not depend on the order of the joins.
  bool join(Node a, Node b) {
    a = find(a), b = find(b);
    parents_[std::max(a, b)] = std::min(a, b);
    return a != b;
  }

 private:
  std::vector<Node> parents_;
};

}  // namespace

Screening screen(const Context& context, const Problem& problem) {
  const Index p = problem.size(), n = problem.source.cols;
  const Ranges tiles = even_ranges(p, kTile);
  Matrix<float> unit(problem.is_data ? p : 0, n);
  if (problem.is_data) {
    for (Index i = 0; i < p; ++i) {
      row_array(unit.view(), i) = (row_array(problem.source, i) * problem.scales[i]).cast<float>();
    }
  }
  // Eigen sums a few hundred terms at a time, so the error grows with neither n nor its square.
  const double rounding = problem.is_data ? 1e-7 * (300 + n / 100.0) : 0;

  Screening result;
  Components components(p);
  std::mutex mutex;
  parallel_tasks(context, tiles.count(), [&](Index task) {
    const Index a = task % 2 ? task / 2 : tiles.count() - 1 - task / 2;  // long and short in turn
    const Index top = tiles.bounds[a], height = tiles.bounds[a + 1] - top;
    Matrix<float> band(problem.is_data ? n : 0, height), products(kTile, height);
    if (problem.is_data)
      as_eigen(band.view()) = as_eigen(unit.view().row_range(top, top + height)).transpose();
    Eigen::Array<double, 1, Eigen::Dynamic> sizes(height), limits(height);
    double largest = 0, asymmetry = 0;
    for (Index b = 0; b <= a; ++b) {
      const Index left = tiles.bounds[b], width = tiles.bounds[b + 1] - left;
      if (problem.is_data) {
        multiply_rows<float>(unit.view().row_range(left, left + width), band.view(), 1,
                             Write::kAssign, products.view().row_range(0, width));
      }
      // Joined within the tile first, so that a dense one holds the lock only briefly.
      Components local(2 * kTile);
      std::vector<std::pair<Node, Node>> links;
      for (Index i = left; i < left + width; ++i) {
        if (problem.is_data) {
          sizes = row_array(products.view(), i - left).abs().cast<double>();
        } else {
          const auto scales = problem.scales[i] * as_array(problem.scales + top, height);
          const auto row = as_array(problem.source.row(i) + top, height);
          const auto mirror =
              as_eigen(problem.source).col(i).segment(top, height).transpose().array();
          sizes = (row - mirror).abs() * scales;
          asymmetry =
              std::isfinite(sizes.sum() + asymmetry) ? std::max(asymmetry, sizes.maxCoeff()) : NAN;
          sizes = row.abs() * scales;
        }
        limits = problem.units[i] * as_array(problem.units + top, height);
        if (problem.penalties.rows == 1) {
          limits *= *problem.penalties.data;
        } else {
          limits *= as_array(problem.penalties.row(i) + top, height);
        }
        if (a == b) sizes[i - top] = 0;
        if ((sizes - largest * limits).maxCoeff() > 0) {
          largest = (sizes / limits.max(1e-300)).maxCoeff();
        }
        if (!((sizes - limits).maxCoeff() + rounding > 0)) continue;
        for (Index j = 0; j < height; ++j) {
          if (sizes[j] + rounding > limits[j] && local.join(i - left, kTile + j))
            links.emplace_back(i, top + j);
        }
      }
      const std::lock_guard lock(mutex);
      for (const auto& [i, j] : links) components.join(i, j);
    }
    const std::lock_guard lock(mutex);
    result.largest = std::max(result.largest, largest);
    if (!(asymmetry <= result.asymmetry) && !std::isnan(result.asymmetry))
      result.asymmetry = asymmetry;
  });
  for (Node i = 0; i < p; ++i) result.labels.push_back(components.find(i));
  return result;
}

}  // namespace graphlace::glasso
