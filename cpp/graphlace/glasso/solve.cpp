#include <optional>

#include "graphlace/glasso/certificate.hpp"
#include "graphlace/glasso/problem.hpp"

namespace graphlace::glasso {
namespace {

struct Outcome {
  double violation = 0, log_determinant = 0;
  Index sweeps = 0;
};

enum class Start {
  kGiven,
  kShrunk,    // S, shrunk towards its diagonal; enough if S is semi-definite and no penalty is 0
  kInflated,  // the same with a larger diagonal, which the descent then lowers
};

template <class T>
class Component {
 public:
  Component(const Context& context, const Problem& problem, std::span<const Node> members)
      : context_(context),
        problem_(problem),
        members_(members),
        p_(std::ssize(members)),
        s_(p_),
        w_(p_),
        penalties_(p_, problem.penalties.rows == 1 ? 1 : p_),
        factors_(p_, 1),
        diagonal_(p_, 1) {
    const bool uniform = problem.penalties.rows == 1;
    Square<double> gram(p_, problem.is_data ? p_ : 0);
    if (problem.is_data) {
      Matrix<double> samples(problem.source.cols, p_);
      for (Index a = 0; a < p_; ++a)
        as_eigen(samples.view()).col(a) = as_eigen(problem.source).row(members[a]);
      cross_product<double>(context, samples.view(), samples.view(), gram.view);
    }
    std::vector<double> scales(p_);
    for (Index a = 0; a < p_; ++a) {
      const Node i = members[a];
      scales[a] = problem.scales[i];
      if (problem.penalize_diagonal) diagonal_[a] += problem.penalty(i, i);
      if (uniform) penalties_.view.data[a] = capped(problem.units[i]);
      if (uniform) factors_[a] = capped(*problem.penalties.data * problem.units[i]);
    }
    each_row([&](Index a) {
      const double* from = problem.is_data ? gram.view.row(a) : problem.source.row(members[a]);
      T* to = s_.view.row(a);
      if (problem.is_data || p_ == problem.size()) {
        for (Index b = 0; b < p_; ++b) to[b] = from[b] * (scales[a] * scales[b]);
      } else {
        for (Index b = 0; b < p_; ++b) to[b] = from[members[b]] * (scales[a] * scales[b]);
      }
      for (Index b = 0; b < p_ && !uniform; ++b)
        penalties_.view.row(a)[b] = capped(problem.penalty(members[a], members[b]));
    });
    block_ = {s_.view, penalties_.view, factors_.data(), diagonal_.data()};
    if (uniform) block_.penalties.stride = 0;
  }

  // Nothing, if W lost its definiteness or this precision is not enough.
  std::optional<Outcome> solve(Start start, CsrView<double> given, const Options& options,
                               std::vector<std::vector<Entry>>& rows) {
    constexpr bool kSingle = std::is_same_v<T, float>;
    constexpr T kNoise = 4 * std::numeric_limits<T>::epsilon();
    regressions_.assign(p_, {});
    if (!initialise(start, given)) return {};
    Descent<T> descent(context_, block_, w_.view, regressions_);
    // Far from the end, rough solves do. With an inflated diagonal there is no room for error.
    double change = start == Start::kGiven ? 0.02 : 0.2,
           variance = start == Start::kInflated ? 1e-4 : 1, next_check = 2 * options.tolerance;
    for (Index sweep = 1;; ++sweep) {
      const double before = change,
                   roughness = 0.03 * std::min(change, variance) * std::sqrt(variance);
      change = descent.sweep(std::max<double>(roughness, kNoise));
      if (std::isnan(change)) return {};
      variance = std::ranges::min(regressions_, {}, &Regression<T>::variance).variance;
      if (variance < (kSingle ? 0.02 : 1e-11)) return {};
      variance = std::min(variance, start == Start::kInflated ? 1e-4 : 1);

      // What is left to do is about the next sweep's change.
      const double expected = change * std::clamp(change / before, 0.25, 1.0);
      const bool is_last = sweep >= options.max_sweeps || change <= 4 * kNoise;
      if (options.covariance.data) {
        if (!is_last) continue;
        each_row([&](Index a) {
          for (Index b = 0; b < p_; ++b)
            options.covariance.row(members_[a])[members_[b]] = w_.view.row(a)[b];
        });
        return Outcome{change, write(Precision<T>(regressions_), options, rows), sweep};
      }
      if (!is_last && 2 * expected > next_check) continue;
      const Precision<T> precision(regressions_);
      const double violation =
          precision.violation(context_, block_, w_.view, options.tolerance, is_last) +
          (kSingle ? 5e-7 : 0);
      if (violation > options.tolerance && !is_last) {
        next_check = 2 * expected * std::clamp(0.7 * options.tolerance / violation, 0.02, 0.7);
        continue;
      }
      if (kSingle && violation > options.tolerance && sweep < options.max_sweeps) return {};
      if (!precision.is_definite()) {
        if (violation <= options.tolerance || sweep >= options.max_sweeps + 1000) return {};
        next_check = 0;
        continue;  // past the limit if need be, since an indefinite result is of no use
      }
      return Outcome{violation, write(precision, options, rows), sweep};
    }
  }

