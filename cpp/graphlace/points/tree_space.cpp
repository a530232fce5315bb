// Search in few dimensions, by a k-d tree.
#include "graphlace/linalg/split_tree.hpp"
#include "graphlace/points/space.hpp"

namespace graphlace::points {
namespace {

constexpr Index kLeafSize = 24;
constexpr Node kMixed = -2;

template <class T, class Dims>
class TreeSpace final : public Space {
 public:
  TreeSpace(const Context& context, MatrixView<const T> points, Input<T> queries, Dims dims)
      : Space(points.rows, queries.rows),
        points_(points),
        queries_(queries),
        dims_(dims),
        tree_(points.rows, dims, kLeafSize) {
    tree_.split(context, points);
    tree_.fit(context, points);
  }

  double distance(Node query, Node point) const override {
    return between(queries_.row(query), points_.row(point));
  }

  void search(std::span<Collector* const> batch) const override {
    for (Collector* collector : batch) search(*collector);
  }

  std::vector<Node> query_order() const override {
    const bool same = points_.data == queries_.data && size() == n_queries();
    return same ? tree_.order() : Space::query_order();
  }

  void set_groups(const Node* groups) override {
    groups_ = groups;
    cell_groups_.assign(groups ? 2 * tree_.leaves() : 0, kMixed);
    for (Index cell = std::ssize(cell_groups_) - 1; cell > 0; --cell) {
      if (cell < tree_.leaves()) {
        const Node left = cell_groups_[2 * cell];
        cell_groups_[cell] = left == cell_groups_[2 * cell + 1] ? left : kMixed;
        continue;
      }
      const Node *first = &tree_.order()[tree_.begin(cell)], *last = first + (tree_.end(cell) - tree_.begin(cell));
      if (std::all_of(first, last, [&](Node p) { return groups[p] == groups[*first]; })) {
        cell_groups_[cell] = groups[*first];
      }
    }
  }

 private:
  template <class U>
  double between(const T* a, const U* b) const {
    double sum = 0;
    for (Index k = 0; k < dims_; ++k) sum = add_square(sum, double{a[k]} - b[k]);
    return sum;
  }

  // Summed in the same way as between(), so that rounding never takes it above a point's distance.
  double to_cell(const T* query, Index cell) const {
    const T* box = tree_.box(cell);
    double sum = 0;
    for (Index k = 0; k < dims_; ++k) {
      const double value = query[k];
      sum = add_square(sum, value - std::min<double>(std::max<double>(value, box[k]), box[dims_ + k]));
    }
    return sum;
  }

  // Spelt out, or the compiler could fuse it in one place and not in another.
  static double add_square(double sum, double gap) {
#ifdef __FP_FAST_FMA
    return __builtin_fma(gap, gap, sum);
#else
    return sum + gap * gap;
#endif
  }

  void search(Collector& collector) const {
    const T* query = queries_.row(collector.query);
    std::pair<Index, double> pending[32];
    pending[0] = {1, 0};
    for (int count = 1; count > 0;) {
      auto [cell, gap] = pending[--count];
      while (gap < collector.bound && !(groups_ && cell_groups_[cell] == collector.ignored)) {
        if (cell >= tree_.leaves()) {
          scan(cell, query, collector);
          break;
        }
        const double gaps[] = {to_cell(query, 2 * cell), to_cell(query, 2 * cell + 1)};
        const bool near = gaps[1] < gaps[0];
        pending[count++] = {2 * cell + !near, gaps[!near]};
        cell = 2 * cell + near;
        gap = gaps[near];
      }
    }
  }

  void scan(Index leaf, const T* query, Collector& collector) const {
    const Index first = tree_.begin(leaf), count = tree_.end(leaf) - first;
    const T* point = tree_.point(first);
    // Gathered without a branch, which would be taken at random.
    std::pair<double, Index> near[kLeafSize];
    Index n_near = 0;
    for (Index p = 0; p < count; ++p, point += dims_) {
      const double found = between(query, point);
      near[n_near] = {found, p};
      n_near += found < collector.bound;
    }
    for (const auto& [found, p] : std::span(near, n_near)) {
      const Node id = tree_.order()[first + p];
      if (found < collector.bound && group_of(id) != collector.ignored) collector.offer(id, found);
    }
  }

  MatrixView<const T> points_, queries_;
  Dims dims_;
  SplitTree<T> tree_;
  std::vector<Node> cell_groups_;  // the group of all of a cell's points, if they share one
};

}  // namespace

template <class T>
std::unique_ptr<Space> tree_space(const Context& context, MatrixView<const T> points,
                                  Input<T> queries) {
  return with_dimension(points.cols, [&](auto dims) -> std::unique_ptr<Space> {
    return std::make_unique<TreeSpace<T, decltype(dims)>>(context, points, queries, dims);
  });
}

template std::unique_ptr<Space> tree_space(const Context&, MatrixView<const float>, Input<float>);
template std::unique_ptr<Space> tree_space(const Context&, MatrixView<const double>, Input<double>);

}  // namespace graphlace::points
