// Search in few dimensions, by a k-d tree. Queries from one leaf go down it together, a vector
// lane each, since they visit nearly the same cells.
#include <bit>

#include "graphlace/base/simd.hpp"
#include "graphlace/linalg/split_tree.hpp"
#include "graphlace/points/space.hpp"

namespace graphlace::points {
namespace {

constexpr Index kLeafSize = 32;  // the bits of a mask
constexpr int kWidth = kLanes<double>;
constexpr Node kMixed = -2;
using Doubles = Vector<double>;

// Every distance is summed by this, so that rounding never puts a cell farther than its points.
// Left to itself, the compiler could fuse the operations in one place and not in another.
Doubles add_square(Doubles sum, Doubles gap) {
#ifdef __FP_FAST_FMA
  for (int k = 0; k < kWidth; ++k) sum[k] = __builtin_fma(gap[k], gap[k], sum[k]);
  return sum;
#else
  return sum + gap * gap;
#endif
}

template <class T, class Dims>
class TreeSpace final : public Space {
 public:
  TreeSpace(const Context& context, MatrixView<const T> points, Input<T> queries, Dims dims)
      : Space(points.rows, queries.rows),
        points_(points),
        queries_(queries),
        dims_(dims),
        tree_(points.rows, dims, kLeafSize),
        columns_(tree_.leaves() * dims * kLeafSize, kFar),
        leaf_of_(points.data == queries.data && points.rows == queries.rows ? points.rows : 0) {
    tree_.split(context, points);
    tree_.fit(context, points);
    parallel_for(context, even_ranges(tree_.leaves(), 512), [&](Index begin, Index end) {
      for (Index leaf = tree_.leaves() + begin; leaf < tree_.leaves() + end; ++leaf) {
        for (Index p = tree_.begin(leaf), slot = column(leaf); p < tree_.end(leaf); ++p, ++slot) {
          for (Index k = 0; k < dims_; ++k) columns_[slot + k * kLeafSize] = tree_.point(p)[k];
          if (!leaf_of_.empty()) leaf_of_[tree_.order()[p]] = static_cast<Node>(leaf);
        }
      }
    });
  }

  double distance(Node query, Node point) const override {
    Doubles sum{};
    for (Index k = 0; k < dims_; ++k) {
      sum = add_square(sum, Doubles{} + (double{queries_.row(query)[k]} - points_.row(point)[k]));
    }
    return sum[0];
  }

  void search(std::span<Collector* const> batch) const override {
    const auto leaf = [&](std::size_t k) { return leaf_of_[batch[k]->query]; };
    for (std::size_t begin = 0, end; begin < batch.size(); begin = end) {
      // Other queries go alone, so that how one's ties are broken does not depend on the rest.
      end = begin + 1;
      while (!leaf_of_.empty() && end < batch.size() && end - begin < kLeafSize &&
             leaf(end) == leaf(begin))
        ++end;
      search_together(batch.subspan(begin, end - begin));
    }
  }

  std::vector<Node> query_order() const override {
    return leaf_of_.empty() ? Space::query_order() : tree_.order();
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
      const Node *first = &tree_.order()[tree_.begin(cell)],
                 *last = first + (tree_.end(cell) - tree_.begin(cell));
      if (std::all_of(first, last, [&](Node p) { return groups[p] == groups[*first]; })) {
        cell_groups_[cell] = groups[*first];
      }
    }
  }

 private:
  struct Packet {
    Index count;
    double coordinates[kMaxTreeDimensions][kLeafSize];
    double bounds[kLeafSize];
  };

  // Where a leaf's points start in columns_, which has each coordinate side by side.
  Index column(Index leaf) const { return (leaf - tree_.leaves()) * dims_ * kLeafSize; }

  // A bit for each query that the cell is within the bound of.
  unsigned reaching(const Packet& packet, Index cell) const {
    const T* box = tree_.box(cell);
    unsigned bits = 0;
    for (Index q = 0; q < packet.count; q += kWidth) {
      Doubles sum{};
      for (Index k = 0; k < dims_; ++k) {
        const Doubles at = load<kWidth>(packet.coordinates[k] + q);
        const Doubles below = double{box[k]} - at, above = at - double{box[dims_ + k]};
        const Doubles gap = below > above ? below : above;
        sum = add_square(sum, gap > 0 ? gap : Doubles{});
      }
      bits |= lane_bits(sum < load<kWidth>(packet.bounds + q)) << q;
    }
    return bits;
  }

  // Whether the second child is the nearer to a point, going by the axis that parts the two.
  bool prefers_second(const T* point, Index cell) const {
    const Index k = tree_.axis(cell);
    return point[k] - tree_.box(2 * cell)[dims_ + k] > tree_.box(2 * cell + 1)[k] - point[k];
  }

  void search_together(std::span<Collector* const> queries) const {
    Packet packet;
    packet.count = std::ssize(queries);
    Node shared_group = groups_ ? queries[0]->ignored : -1;
    for (Index q = 0; q < ceil_div(packet.count, kWidth) * kWidth; ++q) {
      const Collector& query = *queries[std::min(q, packet.count - 1)];
      for (Index k = 0; k < dims_; ++k) packet.coordinates[k][q] = queries_.row(query.query)[k];
      packet.bounds[q] = q < packet.count ? query.bound : 0;
      if (query.ignored != shared_group) shared_group = -1;
    }
    const T* leader = queries_.row(queries[0]->query);
    Index pending[33] = {1};
    for (int count = 1; count > 0;) {
      const Index cell = pending[--count];
      if (groups_ && cell_groups_[cell] == shared_group) continue;
      unsigned bits = reaching(packet, cell);
      if (bits && cell < tree_.leaves()) {
        const bool second = prefers_second(leader, cell);
        pending[count++] = 2 * cell + !second;
        pending[count++] = 2 * cell + second;
        continue;
      }
      for (; bits; bits &= bits - 1) {
        const int q = std::countr_zero(bits);
        if (groups_ && cell_groups_[cell] == queries[q]->ignored) continue;
        scan(cell, packet, q, *queries[q]);
        packet.bounds[q] = queries[q]->bound;
      }
    }
  }

  void scan(Index leaf, const Packet& packet, int q, Collector& collector) const {
    const Index first = tree_.begin(leaf), count = tree_.end(leaf) - first;
    const double* points = columns_.data() + column(leaf);
    double found[kLeafSize];
    unsigned bits = 0;
    for (Index p = 0; p < count; p += kWidth) {
      Doubles sum{};
      for (Index k = 0; k < dims_; ++k) {
        sum = add_square(sum, packet.coordinates[k][q] - load<kWidth>(points + k * kLeafSize + p));
      }
      store(found + p, sum);
      bits |= lane_bits(sum < collector.bound) << p;
    }
    while (bits) {
      const int p = std::countr_zero(bits);
      bits &= bits - 1;
      const Node id = tree_.order()[first + p];
      if (found[p] < collector.bound && group_of(id) != collector.ignored)
        collector.offer(id, found[p]);
    }
  }

  MatrixView<const T> points_, queries_;
  Dims dims_;
  SplitTree<T> tree_;
  std::vector<double> columns_;
  std::vector<Node> leaf_of_;      // empty unless the queries are the points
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
