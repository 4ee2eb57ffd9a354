// Fits each problem many times with `adapted`, from no start, and prints how the estimates compare
// with the MLE's, how often intervals cover, and how often the test of fit rejects.
//
// usage: precision [REPLICATIONS [PROBLEM...]]
#include <fmt/format.h>

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <cmath>
#include <ctime>
#include <span>
#include <string>
#include <thread>

#include "black_boxes.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cpu/pool.hpp"
#include "maximum_likelihood.hpp"
#include "models.hpp"

namespace advest::monte_carlo {
namespace {

// A normal covariate, one that is correlated with it, a binary one and a skewed one.
Values usual_covariates(Random& random, std::uint32_t) {
  std::normal_distribution<double> normal;
  const double first = normal(random);
  return {first, 0.5 * first + 0.87 * normal(random), normal(random) > 0.25 ? 1.0 : 0.0,
          std::expm1(0.5 * normal(random))};
}

void check(const Error& error) {
  if (error) throw std::runtime_error(error.message);
}

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

struct Replication {
  Report report;
  Values estimate;
  Values intervals;
  Values mle;
  Misfit misfit;
  Findings findings;
  double seconds = 0;
};

class Experiment {
 public:
  explicit Experiment(const Problem& problem)
      : problem_(problem), model_(model_named(problem.model)) {
    for (std::size_t j = 0; j < model_.parameters.size(); ++j) {
      if ((problem.held >> j & 1) == 0) free_.push_back(j);
    }
  }

  [[nodiscard]] Values without_held(const Values& all) const {
    Values kept;
    for (const std::size_t j : free_) kept.push_back(all[j]);
    return kept;
  }

  [[nodiscard]] Replication run(std::uint32_t index, std::uint32_t n) const {
    std::vector<Values> rows = draw(index, n);
    Replication found = fit(by_column(rows), index, n);
    rows.erase(rows.begin(), rows.begin() + problem_.skipped_rows);
    if (problem_.has_labels && found.estimate[1] > found.estimate[2]) swap_components(found);
    if (problem_.log_likelihood) found.mle = without_held(highest_maximum(rows, found));
    return found;
  }

 private:
  // A likelihood may have several peaks, so a fit that is far from the truth's is a second start.
  [[nodiscard]] Values highest_maximum(const std::vector<Values>& rows,
                                       const Replication& fit) const {
    const Maximum first = maximum_likelihood(problem_, rows, free_, problem_.truth);
    Values start = problem_.truth;
    bool far = false;
    for (std::size_t j = 0; j < free_.size(); ++j) {
      const double mle = first.theta[free_[j]];
      far |= mle < fit.intervals[2 * j] || mle > fit.intervals[2 * j + 1];
      start[free_[j]] = fit.estimate[j];
    }
    if (!far) return first.theta;
    const Maximum second = maximum_likelihood(problem_, rows, free_, start);
    return second.log_likelihood > first.log_likelihood ? second.theta : first.theta;
  }

  static Values by_column(const std::vector<Values>& rows) {
    Values x;
    for (std::size_t c = 0; c < rows[0].size(); ++c) {
      for (const Values& row : rows) x.push_back(row[c]);
    }
    return x;
  }

  static void swap_components(Replication& found) {
    const Values& theta = found.estimate;
    const Values& ends = found.intervals;
    found.estimate = {1 - theta[0], theta[2], theta[1], theta[4], theta[3]};
    found.intervals = {1 - ends[1], 1 - ends[0], ends[4], ends[5], ends[2],
                       ends[3],     ends[8],     ends[9], ends[6], ends[7]};
  }

  [[nodiscard]] std::vector<Values> draw(std::uint32_t index, std::uint32_t n) const {
    Random random(index);
    std::vector<Values> rows(n, Values(model_.outcomes));
    for (std::uint32_t i = 0; i < n; ++i) {
      const Values covariates =
          problem_.covariates ? problem_.covariates(random, i) : usual_covariates(random, i);
      std::copy_n(covariates.begin(), model_.covariates, std::back_inserter(rows[i]));
    }
    Values x = by_column(rows);
    if (!problem_.truth.empty()) {
      const ModelInfo& source = problem_.source.empty() ? model_ : model_named(problem_.source);
      check(cpu::Backend().draw(Draw<double>{.model = &source,
                                             .parameters = problem_.truth,
                                             .n = n,
                                             .x = x,
                                             .first_replication = index}));
    }
    for (std::uint32_t i = 0; i < n; ++i) {
      for (std::size_t c = 0; c < model_.outcomes; ++c) rows[i][c] = x[c * n + i];
      if (problem_.change) problem_.change(random, rows[i], i);
    }
    return rows;
  }

