#include "host/check/verdict.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <numbers>
#include <utility>

#include "host/check/residuals.hpp"

namespace advest::check {
namespace {

// Causes come before their symptoms. A missing term also distorts an outcome's spread and shape,
// for example, but a wrong shape does not look like a missing term.
enum class Family : std::uint8_t { mean, spread, order, correlation, share, shape };

// The parts of the test's level that go to the chi-squared test and to each family, in proportion.
constexpr double chi_squared_weight = 0.8;
constexpr std::array family_weights{0.45, 0.15, 0.15, 0.1, 0.1, 0.15};

Family family_of(Aspect aspect) {
  if (aspect <= Aspect::interaction) return Family::mean;
  if (aspect <= Aspect::spread_square) return Family::spread;
  if (aspect <= Aspect::lead) return Family::order;
  if (aspect <= Aspect::joint_extremes) return Family::correlation;
  return aspect == Aspect::share ? Family::share : Family::shape;
}

// Within a family, the likelier faults get more of the level.
double weight_of(const Contrast& contrast) {
  if (contrast.aspect == Aspect::lag) return 1 / static_cast<double>(contrast.first);
  constexpr std::array rarer{Aspect::slope,      Aspect::cube,        Aspect::spread_square,
                             Aspect::spread_lag, Aspect::location,    Aspect::common_value,
                             Aspect::range,      Aspect::curved_pair, Aspect::joint_extremes};
  return std::ranges::count(rarer, contrast.aspect) > 0 ? 0.3 : 1;
}

// Whether the test counts it. The level is not spent on what most fits match, and what the
// chi-squared test sees well otherwise. A series' other contrasts are too far from normal.
bool is_tested(Aspect aspect, bool series, bool efficient) {
  if (aspect == Aspect::slope || aspect == Aspect::location || aspect == Aspect::spread)
    return false;
  if (series) return family_of(aspect) == Family::mean;
  if (family_of(aspect) == Family::correlation) return efficient && aspect == Aspect::correlation;
  if (aspect == Aspect::share || aspect == Aspect::common_value) return false;
  return efficient || (aspect != Aspect::spread_slope && family_of(aspect) <= Family::order);
}

// Sidak's adjustment, for a test that gets this share of the level.
double adjusted(double p_value, double share) { return -std::expm1(std::log1p(-p_value) / share); }

struct Weighed : Contrast {
  Family family;
  double p_value;
  double share;  // Of its family's level.

