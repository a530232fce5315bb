#include "graphlace/points/search.hpp"

#include <atomic>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "graphlace/points/batches.hpp"

namespace graphlace::points {
namespace {

// Keeps its list sorted in the output's own row. Of equally distant points, the first found wins.
struct Nearest final : Collector {
  Node* points;
  double* distances;
  Index count;

  void offer(Node point, double distance) override {
    Index at = count - 1;
    for (; at > 0 && distances[at - 1] > distance; --at) {
      points[at] = points[at - 1];
      distances[at] = distances[at - 1];
    }
    points[at] = point;
    distances[at] = distance;
    bound = distances[count - 1];
  }
};

struct Counter final : Collector {
  Index count = 0;
  void offer(Node, double) override { ++count; }
};

struct Lister final : Collector {
  std::vector<std::pair<Node, double>> found;
  void offer(Node point, double distance) override { found.emplace_back(point, distance); }
};

struct Ranker final : Collector {
  using Key = std::pair<double, Node>;
  std::vector<Key> targets;  // sorted
  std::vector<Node> before;  // the number of points between each target and the one before it

  void offer(Node point, double distance) override {
    ++before[std::ranges::lower_bound(targets, Key{distance, point}) - targets.begin()];
  }
};

}  // namespace

void nearest(const Context& context, const Space& space, bool others, MatrixView<Node> neighbors,
             MatrixView<double> distances) {
  if (neighbors.cols == 0) return;
  const std::vector<Node> order = space.query_order();
  const auto make = [&](Index k) {
    Nearest list;
    list.ignored = others ? order[k] : -1;
    list.points = neighbors.row(order[k]);
    list.distances = distances.row(order[k]);
    list.count = neighbors.cols;
    std::fill_n(list.distances, list.count, kFar);
    return list;
  };
  search_all(context, space, order, make, [](Index, const Nearest& list) {
    if (list.bound == kFar) throw std::overflow_error("a distance is not finite");
  });
}

bool count_within(const Context& context, const Space& space, double bound, Index limit,
                  Index* counts) {
  const std::vector<Node> order = space.query_order();
  struct Exceeded {};
  std::atomic<Index> total = 0;
  const auto make = [&](Index k) {
    Counter counter;
    counter.ignored = order[k];
    counter.bound = bound;
    return counter;
  };
  try {
    search_all(context, space, order, make, [&](Index k, const Counter& counter) {
      counts[order[k]] = counter.count;
      // Short rows only add up at the end, so that threads do not fight over the total.
      if (counter.count > 256 && (total += counter.count) > limit) throw Exceeded{};
    });
  } catch (Exceeded) {
    return false;
  }
  return std::accumulate(counts, counts + space.size(), Index{0}) <= limit;
}

void list_within(const Context& context, const Space& space, double bound, CsrOutput<double> out) {
  const std::vector<Node> order = space.query_order();
  const auto length = [&](Index k) { return out.offsets[order[k] + 1] - out.offsets[order[k]]; };
  const auto make = [&](Index k) {
    Lister lister;
    lister.ignored = order[k];
    lister.bound = bound;
    lister.found.reserve(length(k));
    return lister;
  };
  search_all(context, space, order, make, [&](Index k, Lister& lister) {
    if (std::ssize(lister.found) != length(k)) throw std::runtime_error("the points changed");
    std::ranges::sort(lister.found, {}, &std::pair<Node, double>::first);
    for (Index at = out.offsets[order[k]]; const auto& [point, distance] : lister.found) {
      out.indices[at] = point;
      out.values[at++] = distance;
    }
  });
}

void ranks(const Context& context, const Space& space, std::span<const Node> queries,
           MatrixView<const Node> points, MatrixView<Node> out) {
  const auto key = [&](Index k, Index j) {
    return Ranker::Key{space.distance(queries[k], points.row(k)[j]), points.row(k)[j]};
  };
  const auto make = [&](Index k) {
    Ranker ranker;
    for (Index j = 0; j < points.cols; ++j) ranker.targets.push_back(key(k, j));
    std::ranges::sort(ranker.targets);
    ranker.before.resize(points.cols + 1);
    ranker.ignored = queries[k];
    ranker.bound = std::nextafter(ranker.targets.back().first, kFar);
    return ranker;
  };
  search_all(context, space, queries, make, [&](Index k, Ranker& ranker) {
    std::partial_sum(ranker.before.begin(), ranker.before.end(), ranker.before.begin());
    for (Index j = 0; j < points.cols; ++j) {
      const auto target = std::ranges::lower_bound(ranker.targets, key(k, j));
      out.row(k)[j] = ranker.before[target - ranker.targets.begin()];
    }
  });
}

}  // namespace graphlace::points