  [[nodiscard]] Replication fit(const Values& x, std::uint32_t index, std::uint32_t n) const {
    Values start = problem_.start;
    start.resize(model_.parameters.size(), not_a_number);
    const Hidden hidden(model_, problem_.disguise);
    for (std::size_t j = 0; j < start.size(); ++j) {
      if ((problem_.held >> j & 1) != 0) start[j] = problem_.truth[j];
    }
    const Batch<double> batch{
        .problem = {problem_.disguise == Disguise::none ? &model_ : &hidden.info()},
        .options = {.method = Method::adapted},
        .n = n,
        .m = problem_.lambda * n,
        .x = x,
        .first_replication = index,
        .start = start,
        .held = problem_.held};
    Replication found{.report = {},
                      .estimate = Values(free_.size()),
                      .intervals = Values(2 * free_.size()),
                      .mle = {},
                      .misfit = {},
                      .findings = {}};
    Values errors(free_.size());
    cpu::Backend backend;
    std::vector<std::byte> workspace(backend.workspace_size(batch).minimum);
    const double begin = thread_seconds();
    check(backend.fit(batch,
                      {.reports = {&found.report, 1},
                       .estimates = found.estimate,
                       .standard_errors = errors,
                       .misfits = {&found.misfit, 1},
                       .intervals = found.intervals,
                       .findings = {&found.findings, 1}},
                      workspace));
    found.seconds = thread_seconds() - begin;
    return found;
  }

