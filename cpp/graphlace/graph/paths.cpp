#include "graphlace/graph/paths.hpp"

#include <bit>
#include <limits>
#include <queue>
#include <stdexcept>

namespace graphlace {
namespace {

constexpr float kUnreached = std::numeric_limits<float>::infinity();

// Dijkstra's algorithm. Calls settle(node, distance), nearest first, until that returns false, and
// reach(node) when a node first gets a distance. At most max_scan of a node's edges are followed.
template <class Settle, class Reach>
void explore(CsrView<float> graph, Node source, Index max_scan, float* distances, Settle settle,
             Reach reach) {
  // A positive float's bits sort as it does, so one integer holds the distance and the node.
  std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>> queue;
  const auto improve = [&](Node node, float distance) {
    if (distances[node] == kUnreached) reach(node);
    distances[node] = distance;
    queue.push(std::uint64_t{std::bit_cast<std::uint32_t>(distance)} << 32 | node);
  };
  improve(source, 0);
  while (!queue.empty()) {
    const auto node = static_cast<Node>(queue.top());
    const auto distance = std::bit_cast<float>(static_cast<std::uint32_t>(queue.top() >> 32));
    queue.pop();
    if (distance > distances[node]) continue;
    if (!settle(node, distance)) return;
    const Index first = graph.offsets[node], last = first + std::min(graph.length(node), max_scan);
    for (Index e = first; e < last; ++e) {
      const float through = distance + graph.values[e];
      if (through < distances[graph.indices[e]]) improve(graph.indices[e], through);
    }
  }
}

}  // namespace

void path_lengths(const Context& context, CsrView<float> graph, std::span<const Node> sources,
                  MatrixView<float> out) {
  const Ranges ranges = even_ranges(out.rows, items_per_task(16 * graph.entries()));
  parallel_for(context, ranges, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      std::fill_n(out.row(k), out.cols, kUnreached);
      explore(
          graph, sources[k], graph.rows, out.row(k), [](Node, float) { return true; }, [](Node) {});
    }
  });
}

void nearest_by_path(const Context& context, CsrView<float> graph, MatrixView<Node> nodes,
                     MatrixView<float> lengths) {
  // Around a hub every node would scan all the others. There the list is near, if not nearest.
  const Index max_scan = 16 * (nodes.cols + 1);
  const Ranges ranges = even_ranges(graph.rows, std::max<Index>(256, graph.rows / 1024));
  parallel_for(context, ranges, [&](Index begin, Index end) {
    std::vector<float> distances(graph.rows, kUnreached);
    std::vector<Node> reached;
    for (Index i = begin; i < end; ++i) {
      Index count = 0;
      const auto settle = [&](Node node, float distance) {
        if (node == i) return nodes.cols > 0;
        nodes.row(i)[count] = node;
        lengths.row(i)[count] = distance;
        return ++count < nodes.cols;
      };
      explore(graph, i, max_scan, distances.data(), settle, [&](Node j) { reached.push_back(j); });
      if (count < nodes.cols) throw std::invalid_argument("the graph is not connected");
      for (const Node node : reached) distances[node] = kUnreached;
      reached.clear();
    }
  });
}

}  // namespace graphlace
