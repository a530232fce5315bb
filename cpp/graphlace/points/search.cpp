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

// Counts the points, and lists up to `capacity` of them.
struct Lister final : Collector {
  using List = std::vector<std::pair<Node, double>>;
  List found;
  Index count = 0;
  Index capacity = 0;

  void offer(Node point, double distance) override {
    if (++count <= capacity) found.emplace_back(point, distance);
  }
};

void sort_by_point(Lister::List& list, Node* points, double* distances) {
  constexpr Index kShort = 64;
  const Index count = std::ssize(list);
  if (count > kShort) std::ranges::stable_sort(list, {}, &std::pair<Node, double>::first);
  // A short list is placed by counting, which is vectorised and has no branch to mispredict.
  Node ids[kShort];
  const Index padded = count > kShort ? 0 : ceil_div(count, 8) * 8;
  for (Index k = 0; k < padded; ++k) ids[k] = k < count ? list[k].first : INT32_MAX;
  for (Index k = 0; k < count; ++k) {
    Node place = count > kShort ? k : 0;
    for (Index j = 0; j < padded; ++j) place += ids[j] < list[k].first;
    points[place] = list[k].first;
    distances[place] = list[k].second;
  }
}

struct Ranker final : Collector {
  using Key = std::pair<double, Node>;
  std::vector<Key> targets;  // sorted
  std::vector<Node> before;  // the number of points between each target and the one before it

  void offer(Node point, double distance) override {
    // Counting has no branch to mispredict, unlike a binary search.
    Index passed = 0;
    for (const auto& [length, id] : targets)
      passed += (length < distance) | ((length == distance) & (id < point));
    ++before[passed];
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

bool within(const Context& context, const Space& space, double bound, Index limit,
            const std::function<CsrOutput<double>(Index, Index)>& allocate) {
  // While counting, this many entries are kept, which spares small graphs the second search.
  constexpr Index kKeptEntries = 1 << 24, kKeptPerRow = 1 << 14;
  struct Exceeded {};
  const std::vector<Node> order = space.query_order();
  std::vector<Lister::List> lists(space.size());
  std::vector<Index> offsets(space.size() + 1);
  const auto lister_for = [&](Node point, Index capacity) {
    Lister lister;
    lister.ignored = point;
    lister.bound = bound;
    lister.capacity = capacity;
    lister.found.reserve(std::min<Index>(capacity, 32));
    return lister;
  };

  std::atomic<Index> total = 0;
  try {
    search_all(
        context, space, order,
        [&](Index k) { return lister_for(order[k], total < kKeptEntries ? kKeptPerRow : 0); },
        [&](Index k, Lister& lister) {
          offsets[order[k] + 1] = lister.count;
          // Short rows are sampled, so that threads do not fight over the total.
          if (lister.count > 64 || k % 64 == 0) total += lister.count;
          if (total > limit) throw Exceeded{};
          if (lister.count <= lister.capacity) lists[k] = std::move(lister.found);
        });
  } catch (Exceeded) {
    return false;
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  if (offsets.back() > limit) return false;

  const CsrOutput<double> out = allocate(space.size(), offsets.back());
  std::ranges::copy(offsets, out.offsets);
  const auto length = [&](Node point) { return offsets[point + 1] - offsets[point]; };
  const auto write = [&](Node point, Lister::List list) {
    if (std::ssize(list) != length(point)) throw std::runtime_error("the points changed");
    sort_by_point(list, out.indices + offsets[point], out.values + offsets[point]);
  };
  std::vector<Node> again;
  for (Index k = 0; k < space.size(); ++k) {
    if (lists[k].empty() && length(order[k]) > 0) again.push_back(order[k]);
  }
  parallel_for(context, even_ranges(space.size(), 256), [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      if (!lists[k].empty()) write(order[k], std::move(lists[k]));
    }
  });
  search_all(
      context, space, again, [&](Index k) { return lister_for(again[k], length(again[k])); },
      [&](Index k, Lister& lister) { write(again[k], std::move(lister.found)); });
  return true;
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
