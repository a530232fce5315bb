#include "graphlace/linalg/sparse_product.hpp"
#include "inputs.hpp"

namespace graphlace::bench {
namespace {

template <class T>
void sparse_product(benchmark::State& state) {
  const Index rows = 100'000, inner = state.range(0), width = state.range(1);
  const RandomCsr<T> sparse(rows, inner, 32);
  Matrix<T> dense = random_matrix<T>(inner, width, 0), out(rows, width);
  for (auto _ : state)
    multiply(Context{}, sparse.view(), dense.view(), T(1), Write::kAssign, out.view());
  report_rate(state, "multiply_adds", sparse.view().entries() * width);
}

void shapes(benchmark::internal::Benchmark* run) {
  run->ArgNames({"inner", "width"})->ArgsProduct({{1'000, 20'000, 250'000}, {1, 16, 100}});
  run->Unit(benchmark::kMillisecond)->UseRealTime();
}

BENCHMARK(sparse_product<float>)->Apply(shapes);
BENCHMARK(sparse_product<double>)->Apply(shapes);

}  // namespace
}  // namespace graphlace::bench
