#include "graphlace/filters/recurrence.hpp"
#include "graphlace/linalg/krylov.hpp"
#include "inputs.hpp"

namespace graphlace::bench {
namespace {

constexpr Index kNodes = 200'000, kDegree = 14;

template <class T>
void recurrence(benchmark::State& state) {
  constexpr Index kOrder = 10;
  const RandomCsr<T> links(kNodes, kNodes, kDegree);
  const Operator<T> op{links.view(), std::nullopt};
  Matrix<T> signal = random_matrix<T>(kNodes, state.range(0), 0), out(kNodes, state.range(0));
  Matrix<double> steps = random_matrix<double>(kOrder, 3, 1);
  Matrix<double> weights = random_matrix<double>(1, kOrder + 1, 2);
  const MatrixView<T> outputs[] = {out.view()};
  for (auto _ : state) {
    filters::run_recurrence<T>(Context{}, op, steps.view(), weights.view(), signal.view(), outputs);
  }
  report_rate(state, "multiply_adds", kOrder * kNodes * kDegree * state.range(0));
}

// PageRank with a restart of 0.1: conjugate gradients if symmetric, and otherwise BiCGSTAB.
template <class T, bool Symmetric>
void solver(benchmark::State& state) {
  const RandomCsr<T> links(kNodes, kNodes, kDegree, Symmetric);
  const Operator<T> op{links.view(), std::nullopt};
  const SolveOptions options{
      .pole = kDegree / 0.9, .tolerance = 1e-5, .max_products = 1000, .symmetric = Symmetric};
  Matrix<T> signal = random_matrix<T>(kNodes, state.range(0), 0), out(kNodes, state.range(0));
  SolveReport report;
  for (auto _ : state) report = solve(Context{}, op, options, signal.view(), out.view());
  state.counters["products"] = report.products;
  if (!(report.residual <= options.tolerance)) state.SkipWithError("the solver did not converge");
}

void widths(benchmark::internal::Benchmark* run) {
  run->ArgName("width")->Arg(1)->Arg(16)->Arg(128)->Unit(benchmark::kMillisecond)->UseRealTime();
}

BENCHMARK(recurrence<float>)->Apply(widths);
BENCHMARK(recurrence<double>)->Apply(widths);
BENCHMARK(solver<float, true>)->Apply(widths);
BENCHMARK(solver<float, false>)->Apply(widths);

}  // namespace
}  // namespace graphlace::bench
