// Search among sparse rows, and in a matrix of distances.
#include "graphlace/points/space.hpp"

#include <numeric>

#include "graphlace/base/eigen.hpp"

namespace graphlace::points {
namespace {

double squared_length(CsrView<double> matrix, Index i) {
  return as_array(matrix.values + matrix.offsets[i], matrix.length(i)).square().sum();
}

// Inner products come from the columns that the query has, so they cost only the shared entries.
class SparseSpace final : public Space {
 public:
  SparseSpace(CsrView<double> points, CsrView<double> columns, CsrView<double> queries)
      : Space(points.rows, queries.rows), points_(points), columns_(columns), queries_(queries) {
    for (Index i = 0; i < size(); ++i) lengths_.push_back(kKeep * squared_length(points, i));
  }

  double distance(Node query, Node point) const override {
    Index a = queries_.offsets[query], b = points_.offsets[point];
    const Index a_end = queries_.offsets[query + 1], b_end = points_.offsets[point + 1];
    double sum = 0;
    while (a < a_end || b < b_end) {
      const Index i = a < a_end ? queries_.indices[a] : points_.cols;
      const Index j = b < b_end ? points_.indices[b] : points_.cols;
      const double gap = (i <= j ? queries_.values[a++] : 0) - (j <= i ? points_.values[b++] : 0);
      sum += gap * gap;
    }
    return sum;
  }

  void search(std::span<Collector* const> batch) const override {
    std::vector<double> partial;
    for (Collector* collector : batch) {
      const Node query = collector->query;
      partial = lengths_;
      for (Index e = queries_.offsets[query]; e < queries_.offsets[query + 1]; ++e) {
        const Node column = queries_.indices[e];
        const double factor = -2 * queries_.values[e];
        for (Index f = columns_.offsets[column]; f < columns_.offsets[column + 1]; ++f) {
          partial[columns_.indices[f]] += factor * columns_.values[f];
        }
      }
      const double length = kKeep * squared_length(queries_, query);
      for (Node point = 0; point < size(); ++point) {
        if (!(partial[point] + length > collector->bound)) confirm(*collector, point);
      }
    }
  }

 private:
  static constexpr double kKeep = 1 - 1e-9;  // allows for the rounding of millions of terms

  CsrView<double> points_, columns_, queries_;
  std::vector<double> lengths_;
};

template <class T>
class PrecomputedSpace final : public Space {
 public:
  explicit PrecomputedSpace(MatrixView<const T> distances)
      : Space(distances.cols, distances.rows), distances_(distances) {}

  double distance(Node query, Node point) const override {
    const double plain = distances_.row(query)[point];
    return plain * plain;
  }

  void search(std::span<Collector* const> batch) const override {
    for (Collector* collector : batch) {
      for (Node point = 0; point < size(); ++point) {
        if (distance(collector->query, point) < collector->bound) confirm(*collector, point);
      }
    }
  }

 private:
  MatrixView<const T> distances_;
};

}  // namespace

std::vector<Node> Space::query_order() const {
  std::vector<Node> order(n_queries_);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

std::unique_ptr<Space> sparse_space(CsrView<double> points, CsrView<double> columns,
                                    CsrView<double> queries) {
  return std::make_unique<SparseSpace>(points, columns, queries);
}

template <class T>
std::unique_ptr<Space> precomputed_space(MatrixView<const T> distances) {
  return std::make_unique<PrecomputedSpace<T>>(distances);
}

template std::unique_ptr<Space> precomputed_space(MatrixView<const float>);
template std::unique_ptr<Space> precomputed_space(MatrixView<const double>);

}  // namespace graphlace::points