 private:
  static T capped(double value) {
    return std::min<double>(value, std::sqrt(std::numeric_limits<T>::max()) / 2);
  }

  template <class Body>
  void each_row(Body body) const {
    parallel_for(context_, even_ranges(p_, items_per_task(8 * p_)), [&](Index begin, Index end) {
      for (Index a = begin; a < end; ++a) body(a);
    });
  }

  // W is as far from S towards a positive definite anchor as the penalties allow.
  bool initialise(Start start, CsrView<double> given) {
    if (start != Start::kGiven) {
      each_row([&](Index a) { row_array(w_.view, a).setZero(); });
    } else if (!anchor_at(given)) {
      return false;
    }
    std::vector<T> overshoots(p_), radii(p_);
    each_row([&](Index a) {
      w_.view.row(a)[a] = s_.view.row(a)[a];
      const auto gaps = (row_array(w_.view, a) - row_array(s_.view, a)).abs();
      overshoots[a] = (gaps / (factors_[a] * row_array(block_.penalties, a) + T(1e-30))).maxCoeff();
      radii[a] = gaps.sum();
    });
    const T share = 1 / std::max<T>(1, std::ranges::max(overshoots));
    each_row([&](Index a) {
      row_array(w_.view, a) = share * row_array(w_.view, a) + (1 - share) * row_array(s_.view, a);
      w_.view.row(a)[a] = diagonal_[a] + (start == Start::kInflated ? radii[a] : 0);
    });
    return true;
  }

  bool anchor_at(CsrView<double> given) {
    for (Index a = 0; a < p_; ++a) {
      const Node i = members_[a];
      std::vector<double> values;
      double own = 0;
      for (Index e = given.offsets[i]; e < given.offsets[i + 1]; ++e) {
        const Node j = given.indices[e];
        const auto at = std::ranges::lower_bound(members_, j);
        if (at == members_.end() || *at != j) continue;
        const double value = given.values[e] / problem_.scales[i] / problem_.scales[j];
        if (j == i) own = value;
        if (j != i)
          regressions_[a].active.push_back(at - members_.begin()), values.push_back(value);
      }
      if (!(own > 0)) return false;
      regressions_[a].variance = 1 / own;
      for (const double value : values) regressions_[a].weights.push_back(-value / own);
    }
    const Eigen::LLT<Eigen::MatrixXd> factors(Precision<T>(regressions_).dense());
    if (factors.info() != Eigen::Success) return false;
    parallel_for(context_, even_ranges(p_, 96), [&](Index begin, Index end) {
      const Eigen::MatrixXd units =
          Eigen::MatrixXd::Identity(p_, p_).middleCols(begin, end - begin);
      const Eigen::MatrixXd columns = factors.solve(units);
      as_eigen(w_.view.row_range(begin, end)) = columns.transpose().template cast<T>();
    });
    return true;
  }