  const Problem& problem_;
  const ModelInfo& model_;
  std::vector<std::size_t> free_;
};

using Fits = std::span<const Replication>;

double mean(Fits fits, const auto& value) {
  double sum = 0;
  for (const Replication& fit : fits) sum += value(fit);
  return sum / static_cast<double>(fits.size());
}

double deviation(Fits fits, const auto& value) {
  const double centre = mean(fits, value);
  return std::sqrt(
      mean(fits, [&](const Replication& fit) { return std::pow(value(fit) - centre, 2); }));
}

bool rejects(const Replication& fit) {
  const auto& [statistic, freedom] = fit.misfit;
  return freedom > 0 && cdf(boost::math::chi_squared(freedom), statistic) > 0.95;
}

// A black box has few restarts. One that ends far from the MLE, and says that it does not fit, has
// failed.
void fail_wrong_roots(std::vector<Replication>& fits) {
  for (std::size_t j = 0; j < fits.front().mle.size(); ++j) {
    const double yardstick = deviation(fits, [&](const Replication& fit) { return fit.mle[j]; });
    for (Replication& fit : fits) {
      if (std::abs(fit.estimate[j] - fit.mle[j]) > 4 * yardstick && rejects(fit))
        fit.report.status = Status::no_root;
    }
  }
}

// Prints a row of the table, and returns whether the problem met its targets. A fit that fails
// counts as a miss of its intervals. One is silently wrong if it lies four standard deviations from
// the MLE, and the test of fit passes it.
bool judge(const Problem& problem, std::vector<Replication> fits, const Values& target) {
  const auto count = static_cast<double>(fits.size());
  std::ranges::sort(fits, {}, &Replication::seconds);
  const double median_seconds = fits[fits.size() / 2].seconds;
  const double most_seconds = fits.back().seconds;
  const auto calls_of = [](const Replication& fit) { return fit.report.passes; };
  std::ranges::sort(fits, {}, calls_of);
  const std::uint32_t median_calls = calls_of(fits[fits.size() / 2]);
  const std::uint32_t most_calls = calls_of(fits.back());
  if (problem.disguise != Disguise::none && problem.log_likelihood) fail_wrong_roots(fits);
  std::erase_if(fits,
                [](const Replication& fit) { return fit.report.status != Status::converged; });
  const double kept = static_cast<double>(fits.size()) / count;
  const bool right = problem.log_likelihood != nullptr;

  double ratio = 0;
  double coverage = 0;
  double least_coverage = 1;
  double silent = 0;
  for (std::size_t j = 0; j < target.size(); ++j) {
    const double covered =
        kept * mean(fits, [&](const Replication& fit) {
          return fit.intervals[2 * j] <= target[j] && target[j] <= fit.intervals[2 * j + 1];
        });
    coverage += covered / static_cast<double>(target.size());
    least_coverage = std::min(least_coverage, covered);
    if (!right) continue;
    const double yardstick = deviation(fits, [&](const Replication& fit) { return fit.mle[j]; });
    ratio = std::max(ratio, deviation(fits, [&](const Replication& fit) {
                              return fit.estimate[j];
                            }) / yardstick);
    silent = std::max(silent, count * kept * mean(fits, [&](const Replication& fit) {
                                return std::abs(fit.estimate[j] - fit.mle[j]) > 4 * yardstick &&
                                       !rejects(fit);
                              }));
  }
  const double rejected = mean(fits, rejects);

  std::string missed;
  const auto require = [&](bool holds, std::string_view what) {
    missed += holds ? "" : fmt::format(" {}", what);
  };
  // A problem that has fewer replications is allowed the sampling error that this adds.
  const double slack = problem.is_brief ? 0.015 : 0;
  require(ratio <= problem.ratio_max + 2 * slack, "precision");
  require(kept > 0.99 - slack && silent < 0.5, "failures");
  require(
      right ? coverage >= 0.93 - slack && coverage <= 0.97 + slack && least_coverage >= 0.9 - slack
            : least_coverage >= 0.92 - slack,
      "coverage");
  require(
      !right || problem.skipped_rows > 0 || (rejected >= 0.03 - slack && rejected <= 0.08 + slack),
      "test");
  require(problem.disguise == Disguise::none || (median_calls <= 200 && most_calls <= 1000),
          "calls");
  fmt::print(
      "| {} | {} | {:.0f} | {} | {:.1f}, {:.1f} | {:.0f}, {:.0f} | {:.1f} | {}, {} | {:.0f}, "
      "{:.0f} |{} |\n",
      problem.name, problem.n,
      mean(fits, [](const Replication& fit) { return fit.findings.feature_count; }),
      right ? fmt::format("{:.2f}", ratio) : "", 100 * coverage, 100 * least_coverage,
      count * (1 - kept), silent, 100 * rejected, median_calls, most_calls, 1e3 * median_seconds,
      1e3 * most_seconds, missed);
  static_cast<void>(std::fflush(stdout));
  return missed.empty();
}

bool run(const Problem& problem, std::uint32_t replications) {
  const Experiment experiment(problem);
  std::vector<Replication> fits(replications);
  cpu::Pool(std::thread::hardware_concurrency())
      .for_each(replications, [&](std::size_t index, std::size_t) {
        fits[index] = experiment.run(static_cast<std::uint32_t>(index), problem.n);
      });
  const Values target =
      !problem.is_wrong()
          ? experiment.without_held(problem.truth)
          : experiment.run(replications, (problem.source.empty() ? 1000 : 200) * problem.n)
                .estimate;
  return judge(problem, fits, target);
}

}  // namespace
}  // namespace advest::monte_carlo

int main(int count, char** values) try {
  using namespace advest::monte_carlo;
  const std::vector<std::string> arguments(values + 1, values + count);
  const auto replications =
      static_cast<std::uint32_t>(arguments.empty() ? 500 : std::stoul(arguments[0]));
  fmt::print(
      "| Problem | n | Features | Worst sd / MLE's | Coverage %: mean, least | Failed, silent | "
      "Rejected % | Calls: median, most | ms: median, most | Missed "
      "|\n|---|---|---|---|---|---|---|---|---|---|\n");
  bool passed = true;
  for (const Problem& problem : problems()) {
    if (arguments.size() < 2 || std::ranges::count(arguments, problem.name) > 0)
      passed &=
          run(problem, problem.is_brief ? advest::divide_up(2 * replications, 5) : replications);
  }
  return passed ? 0 : 1;
} catch (const std::exception& error) {
  static_cast<void>(std::fputs(error.what(), stderr));
  return 2;
}
