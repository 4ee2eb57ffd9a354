// Soft steps with covariates or several outcomes, which the model places.
#include <algorithm>
#include <numbers>
#include <numeric>

#include "kernels/cpu/pool.hpp"
#include "kernels/cpu/row_placer.hpp"
#include "kernels/job.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/models.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

// That of a batch's one fit on the portable CPU.
class FoundPlacement {
 public:
  explicit FoundPlacement(const Batch<double>& batch)
      : plan_(plan_of(batch, false)), memory_(plan_.row_placement_size()) {
    std::vector<std::byte> scratch(cpu::row_placer_bytes<double>(plan_));
    cpu::place_rows<double>(
        {plan_, *batch.problem.model, batch.x.data(), nullptr, scratch, memory_.data()},
        portable_cpu.instruction_set, cpu::Pool(1));
  }

  [[nodiscard]] PlacedRows rows() const { return plan_.placed_rows(memory_.data()); }
  [[nodiscard]] double weight(std::uint32_t outcome, std::uint32_t i, std::size_t row) const {
    return rows().columns[PlacedRows::weight(plan_.shape.plan, outcome, i)][row];
  }

 private:
  FitPlan plan_;
  std::vector<double> memory_;
};

TEST_CASE("a row's centre, spread and weights are the model's for that row") {
  constexpr std::uint32_t n = 2000;
  auto x = sample_of_pair(n);
  x[7] = -9999;
  const FoundPlacement found({.problem = {&pair_model()}, .n = n, .m = n, .x = x});
  const PlacedRows rows = found.rows();
  const double a = rows.theta[0];
  const double s = rows.theta[1];
  CHECK_NEAR(a, 0.5, 4 * rows.errors[0]);
  CHECK_NEAR(s, 1.5, 4 * rows.errors[1]);

  const std::span<const double> c(&x[std::size_t{2} * n], n);
  const double mean = std::reduce(c.begin(), c.end()) / n;
  const double sd =
      std::sqrt(std::inner_product(c.begin(), c.end(), c.begin(), 0.0) / n - mean * mean);
  for (std::size_t row = 0; row < n; row += 7) {
    // The first outcome is normal about a c, so c is the one way in which its rows differ.
    CHECK_NEAR(rows.columns[PlacedRows::centre(0)][row], a * c[row], 0.01 * s);
    CHECK_RELATIVE(rows.columns[PlacedRows::inverse_spread(0)][row], 1 / s, 0.01);
    CHECK_NEAR(std::abs(found.weight(0, 0, row)), std::abs(c[row] - mean) / sd, 0.02);
    CHECK(found.weight(0, 1, row) == 0);
    CHECK(found.weight(1, 0, row) == 0);
  }
}

TEST_CASE("an innovation leaves out what the model's earlier outcomes predict") {
  constexpr std::uint32_t n = 500;
  const auto x = draw<double>(portable_cpu, curved_model(2), {0.5, 0.8}, n);
  const FoundPlacement found({.problem = {&curved_model(2)}, .n = n, .m = n, .x = x});
  const double s = found.rows().theta[1];
  const double logistic = std::numbers::pi * std::numbers::pi / 3;  // Its variance.
  CHECK_RELATIVE(found.rows().slopes[2],
                 0.3 * std::sqrt(s) * logistic / (std::pow(s, 4) + 0.09 * logistic), 0.02);
}

// As the manual defines them, for three fine steps and two crossed ones. Only the first outcome may
// have a heap, and a row is known by its one covariate.
class DocumentedSteps {
 public:
  DocumentedSteps(const Batch<double>& batch, long double heap)
      : plan_(batch.problem.plan()), found_(batch), heap_(heap), sorted_(plan_.outcomes) {
    Numbers distances;
    for (std::size_t i = 0; i < batch.n; ++i) {
      Numbers& row = data_.emplace_back();
      for (std::size_t c = 0; c < plan_.columns(); ++c) row.push_back(batch.x[c * batch.n + i]);
      if (row[0] != heap) distances.push_back(std::abs(row[0] - heap));
    }
    std::ranges::sort(distances);
    width_ = distances[(distances.size() - 1) / 4];
    for (std::uint32_t c = 0; c < plan_.outcomes; ++c) {
      for (const Numbers& row : data_) sorted_[c].push_back(residual(row, c));
      std::ranges::sort(sorted_[c]);
      Numbers& levels = levels_.emplace_back(3);
      for (const Numbers& row : data_) {
        for (std::size_t i = 0; i < 3; ++i) levels[i] += curves(row, c)[i] / batch.n;
      }
    }
  }

