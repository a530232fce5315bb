#pragma once

#include "graphlace/points/space.hpp"

namespace graphlace::points {

// Searches for queries[k], for every k, with the collector that make(k) returns, and then hands
// that collector to finish(k, collector).
template <class Make, class Finish>
void search_all(const Context& context, const Space& space, std::span<const Node> queries,
                Make make, Finish finish) {
  // Few enough at a time to report progress, and to answer Ctrl-C among millions of points.
  const Index count = std::ssize(queries), slab = std::max(count / 100, 64 * Space::kBatch);
  const Index batch_size = space.size() > 200'000 && !space.is_sequential() ? 48 : Space::kBatch;
  for (Index first = 0; first < count; first += slab) {
    const Ranges batches = even_ranges(std::min(slab, count - first), batch_size);
    parallel_for(context, batches, [&](Index begin, Index end) {
      std::vector<decltype(make(0))> collectors;
      std::vector<Collector*> batch;
      collectors.reserve(end - begin);
      for (Index k = first + begin; k < first + end; ++k) {
        batch.push_back(&collectors.emplace_back(make(k)));
        batch.back()->query = queries[k];
      }
      space.search(batch);
      for (Index k = begin; k < end; ++k) finish(first + k, collectors[k - begin]);
    });
    context.report(std::min(count, first + slab), count);
  }
}

}  // namespace graphlace::points
