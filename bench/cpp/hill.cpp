#include "graphlace/hill/update.hpp"
#include "graphlace/linalg/dense.hpp"
#include "graphlace/linalg/symmetric_eigen.hpp"
#include "inputs.hpp"

namespace graphlace::bench {
namespace {

template <class T>
void row_update(benchmark::State& state) {
  const Index n = state.range(0), d = 100;
  const RandomCsr<T> links(n, n, state.range(1));
  Matrix<T> h = random_matrix<T>(n, d, 0), z = random_matrix<T>(n, d, 1);
  Matrix<T> rows(n, d), dual(n, d), basis(d, d);
  Matrix<double> gram(d, d);
  std::vector<double> eigenvalues(d);
  cross_product<T>(Context{}, z.view(), z.view(), gram.view());
  symmetric_eigen(gram.view(), eigenvalues.data(), basis.view());
  const hill::FixedCopy<T> fixed{z.view(), z.view(), basis.view(), eigenvalues.data()};
  for (auto _ : state) {
    benchmark::DoNotOptimize(hill::update_rows(Context{}, hill::Moving::kH, {.lam = 0.05, .rho = 5},
                                               links.view(), fixed, h.view(), dual.view(),
                                               rows.view()));
  }
  report_rate(state, "rows", n);
}

void shapes(benchmark::internal::Benchmark* run) {
  run->ArgNames({"nodes", "degree"})->Args({5'000, 0})->Args({5'000, 66})->Args({250'000, 14});
  run->Unit(benchmark::kMillisecond)->UseRealTime();
}

BENCHMARK(row_update<float>)->Apply(shapes);
BENCHMARK(row_update<double>)->Apply(shapes);

}  // namespace
}  // namespace graphlace::bench