  Numbers operator()(const Numbers& row) const {
    const auto centred = [&](std::uint32_t c, std::size_t i) {
      return curves(row, c)[i] - levels_[c][i];
    };
    Numbers features{1};
    for (std::uint32_t c = 0; c < plan_.outcomes; ++c) {
      for (const long double t : {-1.2L, 0.0L, 1.2L})
        features.push_back(step(placed(row, c, t, 1.2L)));
      for (std::size_t i = 0; i < (plan_.tied(c) ? 3 : 2); ++i) {
        if (i == 2) features.push_back(centred(c, i));
        for (std::uint32_t j = 0; j < plan_.weights(); ++j)
          features.push_back(centred(c, i) * found_.weight(c, j, index(row)));
      }
    }
    for (std::uint32_t c = 1; c < plan_.outcomes; ++c) {
      for (std::uint32_t b = 0; b < c; ++b) {
        const bool crossed = plan_.steps.neighbours && b + 1 == c;
        for (std::size_t i = 0; i < 4 && crossed; ++i)
          features.push_back(centred(b, i / 2) * centred(c, i % 2));
        if (!crossed) features.push_back(clip(row, b) * clip(row, c));
      }
    }
    return features;
  }

 private:
  static long double step(long double u) { return u / std::sqrt(1 + u * u); }

  [[nodiscard]] std::size_t index(const Numbers& row) const {
    const auto same = [&](const Numbers& other) { return other.back() == row.back(); };
    return static_cast<std::size_t>(std::ranges::find_if(data_, same) - data_.begin());
  }
  [[nodiscard]] long double residual(const Numbers& row, std::uint32_t c) const {
    const auto flattened = [&](long double y) {
      return plan_.tied(c) ? y - width_ * step((y - heap_) / width_) : y;
    };
    const PlacedRows rows = found_.rows();
    long double y = row[c];
    for (std::size_t b = 0; b < c; ++b)
      y -= rows.slopes[std::size_t{c} * plan_.outcomes + b] * row[b];
    if (plan_.covariates == 0) return flattened(y);
    return (flattened(y) - flattened(rows.columns[PlacedRows::centre(c)][index(row)])) *
           rows.columns[PlacedRows::inverse_spread(c)][index(row)];
  }
  [[nodiscard]] long double quantile(std::uint32_t c, long double z) const {
    const long double position = std::erfc(-z / std::sqrt(2.0L)) / 2 * (sorted_[c].size() - 1);
    const auto below = static_cast<std::size_t>(position);
    return std::lerp(sorted_[c][below], sorted_[c][below + 1], position - below);
  }
  [[nodiscard]] long double placed(const Numbers& row, std::uint32_t c, long double t,
                                   long double delta) const {
    return (residual(row, c) - quantile(c, t)) /
           (0.75L * (quantile(c, t + delta) - quantile(c, t - delta)));
  }
  [[nodiscard]] long double clip(const Numbers& row, std::uint32_t c) const {
    return 2 * step(placed(row, c, 0, 2 / 3.0L) / 2);
  }
  // The crossed steps, and the bump.
  [[nodiscard]] Numbers curves(const Numbers& row, std::uint32_t c) const {
    const long double median = quantile(c, 0);
    const long double r = (residual(row, c) - median) / 2.5L;
    return {step(r / (median - quantile(c, -1)) + 0.5L), step(r / (quantile(c, 1) - median) - 0.5L),
            1 / (1 + std::pow((row[c] - heap_) / width_, 2))};
  }

  FeaturePlan plan_;
  FoundPlacement found_;
  long double heap_;
  long double width_ = 0;
  std::vector<Numbers> data_;
  std::vector<Numbers> sorted_;
  std::vector<Numbers> levels_;
};

TEST_CASE("soft steps follow their definition, with a covariate, a heap and two outcomes") {
  constexpr std::uint32_t n = 100;
  auto x = sample_of_pair(n);
  for (std::size_t i = 0; i < n; ++i) x[i] = std::abs(x[i] - 0.5) < 0.3 ? 0.5 : x[i];
  const auto z = normal_sample(std::size_t{2} * 2 * n, 2, 0, 1.5);
  const Steps steps = {3, 2, choose_steps(pair_model(), x, n).tied, 1};
  REQUIRE(steps.tied == 0b01);
  const Batch<double> batch{.problem = {&pair_model(), Features::soft_steps, steps},
                            .options = {.floors_errors = false},
                            .n = n,
                            .m = 2 * n,
                            .x = x,
                            .z = z};
  const auto generate = [](const Numbers& t, const Numbers& in) {
    return Numbers{t[0] * in[2] + t[1] * in[0], std::exp(t[0]) + in[1] / std::sqrt(t[1])};
  };
  check_against_definition({generate, DocumentedSteps(batch, 0.5)}, batch, {portable_cpu});
}

