#include "graphlace/base/parallel.hpp"

#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <exception>
#include <thread>

namespace graphlace {
namespace {

// The entry points of another copy of libgomp.
struct Runtime {
  void (*parallel)(void (*)(void*), void*, unsigned, unsigned);
  int (*thread_number)();
  int (*pause)(omp_pause_resource_t);
};
std::atomic<const Runtime*> host = nullptr;

// libgomp's workers do not survive a fork, and the child would wait for them forever.
void stop_workers() {
  omp_pause_resource_all(omp_pause_hard);
  if (const Runtime* runtime = host) runtime->pause(omp_pause_hard);
}
[[maybe_unused]] const int fork_handler = pthread_atfork(stop_workers, nullptr, nullptr);

// Runs body(thread) on each thread. Always ask for the whole team: libgomp ends and respawns
// workers whenever the size changes.
template <class Body>
void run_team(int threads, Body body) {
  if (const Runtime* runtime = host) {
    const auto start = [](void* data) {
      (*static_cast<Body*>(data))(host.load()->thread_number());
    };
    return runtime->parallel(start, &body, threads, 0);
  }
#pragma omp parallel num_threads(threads)
  body(omp_get_thread_num());
}

template <class Function>
bool find_symbol(const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, name));
  return function != nullptr;
}

}  // namespace

void share_host_threads() {
  static Runtime found;
  if (!host && find_symbol("GOMP_parallel", found.parallel) &&
      find_symbol("omp_get_thread_num", found.thread_number) &&
      find_symbol("omp_pause_resource_all", found.pause) &&
      found.pause != &omp_pause_resource_all) {
    host = &found;
  }
}

int thread_limit() { return omp_get_max_threads(); }

void set_thread_limit(int threads) { omp_set_num_threads(threads); }

void parallel_tasks(const Context& context, Index count, const std::function<void(Index)>& task) {
  if (count <= 1 || context.threads <= 1) {
    for (Index k = 0; k < count; ++k) {
      if (context.poll) context.poll();
      task(k);
    }
    return;
  }
  // Each thread starts on its own run of tasks, and only then helps with the others'. From one
  // pass to the next it so meets the same rows, which are still in its cache.
  struct alignas(kCacheLine) Share {
    std::atomic<Index> next;
    Index end;
  };
  const int threads = context.threads;
  std::vector<Share> shares(threads);
  for (int t = 0; t < threads; ++t) {
    shares[t].next = ceil_div(count * t, threads);
    shares[t].end = ceil_div(count * (t + 1), threads);
  }
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  run_team(threads, [&](int thread) {
    try {
      for (int t = 0; t < threads; ++t) {
        Share& share = shares[(thread + t) % threads];
        for (Index k; !failed && share.next < share.end && (k = share.next++) < share.end;) {
          if (thread == 0 && context.poll) context.poll();
          task(k);
        }
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

void parallel_jobs(const Context& context, Index count,
                   const std::function<void(Index, const Context&)>& job) {
  struct Stopped {};
  std::atomic<Index> next = 0;
  std::atomic<bool> failed = false;
  const auto caller = std::this_thread::get_id();
  const auto poll = [&] {
    if (failed) throw Stopped{};
    if (context.poll && std::this_thread::get_id() == caller) context.poll();
  };
  const Context inner{.threads = 1, .poll = poll};
  parallel_tasks(context, std::min<Index>(count, context.threads), [&](Index) {
    try {
      for (Index k = next++; k < count; k = next++) {
        poll();
        job(k, inner);
      }
    } catch (Stopped) {
    } catch (...) {
      failed = true;
      throw;
    }
  });
}

Ranges even_ranges(Index size, Index grain) {
  Ranges ranges;
  for (Index begin = 0; begin < size; begin += grain) ranges.bounds.push_back(begin);
  ranges.bounds.push_back(size);
  return ranges;
}

}  // namespace graphlace
