#include "graphlace/glasso/descent.hpp"
#include "graphlace/linalg/dense.hpp"
#include "inputs.hpp"

namespace graphlace::bench {
namespace {

// One sweep near the solution, on the chance correlations of 500 samples.
void glasso_sweep(benchmark::State& state) {
  const Index p = state.range(0), n = 500;
  const float alpha = state.range(1) / 100.0f;
  Matrix<float> samples = random_matrix<float>(n, p, 0);
  Matrix<double> gram(p, p);
  cross_product<float>(Context{}, samples.view(), samples.view(), gram.view());
  glasso::Square<float> s(p), w(p);
  as_eigen(s.view) = (as_eigen(gram.view()) * 3 / n).cast<float>();
  as_eigen(w.view) = (1 - alpha) * as_eigen(s.view);
  as_eigen(w.view).diagonal().setOnes();
  const std::vector<float> ones(p, 1), factors(p, alpha);
  const glasso::Block<float> block{s.view, {ones.data(), p, p, 0}, factors.data(), ones.data()};
  std::vector<glasso::Regression<float>> regressions(p);
  const Context context;
  glasso::Descent<float> descent(context, block, w.view, regressions);
  for (int warm_up = 0; warm_up < 2; ++warm_up) descent.sweep(1e-4f);
  for (auto _ : state) benchmark::DoNotOptimize(descent.sweep(1e-4f));
  report_rate(state, "columns", p);
}

BENCHMARK(glasso_sweep)
    ->ArgNames({"p", "percent"})
    ->ArgsProduct({{1000, 3000}, {8, 12}})
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();

}  // namespace
}  // namespace graphlace::bench
