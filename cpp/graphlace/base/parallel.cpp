#include "graphlace/base/parallel.hpp"

#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <exception>

namespace graphlace {
namespace {

// libgomp's workers do not survive a fork, and the child would wait for them forever.
void stop_workers() { omp_pause_resource_all(omp_pause_hard); }
[[maybe_unused]] const int fork_handler = pthread_atfork(stop_workers, nullptr, nullptr);

}  // namespace

int thread_limit() { return omp_get_max_threads(); }

void set_thread_limit(int threads) { omp_set_num_threads(threads); }

void parallel_tasks(const Context& context, Index count, const std::function<void(Index)>& task) {
  std::atomic<Index> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto work = [&](bool polls) noexcept {
    try {
      for (Index k = next++; k < count; k = next++) {
        if (polls && context.poll) context.poll();
        task(k);
      }
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  if (count > 1 && context.threads > 1) {
    // Always the whole team: libgomp ends and respawns workers whenever the size changes.
#pragma omp parallel num_threads(context.threads)
    work(omp_get_thread_num() == 0);
  } else {
    work(true);
  }
  if (failure) std::rethrow_exception(failure);
}

Ranges even_ranges(Index size, Index grain) {
  Ranges ranges;
  for (Index begin = 0; begin < size; begin += grain) ranges.bounds.push_back(begin);
  ranges.bounds.push_back(size);
  return ranges;
}

}  // namespace graphlace