TEST_CASE("soft steps follow their definition, with three outcomes that move together") {
  constexpr std::uint32_t n = 120;
  const auto x = draw<double>(portable_cpu, curved_model(3), {0.5, 1.2}, n);
  auto z = normal_sample(std::size_t{2} * 2 * n, 2);
  for (std::size_t i = z.size() / 2; i < z.size(); ++i) z[i] *= 1.8;  // Near a logistic's spread.
  const Steps steps{.count = 3, .crossed = 2, .neighbours = true};
  const Batch<double> batch{.problem = {&curved_model(3), Features::soft_steps, steps},
                            .options = {.floors_errors = false},
                            .n = n,
                            .m = 2 * n,
                            .x = x,
                            .z = z};
  const auto generate = [](const Numbers& t, const Numbers& in) {
    return Numbers{std::exp(t[0]) + t[1] * t[1] * in[0] + 0.3 * in[1],
                   t[0] * t[1] + std::sqrt(t[1]) * in[1], t[1] * t[1] + in[0] * in[1]};
  };
  check_against_definition({generate, DocumentedSteps(batch, 0)}, batch, {portable_cpu});
}

TEST_CASE("every back end places the same steps, and a pilot holds them whatever the start") {
  constexpr std::uint32_t n = 300;
  const auto x = sample_of_pair(n);
  const std::array pilot{0.5, 1.5};
  Batch<double> batch{.problem = {&pair_model(), Features::soft_steps, {3, 2, 0, 2, true}},
                      .n = n,
                      .m = 2 * n,
                      .x = x,
                      .pilots = pilot};
  const Fits first = fit({.instruction_set = cpu::best_instruction_set()}, batch);
  const std::array start{0.2, 2.0};
  batch.start = start;
  for (const Target target : targets()) {
    INFO(target.label());
    // The default method has features in single precision, so back ends round it apart.
    const bool alike = !target.on_gpu && target.instruction_set == cpu::best_instruction_set();
    const Fits fits = fit(target, batch);
    for (std::size_t j = 0; j < 2; ++j) {
      const double tolerance = (alike ? 1e-6 : 1e-3) * first.standard_errors[j];
      CHECK_NEAR(fits.estimates[j], first.estimates[j], tolerance);
      CHECK_NEAR(fits.standard_errors[j], first.standard_errors[j], tolerance);
    }
  }
}

TEST_CASE("no error is below the default method's, and the correlations stay") {
  // The normal model has errors of sd / sqrt(2 n) and sd / sqrt(4 n), before simulation's noise.
  constexpr std::uint32_t n = 60;
  constexpr std::uint32_t count = 20;
  const auto x = draw<double>(portable_cpu, "normal-2d", {1, 2}, n, count);
  Batch<double> batch{.problem = {find_model("normal-2d"), Features::soft_steps, {3}},
                      .count = count,
                      .n = n,
                      .m = 10 * n,
                      .x = x};
  const Fits floored = fit(portable_cpu, batch);
  batch.options.floors_errors = false;
  const Fits plain = fit(portable_cpu, batch);
  CHECK(floored.estimates == plain.estimates);
  CHECK(floored.standard_errors != plain.standard_errors);
  for (std::size_t i = 0; i < count; ++i) {
    const double* const errors = &floored.standard_errors[2 * i];
    const double* const before = &plain.standard_errors[2 * i];
    const double least = plain.estimates[2 * i + 1] * std::sqrt(1.1 / (2 * n));
    CHECK_RELATIVE(errors[0], std::max(before[0], least), 0.1);
    CHECK(errors[1] >= before[1]);
    CHECK_RELATIVE(floored.covariances[4 * i], errors[0] * errors[0], 1e-12);
    CHECK_NEAR(floored.covariances[4 * i + 1] / (errors[0] * errors[1]),
               plain.covariances[4 * i + 1] / (before[0] * before[1]), 1e-12);
  }
}

}  // namespace
}  // namespace advest::testing
