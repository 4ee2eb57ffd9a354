// `adapted` against closed forms. The Monte Carlo checks are in tests/monte_carlo.
#include <algorithm>
#include <cmath>

#include "engine/adapted/nodes.hpp"
#include "tests/support/normal_models.hpp"

namespace advest::testing {
namespace {

TEST_CASE("adapted is least squares, from no start, at any scale and offset") {
  for (const auto& [unit, origin] :
       {std::pair{1.0, 0.0}, {1e-9, 0.0}, {1e7, -1e10}, {1.0, 1e9}, {1e-4, 5.0}}) {
    CAPTURE(unit);
    CAPTURE(origin);
    const Values x = gaussian.sample({origin + unit, 2 * unit}, 300);
    check_matches(AdaptedFit(gaussian.info(), x), of_gaussian(x));
    for (const auto& [spread, centre] : {std::pair{1.0, 1e6}, {1e5, 0.0}, {1e-6, 1e-5}}) {
      CAPTURE(centre);
      const double slope = 3 * unit / spread;
      const Values rows =
          line.sample({origin - slope * centre, slope, unit}, 300, normals(300, 2, centre, spread));
      check_matches(AdaptedFit(line.info(), rows), of_line(rows));
    }
  }
}

TEST_CASE("the seed, the instruction set and the kind of derivative hardly move a smooth fit") {
  const Values x = line.sample({1, 2, 0.5}, 200, normals(200, 3));
  const AdaptedFit first(line.info(), x);
  CHECK(first.findings.exact);
  const AdaptedFit by_secants(line.info(), x,
                              {.options = {.derivatives = Differentiation::secant}});
  CHECK_FALSE(by_secants.findings.exact);
  for (const AdaptedFit& other : {by_secants, AdaptedFit(line.info(), x, {.seed = 2}),
                                  AdaptedFit(line.info(), x, {}, cpu::InstructionSet::baseline)}) {
    for (std::size_t j = 0; j < 3; ++j) {
      CHECK_NEAR(other.estimates[j], first.estimates[j], 0.2 * first.errors[j]);
      CHECK_RELATIVE(other.errors[j], first.errors[j], 0.05);
    }
  }
}

TEST_CASE("a share is fitted by secants, and has the binomial's error") {
  const PlainModel share({between("p", 0, 1)}, [](Theta t, Theta z, Theta, std::size_t) {
    return 0.5 * std::erfc(z[0] / std::sqrt(2.0)) < t[0] ? 1.0 : 0.0;
  });
  const Values x = share.sample({0.2}, 400);
  const AdaptedFit fit(share.info(), x);
  const double p = mean_of(x);
  check_matches(fit, {{p}, {std::sqrt(p * (1 - p) / 400)}});
  CHECK_FALSE(fit.findings.exact);
  CHECK(std::isnan(fit.misfit.statistic));
}

TEST_CASE("a wild outlier is counted, and changes nothing") {
  Values x = gaussian.sample({5, 2}, 300);
  const Mle clean = of_gaussian(x);
  for (const double outlier : {-9999.0, 1e12}) {
    x.resize(301);
    x.back() = outlier;
    const AdaptedFit fit(gaussian.info(), x);
    check_matches(fit, clean);
    CHECK(fit.findings.outlier_count == 1);
  }
}

TEST_CASE("rounded data are fitted by rounded simulations") {
  Values x = gaussian.sample({10, 1.5}, 20'000);
  const Mle before = of_gaussian(x);
  for (double& value : x) value = std::round(value);
  x[0] = 10.37;  // As an imputed value would be.
  const AdaptedFit fit(gaussian.info(), x);
  CHECK(fit.findings.rounded == 1);
  CHECK(of_gaussian(x).estimates[1] > before.estimates[1] + 3 * before.errors[1]);
  check_matches(fit, before);
}

TEST_CASE("ten rows are enough for two parameters") {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const Values x = gaussian.sample({5, 2}, 10, {}, seed);
    const AdaptedFit fit(gaussian.info(), x);
    const Mle mle = of_gaussian(x);
    REQUIRE(fit.status() == "converged");
    for (const std::size_t j : {0, 1})
      CHECK_NEAR(fit.estimates[j], mle.estimates[j], mle.errors[j]);
  }
}

TEST_CASE("few rows on few levels still identify a spread") {
  const Values x{1, 2, 2, 2, 3, 3, 3, 4, 4, 5};
  const AdaptedFit fit(gaussian.info(), x);
  REQUIRE(fit.status() == "converged");
  const Mle mle = of_gaussian(x);
  for (const std::size_t j : {0, 1})
    CHECK_NEAR(fit.estimates[j], mle.estimates[j], 0.6 * mle.errors[j]);
}

TEST_CASE("noisy draws widen an interval no more than its error") {
  const AdaptedFit fit(gaussian.info(), gaussian.sample({0, 2}, 500),
                       {.options = {.draws = Draws::independent}, .m = 500});
  CHECK_RELATIVE(fit.errors[0], 2 * std::sqrt(2.0 / 500), 0.15);
  CHECK_RELATIVE(fit.intervals[3] - fit.intervals[2], 2 * 1.965 * fit.errors[1], 0.03);
}

TEST_CASE("a covariate may say which outcomes are observed") {
  const PlainModel model(
      {real("mean"), positive("sd")},
      [](Theta t, Theta z, Theta x, std::size_t) {
        return x[0] > 0 ? t[0] + t[1] * z[0] : not_a_number;
      },
      1, 1);
  const Values x = model.sample({5, 2}, 400, normals(400, 6));
  Values seen(x.begin(), x.begin() + 400);
  std::erase_if(seen, [](double y) { return std::isnan(y); });
  check_matches(AdaptedFit(model.info(), x), of_gaussian(seen));
}

TEST_CASE("a wide panel sees its regressor, though their products would pass the limit") {
  constexpr std::size_t periods = 24;
  const PlainModel panel(
      {real("a"), real("b"), positive("s")},
      [](Theta t, Theta z, Theta x, std::size_t c) { return t[0] + t[1] * x[c] + t[2] * z[c]; },
      periods, periods, periods);
  const Values x = panel.sample({1, 2, 0.5}, 200, normals(periods * 200, 7));
  const AdaptedFit fit(panel.info(), x, {.m = 3200});
  REQUIRE(fit.status() == "converged");
  const Mle mle = of_line(x);
  // An estimate that is 25% less precise differs from the MLE by 0.75 of its errors, on average.
  CHECK_NEAR(fit.estimates[1], mle.estimates[1], 3 * 0.75 * mle.errors[1]);
  CHECK_RELATIVE(fit.errors[1], mle.errors[1], 0.25);
}

TEST_CASE("sixty-four outcomes fit within the limit on features") {
  const PlainModel many(
      {real("mean"), positive("sd")},
      [](Theta t, Theta z, Theta, std::size_t c) { return t[0] + t[1] * z[c]; }, 64, 0, 64);
  const Values x = many.sample({3, 2}, 200);
  const AdaptedFit fit(many.info(), x, {.m = 10'000});
  CHECK(fit.findings.feature_count <= 512);
  REQUIRE(fit.status() == "converged");
  const Mle mle = of_gaussian(x);
  for (const std::size_t j : {0, 1}) {
    CHECK_NEAR(fit.estimates[j], mle.estimates[j], 1.5 * mle.errors[j]);
    CHECK_RELATIVE(fit.errors[j], mle.errors[j], 0.25);
  }
}

TEST_CASE("a large sample is searched on some rows, and still sees a rare dummy") {
  Values dummy(30'000);
  for (const std::size_t row : {17, 9001, 9002, 20'003, 25'000}) dummy[row] = 1;
  const Values x = line.sample({1, 4, 2}, 30'000, dummy);
  check_matches(AdaptedFit(line.info(), x), of_line(x), 2);
}

TEST_CASE("a dummy is fitted though its period is that of the rows' nodes") {
  constexpr std::size_t n = 40'000;
  for (const std::size_t period :
       {2U, 16U, adapted::Nodes::distinct_groups * adapted::group_rows}) {
    CAPTURE(period);
    Values dummy(n);
    for (std::size_t row = 0; row < n; row += period) dummy[row] = 1;
    const Values x = line.sample({1, 4, 2}, n, dummy);
    check_matches(AdaptedFit(line.info(), x), of_line(x), 2);
  }
}

TEST_CASE("a slope's unit is found though only a run of the rows shows it") {
  Values dose(400);
  std::fill_n(&dose[20], 40, 1e-9);
  const Values x = line.sample({1, 1e9, 2}, 400, dose);
  check_matches(AdaptedFit(line.info(), x), of_line(x));
}

TEST_CASE("with clusters, a mean's error is that of the clusters' means") {
  const Values means = normals(60, 4);
  Values x = normals(600, 5);
  std::vector<std::uint32_t> clusters(600);
  Values cluster_means(60);
  for (std::uint32_t i = 0; i < 600; ++i)
    cluster_means[clusters[i] = i / 10] += (x[i] += means[i / 10]) / 10;
  const AdaptedFit fit(gaussian.info(), x, {.clusters = clusters});
  CHECK_RELATIVE(fit.errors[0], of_gaussian(cluster_means).errors[0], 0.1);
  CHECK(fit.errors[0] > 2 * AdaptedFit(gaussian.info(), x).errors[0]);
}

TEST_CASE("a large regression's robust error is the jackknife's, by rows or by clusters") {
  // The slope is the difference of two means. With 6 rows in one, their leverage counts for much.
  constexpr std::uint32_t n = 6000;
  for (const auto& [treated, cluster_size] : {std::pair{6U, 1U}, {3000U, 1U}, {3000U, 5U}}) {
    CAPTURE(treated);
    CAPTURE(cluster_size);
    Values x = normals(2 * std::size_t{n}, 7);
    std::vector<std::uint32_t> clusters(n);
    for (std::uint32_t row = 0; row < n; ++row) {
      clusters[row] = row / cluster_size;
      x[row] = x[row - row % cluster_size];
      x[n + row] = row < treated ? 1 : 0;
    }
    // A spread of 1.3 among the few makes the sandwich the larger variance.
    const auto few = std::span(x).first(treated);
    const double scale = (treated < 100 ? 1.3 : 1) / std::sqrt(covariance_of(few, few));
    for (double& y : few) y *= scale;
    const auto jackknife = [&](std::span<const double> y) {
      const double count = static_cast<double>(y.size()) / cluster_size;
      return covariance_of(y, y) * count / ((count - 1) * (count - 1));
    };
    const double expected =
        std::sqrt(jackknife(few) + jackknife(std::span(x).subspan(treated, n - treated)));
    const AdaptedFit fit(line.info(), x,
                         {.clusters = std::span(clusters).first(cluster_size > 1 ? n : 0)});
    CHECK_RELATIVE(fit.errors[1], expected, 0.05);
  }
}

TEST_CASE("a simulator that fails beyond some value only shortens the steps") {
  const PlainModel root({real("mean"), real("variance")}, [](Theta t, Theta z, Theta, std::size_t) {
    return t[0] + std::sqrt(t[1]) * z[0];
  });
  const Values x = gaussian.sample({0.5, 0.05}, 100);
  const Mle mle = of_gaussian(x);
  const AdaptedFit fit(root.info(), x);
  REQUIRE(fit.status() == "converged");
  CHECK_NEAR(std::sqrt(fit.estimates[1]), mle.estimates[1], 0.6 * mle.errors[1]);
}

TEST_CASE("a rejected mixture keeps the labels of its start, and names the other root") {
  const PlainModel mixture(
      {real("first"), real("second"), positive("sd")},
      [](Theta t, Theta z, Theta, std::size_t) { return t[z[1] < 0 ? 0 : 1] + t[2] * z[0]; }, 2);
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    Values x = normals(400, seed);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = x[i] * std::abs(x[i]) + (i % 2 == 0 ? -8 : 8);
    const Values start{-8, 8, 1};
    const AdaptedFit fit(mixture.info(), x, {.start = start});
    REQUIRE(fit.findings.other_root_count > 0);
    CHECK_NEAR(fit.estimates[0], -8, 0.5);
    CHECK_NEAR(fit.other_roots[0], 8, 0.5);
  }
}

TEST_CASE("a row's very many draws give the errors that fewer do") {
  const Values x = line.sample({1, 2, 0.5}, 16, normals(16, 3));
  const AdaptedFit fewer(line.info(), x, {.m = 16 * 1024});
  const AdaptedFit many(line.info(), x, {.m = 16 * 50'000});
  for (std::size_t j = 0; j < 3; ++j) CHECK_RELATIVE(many.errors[j], fewer.errors[j], 0.01);
}

TEST_CASE("a given m bounds the draws") {
  const Values x = line.sample({1, 2, 0.5}, 200, normals(200, 3));
  const AdaptedFit fit(line.info(), x, {.m = 2000});
  CHECK(fit.findings.m == 2000);
  check_matches(fit, of_line(x));
}

TEST_CASE("a batch has the same bits on any number of threads, and in any order") {
  constexpr std::uint32_t count = 5;
  Values x(std::size_t{count} * 100);
  const Values truth{1, 2};
  REQUIRE_FALSE(cpu::Backend().draw<double>(
      {.model = &gaussian.info(), .parameters = truth, .count = count, .n = 100, .x = x}));
  const Batch<double> batch{.problem = {&gaussian.info()},
                            .options = {.method = Method::adapted},
                            .count = count,
                            .n = 100,
                            .x = x};
  for (const std::size_t threads : {1, 3}) {
    cpu::Backend backend(threads);
    std::vector<std::byte> workspace(backend.workspace_size(batch).useful, std::byte{0xFF});
    std::vector<Report> reports(count);
    Values estimates(std::size_t{2} * count);
    Values errors(estimates.size());
    REQUIRE_FALSE(backend.fit(batch, {reports, estimates, errors}, workspace));
    for (std::ptrdiff_t i = 0; i < count; ++i) {
      const AdaptedFit alone(gaussian.info(), {x.begin() + 100 * i, x.begin() + 100 * (i + 1)},
                             {.first_replication = static_cast<std::uint32_t>(i)});
      CHECK(same_bits(alone.estimates, {estimates.begin() + 2 * i, estimates.begin() + 2 * i + 2}));
      CHECK(same_bits(alone.errors, {errors.begin() + 2 * i, errors.begin() + 2 * i + 2}));
    }
  }
}

}  // namespace
}  // namespace advest::testing
