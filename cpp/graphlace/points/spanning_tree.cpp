// Borůvka's algorithm: in each round, every component takes its shortest edge to another. The
// neighbour lists answer for most points, and show that most of the others cannot win.
#include <numeric>
#include <stdexcept>

#include "graphlace/points/search.hpp"

namespace graphlace::points {
namespace {

// A point's nearest in another component or, where that is unknown, a bound below its distance.
struct Exit {
  Node point = -1;
  double distance = 0;
};

struct NearestOutside final : Collector {
  Node point = -1;
  void offer(Node found, double distance) override {
    point = found;
    bound = distance;
  }
};

class Forest {
 public:
  Forest(const Context& context, Space& space)
      : context_(context),
        space_(space),
        order_(space.query_order()),
        parents_(space.size()),
        sizes_(space.size(), 1),
        exits_(space.size()),
        best_(space.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    groups_ = roots_ = parents_;
  }
  ~Forest() { space_.set_groups(nullptr); }

  bool is_whole() const { return roots_.size() <= 1; }

  void link(CsrView<double> graph) {
    for (Node i = 0; i < graph.rows; ++i) {
      if (i % 65536 == 0 && context_.poll) context_.poll();
      Node root = find(i);
      for (Index e = graph.offsets[i]; e < graph.offsets[i + 1] && graph.indices[e] < i; ++e) {
        if (const Node other = find(graph.indices[e]); other != root) root = unite(root, other);
      }
    }
    regroup();
  }

  void look_up_exits(MatrixView<const Node> neighbors, MatrixView<const double> distances) {
    parallel_for(context_, even_ranges(space_.size(), 4096), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        Exit& exit = exits_[i];
        if (exit.point < 0 ? has_looked_ : groups_[exit.point] != groups_[i]) continue;
        const Node *first = neighbors.row(i), *last = first + neighbors.cols;
        const Node* found =
            std::find_if(first, last, [&](Node j) { return groups_[j] != groups_[i]; });
        const double distance = distances.row(i)[std::min(found, last - 1) - first];
        exit = {found < last ? *found : -1, std::max(exit.distance, distance)};
      }
    });
    has_looked_ = true;
    for (const Node root : roots_) best_[root] = {-1, kFar};
    for (Node i = 0; i < space_.size(); ++i) consider(i);
  }

  void search_for_exits() {
    // Every other component's edge is enough for progress, so the largest need not search.
    const Node largest = *std::ranges::max_element(roots_, {}, [&](Node r) { return sizes_[r]; });
    best_[largest] = {-1, -1};
    std::vector<Node> open;
    for (const Node i : order_) {
      if (exits_[i].point < 0 && exits_[i].distance < best_[groups_[i]].distance) open.push_back(i);
    }
    if (open.empty()) return;
    space_.set_groups(groups_.data());
    parallel_for(context_, even_ranges(std::ssize(open), Space::kBatch),
                 [&](Index b, Index e) { search(std::span(open).subspan(b, e - b)); });
    for (const Node i : open) consider(i);
  }

  // Joins the components, and returns the new number of edges.
  Index join(MatrixView<Node> edges, double* lengths, Index count) {
    const Index before = count;
    for (const Node root : roots_) {
      const auto [from, length] = best_[root];
      if (from < 0) continue;
      const Node a = find(from), b = find(exits_[from].point);
      if (a == b) continue;  // both chose this edge, or equal edges formed a cycle
      unite(a, b);
      edges.row(count)[0] = from;
      edges.row(count)[1] = exits_[from].point;
      lengths[count++] = length;
    }
    if (count == before) throw std::overflow_error("a distance is not finite");
    regroup();
    return count;
  }

 private:
  Node unite(Node a, Node b) {
    if (sizes_[a] < sizes_[b]) std::swap(a, b);
    sizes_[a] += sizes_[b];
    return parents_[b] = a;
  }

  void regroup() {
    for (const Node root : roots_) parents_[root] = find(root);
    for (Node& group : groups_) group = parents_[group];
    std::erase_if(roots_, [&](Node root) { return parents_[root] != root; });
  }

  void search(std::span<const Node> points) {
    std::vector<NearestOutside> collectors(points.size());
    std::vector<Collector*> batch;
    for (std::size_t k = 0; k < points.size(); ++k) {
      NearestOutside& collector = collectors[k];
      collector.query = points[k];
      collector.ignored = groups_[points[k]];
      collector.bound = best_[collector.ignored].distance;
      batch.push_back(&collector);
      if (!space_.is_sequential()) continue;
      if (k > 0 && collectors[k - 1].ignored == collector.ignored) {
        collector.bound = collectors[k - 1].bound;
      }
      if (exits_[points[k]].distance < collector.bound) space_.search(std::span(batch).last(1));
    }
    if (!space_.is_sequential()) space_.search(batch);
    for (const NearestOutside& found : collectors) {
      Exit& exit = exits_[found.query];
      exit = {found.point, std::max(exit.distance, found.bound)};
    }
  }

  void consider(Node i) {
    Exit& best = best_[groups_[i]];
    if (exits_[i].point >= 0 && exits_[i].distance < best.distance) best = {i, exits_[i].distance};
  }

  Node find(Node i) {
    while (parents_[i] != i) i = parents_[i] = parents_[parents_[i]];
    return i;
  }

  const Context& context_;
  Space& space_;
  std::vector<Node> order_, parents_, sizes_, groups_, roots_;
  std::vector<Exit> exits_;
  std::vector<Exit> best_;  // for each root, the member with the nearest exit
  bool has_looked_ = false;
};

}  // namespace

Index spanning_tree(const Context& context, Space& space, MatrixView<const Node> neighbors,
                    MatrixView<const double> distances, MatrixView<Node> edges, double* lengths,
                    CsrView<double> linked) {
  Forest forest(context, space);
  forest.link(linked);
  Index count = 0;
  while (!forest.is_whole()) {
    forest.look_up_exits(neighbors, distances);
    forest.search_for_exits();
    count = forest.join(edges, lengths, count);
  }
  return count;
}

}  // namespace graphlace::points