  [[nodiscard]] double size() const { return std::abs(z); }
  [[nodiscard]] std::pair<std::size_t, std::size_t> outcomes() const {
    return std::minmax(subject.outcome, family == Family::correlation ? first : subject.outcome);
  }
  [[nodiscard]] double family_p_value() const { return adjusted(p_value, share); }
};

std::vector<Weighed> weighed(const std::vector<Contrast>& contrasts) {
  std::array<double, family_weights.size()> totals{};
  const auto total = [&](const Contrast& of) -> double& {
    return totals[static_cast<std::size_t>(family_of(of.aspect))];
  };
  for (const Contrast& each : contrasts) total(each) += weight_of(each);
  std::vector<Weighed> all;
  all.reserve(contrasts.size());
  for (const Contrast& each : contrasts) {
    all.push_back({each, family_of(each.aspect), std::erfc(std::abs(each.z) / std::numbers::sqrt2),
                   weight_of(each) / total(each)});
  }
  return all;
}

// Of contrasts in falling order, one for each family and outcome or pair. A fault in a curve of low
// degree also shows in the higher ones and in the ranges, so that curve is taken if it is nearly as
// large.
std::vector<Weighed> representatives(const std::vector<Weighed>& sorted) {
  std::vector<Weighed> largest;
  std::vector<Weighed> chosen;
  for (const Weighed& each : sorted) {
    const auto same = std::ranges::find_if(largest, [&](const Weighed& other) {
      return other.family == each.family && other.outcomes() == each.outcomes();
    });
    if (same == largest.end()) {
      largest.push_back(each);
      chosen.push_back(each);
    } else if (each.family == Family::shape && same->aspect != Aspect::common_value &&
               each.size() > 0.7 * same->size()) {
      Weighed& present = chosen[same - largest.begin()];
      if (each.aspect < present.aspect) present = each;
    }
  }
  return chosen;
}

// Whether naming `cause` leaves no need to name `other`.
bool explains(const Weighed& cause, const Weighed& other) {
  // A wrong correlation leaves each outcome's own distribution as it is.
  if (cause.family == other.family || cause.family == Family::correlation) return false;
  if (cause.subject.outcome != other.subject.outcome &&
      (other.family != Family::correlation || cause.subject.outcome != other.first))
    return false;
  // So does autocorrelation, but it inflates the contrasts of any covariate that trends.
  if (cause.aspect == Aspect::lag)
    return other.family < cause.family && cause.size() >= 1.5 * other.size();
  return cause.family < other.family && 1.5 * cause.size() > other.size();
}

// At most three, of those that are significant in their family and at least half the largest.
std::vector<Weighed> clear_differences(std::vector<Weighed> all) {
  std::erase_if(all, [](const Weighed& each) { return each.family_p_value() >= rejection_level; });
  if (all.empty()) return all;
  std::ranges::sort(all, {}, [](const Weighed& each) { return -each.size(); });
  const double largest = all.front().size();
  std::erase_if(all, [&](const Weighed& each) { return 2 * each.size() < largest; });
  all = representatives(all);
  std::vector<Weighed> named;
  for (const Weighed& each : all) {
    // The rows have one order, however many outcomes show it.
    const bool repeats = each.family == Family::order &&
                         std::ranges::count(named, Family::order, &Weighed::family) > 0;
    if (named.size() < 3 && !repeats &&
        std::ranges::none_of(all, [&](const Weighed& cause) { return explains(cause, each); }))
      named.push_back(each);
  }
  if (named.empty()) named.push_back(all.front());
  return named;
}

// A few rows and copies serve to pass a model. To reject it, and say why, takes more of both.
std::optional<Copies> copies_to_judge(const FitResult& fit, bool suspect,
                                      const Conditions& conditions) {
  const ModelInfo& model = *fit.model;
  const std::size_t point_size =
      8 * (model.latents.size() + 2 * model.columns() + model.outcomes + 4);
  const std::size_t points_max =
      std::clamp<std::size_t>(conditions.memory / point_size, 4096, 1 << 20);
  const std::size_t count_min = model.series ? 31 : 15;
  const std::size_t rows =
      std::min({fit.n, std::max<std::size_t>(suspect ? fit.n : fit.n / 8, 4096),
                points_max / (count_min + 1)});
  std::size_t count = count_min;
  if (suspect || model.series) count = std::min(points_max / rows, Ranks::width_max) - 1;
  if (conditions.lambda)
    count = std::min(count, std::max(static_cast<std::size_t>(*conditions.lambda), count_min / 2));
  return simulate_copies(fit, rows, count);
}

Verdict test(const std::vector<Contrast>& contrasts, double chi_squared_p_value, bool series,
             const Conditions& conditions) {
  Verdict verdict{chi_squared_p_value};
  std::vector<std::pair<double, double>> tested;  // Each p-value, and its weight.
  double total = 0;
  for (const Weighed& each : weighed(contrasts)) {
    if (!is_tested(each.aspect, series, conditions.efficient)) continue;
    tested.emplace_back(each.p_value,
                        each.share * family_weights[static_cast<std::size_t>(each.family)]);
    total += tested.back().second;
  }
  for (const auto& [p_value, weight] : tested)
    verdict.residual_p_value =
        std::fmin(verdict.residual_p_value, adjusted(p_value, weight / total));
  verdict.contrast_count = tested.size();
  if (!tested.empty()) {
    const double share = total / (total + chi_squared_weight);
    verdict.p_value = std::min(adjusted(chi_squared_p_value, 1 - share),
                               adjusted(verdict.residual_p_value, share));
  }
  return verdict;
}

}  // namespace

Verdict judge(const FitResult& fit, double chi_squared_p_value, const Conditions& conditions) {
  Verdict verdict{chi_squared_p_value};
  bool suspect = chi_squared_p_value < rejection_level;
  const bool series = fit.model->series.has_value();
  if (series && fit.model->covariates == 0 && !suspect) return verdict;
  std::optional<Copies> copies;
  std::vector<Contrast> contrasts;
  // The noise of a few copies must not decide a rejection, so a low p-value is found again.
  for (std::size_t calls = 1;; ++calls, suspect = true) {
    copies = copies_to_judge(fit, suspect, conditions);
    if (!copies) return {.p_value = chi_squared_p_value, .simulator_calls = calls};
    contrasts = find_contrasts(*copies, conditions.ordered);
    verdict = test(contrasts, chi_squared_p_value, series, conditions);
    verdict.simulator_calls = calls;
    if (suspect || series || verdict.p_value >= 2 * rejection_level) break;
  }
  if (verdict.p_value >= rejection_level || contrasts.empty()) return verdict;

  std::ranges::copy(find_ranges(*copies), std::back_inserter(contrasts));
  const std::vector<Weighed> all = weighed(contrasts);
  std::vector<Weighed> named = clear_differences(all);
  verdict.stand_out = !named.empty();
  if (named.empty()) named.push_back(std::ranges::min(all, {}, &Weighed::family_p_value));
  for (const Weighed& each : named) {
    verdict.differences.push_back(describe(each, *copies));
    verdict.blames_order |= each.family == Family::order && !series;
  }
  return verdict;
}

}  // namespace advest::check
