#include "engine/math/stratified.hpp"

#include <set>

#include "tests/support/checks.hpp"

namespace advest::testing {
namespace {

std::uint32_t word(std::uint64_t seed, std::uint32_t latent, std::uint32_t index) {
  return stratified_word(directions_of(latent), Scrambling::of({seed, 0, Role::fake}, latent, 0),
                         index);
}

TEST_CASE("any aligned run of stratified points has one in each interval of each latent") {
  for (std::uint32_t latent = 0; latent < 20; ++latent) {
    for (const std::uint32_t bits : {4, 9}) {
      std::set<std::uint32_t> intervals;
      for (std::uint32_t i = 3U << bits; i < 4U << bits; ++i)
        intervals.insert(word(latent, latent, i) >> (32 - bits));
      CHECK(intervals.size() == 1U << bits);
    }
  }
}

TEST_CASE("stratified points fill each pair of latents more evenly than independent ones") {
  // Pearson's statistic on 64 cells, which is 63 on average for independent points.
  for (std::uint32_t second = 1; second < 12; ++second) {
    for (std::uint32_t first = 0; first < second; ++first) {
      std::array<double, 64> counts{};
      for (std::uint32_t i = 0; i < 1024; ++i)
        ++counts[8 * (word(7, first, i) >> 29) + (word(7, second, i) >> 29)];
      double statistic = 0;
      for (const double count : counts) statistic += (count - 16) * (count - 16) / 16;
      CHECK(statistic <= (second < sobol_dimensions ? 0 : 110));
    }
  }
}

TEST_CASE("each stratified point is uniform over the seeds") {
  double sum = 0;
  for (std::uint64_t seed = 0; seed < 4000; ++seed) sum += word(seed, 1, 0) * 0x1p-32;
  CHECK_NEAR(sum / 4000, 0.5, 4 * std::sqrt(1.0 / 12 / 4000));
}

TEST_CASE("a latent's quantile inverts its distribution function") {
  for (const double probability : {1e-9, 0.02, 0.3, 0.5, 0.9}) {
    const auto at = [&](Latent latent) {
      return latent_quantile(latent, Scalar<double>(probability)).raw;
    };
    const double laplace = at(Latent::laplace);
    const double normal = normal_quantile(Scalar<double>(probability)).raw;
    CHECK_NEAR(at(Latent::normal), normal, 1.2e-9 * std::abs(normal) + 1e-12);
    CHECK_RELATIVE(1 / (1 + std::exp(-at(Latent::logistic))), probability, 1e-12);
    CHECK_RELATIVE(laplace < 0 ? std::exp(laplace) / 2 : 1 - std::exp(-laplace) / 2, probability,
                   1e-12);
    CHECK(at(Latent::uniform) == probability);
    CHECK_RELATIVE(-std::expm1(-at(Latent::exponential)), probability, 1e-12);
    CHECK_RELATIVE(std::exp(-std::exp(-at(Latent::gumbel))), probability, 1e-12);
  }
}

}  // namespace
}  // namespace advest::testing
