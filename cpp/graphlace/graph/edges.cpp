#include "graphlace/graph/edges.hpp"

#include <bit>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "graphlace/base/large_array.hpp"

namespace graphlace {
namespace {

struct Unweighted {
  Node row, column;
  static constexpr double weight = 1;
};

struct Weighted {
  Node row;  // complemented in a mirror image
  Node column;
  double weight;
};

constexpr Node row_of(Node stored) { return stored < 0 ? ~stored : stored; }

// The weight of a run of equal edges, or nothing if it is refused.
template <class Entry>
std::optional<double> combine(std::span<const Entry> run, Repeats repeats) {
  double value = run[0].weight;
  if (repeats == Repeats::kRefuse) {
    const bool each_way = run.size() == 2 && run[0].row != run[1].row && run[1].weight == value;
    if (std::is_same_v<Entry, Weighted> && run.size() > 1 && !each_way) return {};
    return value;
  }
  for (const Entry& entry : run.subspan(1)) {
    value = repeats == Repeats::kMax   ? std::max(value, entry.weight)
            : repeats == Repeats::kMin ? std::min(value, entry.weight)
                                       : value + entry.weight;
  }
  return repeats == Repeats::kMean ? value / run.size() : value;
}

// A counting sort. It is stable, so an entry and its mirror image add up repeats in one order.
template <class Entry, class Key>
void deal(std::span<const Entry> from, Entry* to, Index n_keys, Key key) {
  std::vector<Index> cursors(n_keys);
  for (const Entry& entry : from) ++cursors[key(entry)];
  std::exclusive_scan(cursors.begin(), cursors.end(), cursors.begin(), Index{0});
  for (const Entry& entry : from) to[cursors[key(entry)]++] = entry;
}

// Entries are first dealt into buckets of consecutive rows, each of which then sorts within cache.
template <class Entry>
class Buckets {
 public:
  Buckets(const Context& context, const EdgeList& edges)
      : edges_(edges),
        shift_(std::max<int>(0, std::bit_width(std::size_t(edges.n_nodes)) - wanted_bits(edges))),
        count_((edges.n_nodes >> shift_) + 1),
        starts_(count_ + 1),
        entries_(edges.ends.rows * (1 + edges.mirror)) {
    const Ranges chunks = even_ranges(edges.ends.rows, 1 << 18);
    std::vector<Index> cursors(chunks.count() * count_);
    const auto each_entry = [&](auto use) {
      parallel_tasks(context, chunks.count(), [&](Index k) {
        Index* own = &cursors[k * count_];
        for (Index e = chunks.bounds[k]; e < chunks.bounds[k + 1]; ++e) {
          const Index source = edges.ends.row(e)[0], target = edges.ends.row(e)[1];
          if (std::min(source, target) < 0 || std::max(source, target) >= edges.n_nodes)
            throw std::invalid_argument("an edge's end is not a node");
          use(own[source >> shift_], source, target, e);
          if (edges.mirror && source != target) use(own[target >> shift_], ~target, source, e);
        }
      });
    };
    each_entry([](Index& cursor, Node, Node, Index) { ++cursor; });
    for (Index b = 0, at = 0; b < count_; starts_[++b] = at) {
      for (Index k = 0; k < chunks.count(); ++k) at += std::exchange(cursors[k * count_ + b], at);
    }
    each_entry([&](Index& cursor, Node row, Node column, Index e) {
      Entry& entry = entries_.data()[cursor++];
      entry.row = row;
      entry.column = column;
      if constexpr (std::is_same_v<Entry, Weighted>) entry.weight = edges.weights[e];
    });
  }

  Index count() const { return count_; }
  Index first_row(Index b) const { return std::min(edges_.n_nodes, b << shift_); }

  // By the column's digits, lowest first, and then by row.
  void sort(Index b) {
    const Index size = starts_[b + 1] - starts_[b], first = first_row(b);
    if (size < 2) return;
    const int column_bits = std::bit_width(std::size_t(edges_.n_nodes));
    const int passes = column_bits <= 12 ? 1 : column_bits <= 24 ? 2 : 3;
    const int bits = ceil_div(column_bits, passes), mask = (1 << bits) - 1;
    const auto spare = std::make_unique_for_overwrite<Entry[]>(size);
    Entry *from = entries_.data() + starts_[b], *to = spare.get();
    for (int pass = 0; pass < passes; ++pass, std::swap(from, to)) {
      deal<Entry>({from, from + size}, to, mask + 1,
                  [=](const Entry& entry) { return entry.column >> pass * bits & mask; });
    }
    deal<Entry>({from, from + size}, to, first_row(b + 1) - first,
                [=](const Entry& entry) { return row_of(entry.row) - first; });
    if (to == spare.get()) std::copy_n(to, size, from);
  }

  // Calls use(row, column, weight or nothing) for each distinct edge of a sorted bucket.
  template <class Use>
  void each_edge(Index b, Use use) const {
    const Entry* last = entries_.data() + starts_[b + 1];
    for (const Entry *run = entries_.data() + starts_[b], *end; run < last; run = end) {
      const Node row = row_of(run->row);
      for (end = run + 1; end < last && end->column == run->column && row_of(end->row) == row;)
        ++end;
      use(row, run->column, combine(std::span(run, end), edges_.repeats));
    }
  }

 private:
  static int wanted_bits(const EdgeList& edges) {
    return std::min<int>(11, std::bit_width(std::size_t(edges.ends.rows >> 14)));
  }

  const EdgeList& edges_;
  int shift_;
  Index count_;
  std::vector<Index> starts_;
  LargeArray<Entry> entries_;
};

template <class Entry>
std::optional<std::pair<Node, Node>> gather(
    const Context& context, const EdgeList& edges,
    const std::function<CsrOutput<double>(Index, Index)>& allocate) {
  Buckets<Entry> buckets(context, edges);
  std::vector<Index> starts(buckets.count() + 1);
  std::vector<std::optional<std::pair<Node, Node>>> refused(buckets.count());
  parallel_tasks(context, buckets.count(), [&](Index b) {
    Index kept = 0;
    buckets.sort(b);
    buckets.each_edge(b, [&](Node row, Node column, std::optional<double> weight) {
      if (!weight && !refused[b]) refused[b] = {row, column};
      kept += weight != 0.0;
    });
    starts[b + 1] = kept;
  });
  for (const auto& pair : refused) {
    if (pair) return pair;
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const CsrOutput<double> out = allocate(edges.n_nodes, starts.back());
  out.offsets[edges.n_nodes] = starts.back();
  parallel_tasks(context, buckets.count(), [&](Index b) {
    Index at = starts[b], next_row = buckets.first_row(b);
    buckets.each_edge(b, [&](Node row, Node column, std::optional<double> weight) {
      while (next_row <= row) out.offsets[next_row++] = at;
      if (weight == 0.0) return;
      out.indices[at] = column;
      out.values[at++] = *weight;
    });
    while (next_row < buckets.first_row(b + 1)) out.offsets[next_row++] = at;
  });
  return {};
}

}  // namespace

std::optional<std::pair<Node, Node>> gather_edges(
    const Context& context, const EdgeList& edges,
    const std::function<CsrOutput<double>(Index, Index)>& allocate) {
  return edges.weights.empty() ? gather<Unweighted>(context, edges, allocate)
                               : gather<Weighted>(context, edges, allocate);
}

}  // namespace graphlace
