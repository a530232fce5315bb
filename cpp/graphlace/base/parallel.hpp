#pragma once

#include <functional>
#include <vector>

#include "graphlace/base/matrix.hpp"

namespace graphlace {

// OpenMP's limit for the calling thread.
int thread_limit();
void set_thread_limit(int threads);

// From now on, run on the workers of a GNU OpenMP runtime that the process has loaded globally, as
// PyTorch does. A wheel has its own copy of the runtime, and two sets of idle workers would spin on
// the cores that the other needs.
void share_host_threads();

// How a call runs.
struct Context {
  int threads = thread_limit();
  // Called often, on the calling thread only. It cancels the call by throwing.
  std::function<void()> poll = nullptr;
  // Told what fraction of a long call is done, also on the calling thread.
  std::function<void(double)> progress = nullptr;

  void report(Index done, Index total) const {
    if (progress) progress(static_cast<double>(done) / total);
  }
};

// Runs task(0) .. task(count - 1), in any order. The first exception is rethrown to the caller.
void parallel_tasks(const Context& context, Index count, const std::function<void(Index)>& task);

// The same for long jobs, which start in order. Each runs on one thread, in a context that still
// answers Ctrl-C and that stops it if another job fails.
void parallel_jobs(const Context& context, Index count,
                   const std::function<void(Index, const Context&)>& job);

// Multiply-adds that make a task: enough to hide the scheduling, few enough to answer Ctrl-C.
inline constexpr Index kTaskCost = 1 << 19;

constexpr Index items_per_task(Index item_cost) {
  return std::max<Index>(1, kTaskCost / std::max<Index>(1, item_cost));
}

// Consecutive ranges, as their bounds. They never depend on the number of threads, which is why
// results do not.
struct Ranges {
  std::vector<Index> bounds;
  Index count() const { return std::ssize(bounds) - 1; }
};

Ranges even_ranges(Index size, Index grain);

// Runs body(begin, end) on each range; on the calling thread when there is only one.
template <class Body>
void parallel_for(const Context& context, const Ranges& ranges, Body body) {
  parallel_tasks(context, ranges.count(),
                 [&](Index k) { body(ranges.bounds[k], ranges.bounds[k + 1]); });
}

// Adds up body(begin, end) with +=, in the order of the ranges.
template <class Sum, class Body>
Sum parallel_sum(const Context& context, const Ranges& ranges, Sum total, Body body) {
  std::vector<Sum> parts(ranges.count());
  parallel_tasks(context, ranges.count(),
                 [&](Index k) { parts[k] = body(ranges.bounds[k], ranges.bounds[k + 1]); });
  for (const Sum& part : parts) total += part;
  return total;
}

}  // namespace graphlace