  // Returns the log determinant, if it is wanted.
  double write(const Precision<T>& precision, const Options& options,
               std::vector<std::vector<Entry>>& rows) const {
    const CsrView<T> x = precision.view();
    double log_determinant = 0;
    for (Index a = 0; a < p_; ++a) {
      const Node i = members_[a];
      rows[i].reserve(x.length(a));
      for (Index e = x.offsets[a]; e < x.offsets[a + 1]; ++e) {
        const Node j = members_[x.indices[e]];
        rows[i].push_back({j, x.values[e] * (problem_.scales[i] * problem_.scales[j])});
      }
      log_determinant += 2 * std::log(problem_.scales[i]);
    }
    if (!options.log_determinant) return 0;
    return log_determinant + 2 * Eigen::LLT<Eigen::MatrixXd>(precision.dense())
                                     .matrixLLT()
                                     .diagonal()
                                     .array()
                                     .log()
                                     .sum();
  }

  const Context& context_;
  const Problem& problem_;
  std::span<const Node> members_;
  Index p_;
  Square<T> s_, w_, penalties_;
  std::vector<T> factors_, diagonal_;
  Block<T> block_;
  std::vector<Regression<T>> regressions_;
};

// Tries the fastest way first. Only the last, which always works if there is a solution, is final.
std::optional<Outcome> solve_component(const Context& context, const Problem& problem,
                                       std::span<const Node> members, CsrView<double> given,
                                       const Options& options,
                                       std::vector<std::vector<Entry>>& rows) {
  if (members.size() == 1) {
    const Node i = members[0];
    const double value = problem.scales[i] * problem.scales[i] /
                         (1 + (problem.penalize_diagonal ? problem.penalty(i, i) : 0));
    rows[i] = {{i, value}};
    return Outcome{0, std::log(value), 0};
  }
  const Start first = given.rows ? Start::kGiven : Start::kShrunk;
  const auto [least, most] = std::ranges::minmax(
      members | std::views::transform([&](Node i) { return problem.units[i]; }));
  if (options.tolerance >= 4e-6 && members.size() > 64 && least > 1e-12 && most < 1e12) {
    if (auto outcome =
            Component<float>(context, problem, members).solve(first, given, options, rows))
      return outcome;
  }
  Component<double> component(context, problem, members);
  if (auto outcome = component.solve(first, given, options, rows)) return outcome;
  return component.solve(Start::kInflated, given, options, rows);
}

}  // namespace

Solution solve(const Context& context, const Problem& problem, std::span<const Node> labels,
               CsrView<double> start, const Options& options) {
  std::vector<std::vector<Node>> components(problem.size());
  for (Node i = 0; i < problem.size(); ++i) components[labels[i]].push_back(i);
  std::erase_if(components, [](const auto& members) { return members.empty(); });
  std::ranges::stable_sort(components, std::greater{}, &std::vector<Node>::size);

  Solution solution;
  solution.rows.resize(problem.size());
  std::vector<std::optional<Outcome>> outcomes(components.size());
  const auto run = [&](Index k, const Context& inner) {
    outcomes[k] = solve_component(inner, problem, components[k], start, options, solution.rows);
  };
  // A component that is a large share of what is left gets all threads; the rest get one each.
  const auto work = [&](Index k) { return std::pow(components[k].size(), 2); };
  double left = 0;
  for (Index k = 0; k < std::ssize(components); ++k) left += work(k);
  Index first = 0;
  for (; first < std::ssize(components) && components[first].size() >= 200 &&
         1.5 * context.threads * work(first) > left;
       ++first) {
    run(first, context);
    left -= work(first);
  }
  parallel_jobs(context, std::ssize(components) - first,
                [&](Index k, const Context& inner) { run(first + k, inner); });

  for (Index k = 0; k < std::ssize(components); ++k) {
    if (!outcomes[k]) solution.infeasible = components[k][0];
    const Outcome outcome = outcomes[k].value_or(Outcome{});
    solution.violation = std::max(solution.violation, outcome.violation);
    solution.sweeps = std::max(solution.sweeps, outcome.sweeps);
    solution.log_determinant += outcome.log_determinant;
  }
  return solution;
}

}  // namespace graphlace::glasso
