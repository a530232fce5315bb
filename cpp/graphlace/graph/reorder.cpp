#include "graphlace/graph/reorder.hpp"

#include <array>

namespace graphlace {
namespace {

constexpr Index kWindow = 4096;  // nodes whose rows a core's cache holds
constexpr Index kSortedRun = 512;
constexpr int kLevels = 32;

// Unplaced nodes by score. An entry is left in place when its score changes, and checked when it
// comes up, so that every operation takes constant time.
class Candidates {
 public:
  explicit Candidates(Index nodes) : scores_(nodes) {}

  void raise(Node node) {
    if (++scores_[node] > 0) push(node);
  }
  void lower(Node node) { --scores_[node]; }

  Node take_best() {
    while (top_ > 0) {
      if (levels_[top_].empty()) {
        --top_;
        continue;
      }
      const Node node = levels_[top_].back();
      levels_[top_].pop_back();
      if (scores_[node] >= top_) return take(node);
    }
    while (scores_[next_] < 0) ++next_;
    return take(next_);
  }

 private:
  void push(Node node) {
    const int level = std::min(scores_[node], kLevels - 1);
    levels_[level].push_back(node);
    top_ = std::max(top_, level);
  }
  Node take(Node node) {
    scores_[node] = -2 * kWindow;  // too low to be raised above zero
    return node;
  }

  std::vector<int> scores_;
  std::array<std::vector<Node>, kLevels> levels_;
  int top_ = 0;
  Node next_ = 0;
};

}  // namespace

void locality_order(const Context& context, const Index* offsets, const Node* indices, Index nodes,
                    Node* order) {
  Candidates candidates(nodes);
  for (Index k = 0; k < nodes; ++k) {
    if (k % kWindow == 0 && context.poll) context.poll();
    const Node node = order[k] = candidates.take_best();
    for (Index e = offsets[node]; e < offsets[node + 1]; ++e) candidates.raise(indices[e]);
    if (k < kWindow) continue;
    const Node old = order[k - kWindow];
    for (Index e = offsets[old]; e < offsets[old + 1]; ++e) candidates.lower(indices[e]);
  }
  // Equal lengths side by side let the processor predict where each row ends.
  const auto length = [&](Node node) { return offsets[node + 1] - offsets[node]; };
  parallel_for(context, even_ranges(nodes, kSortedRun), [&](Index begin, Index end) {
    std::ranges::stable_sort(order + begin, order + end, {}, length);
  });
}

}  // namespace graphlace
