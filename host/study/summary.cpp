#include "host/study/summary.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace advest {
namespace {

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

// Integers in the same order as the doubles.
std::uint64_t to_key(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
}

double from_key(std::uint64_t key) {
  return std::bit_cast<double>((key & sign_bit) != 0 ? key & ~sign_bit : ~key);
}

// The values at these ranks, from 0, by radix selection: each pass fixes 11 more bits of each.
template <std::size_t count>
std::array<double, count> order_statistics(const ValueSource& values,
                                           std::array<std::uint64_t, count> ranks) {
  constexpr int digit_bits = 11;
  constexpr std::size_t digit_count = 1 << digit_bits;
  std::array<std::uint64_t, count> prefixes{};
  for (int shift = 5 * digit_bits; shift >= 0; shift -= digit_bits) {
    std::array<std::array<std::uint32_t, digit_count>, count> histograms{};
    values([&](double value) {
      const std::uint64_t leading = to_key(value) >> shift;
      for (std::size_t i = 0; i < count; ++i) {
        if (leading / digit_count == prefixes[i]) ++histograms[i][leading % digit_count];
      }
    });
    for (std::size_t i = 0; i < count; ++i) {
      std::size_t digit = 0;
      while (ranks[i] >= histograms[i][digit]) ranks[i] -= histograms[i][digit++];
      prefixes[i] = prefixes[i] * digit_count + digit;
    }
  }
  std::array<double, count> result{};
  std::ranges::transform(prefixes, result.begin(), from_key);
  return result;
}

// Quartiles interpolate between neighbours, as by default in R and NumPy.
double interquartile_range(const ValueSource& values, std::uint64_t count) {
  const std::uint64_t last = count - 1;
  const std::uint64_t low = last / 4;
  const auto ends = order_statistics<4>(values, {low, low + 1, last - low, last - low - 1});
  const double fraction = static_cast<double>(last % 4) / 4;
  return std::lerp(ends[2], ends[3], fraction) - std::lerp(ends[0], ends[1], fraction);
}

// Welford's running mean and sum of squares, in units that keep the squares in range.
class Averager {
 public:
  void add(double value) {
    if (unit_ == 0) unit_ = std::abs(value);
    const double scaled = unit_ == 0 ? 0 : value / unit_;
    const double deviation = scaled - mean_;
    mean_ += deviation / ++count_;
    squares_ += deviation * (scaled - mean_);
  }

  [[nodiscard]] Measured average() const {
    if (count_ == 0) return {};
    return {unit_ * mean_, unit_ * std::sqrt(squares_ / (count_ - 1) / count_)};
  }

 private:
  double unit_ = 0;
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

Measured share_among(double count, double total) {
  const double share = count / total;
  return {share, std::sqrt(share * (1 - share) / total)};
}

// How far inside the fit's 95% interval the target lies. It is negative outside, and NaN if either
// is unknown.
double room_in_interval(const Row& row, std::size_t j, double target) {
  constexpr double normal_quantile = 1.959963984540054;
  if (row.upper_ends.empty() || std::isnan(row.upper_ends[j]))
    return normal_quantile * row.standard_errors[j] - std::abs(row.estimates[j] - target);
  return std::min(target - row.lower_ends[j], row.upper_ends[j] - target);
}

Statistics summarise_estimate(const Journal& journal, Part part, std::size_t j, double target) {
  Statistics result = summarise([&](const auto& use) {
    journal.for_each_row(part, [&](const Row& row) {
      if (row.report.status == Status::converged) use(row.estimates[j]);
    });
  });
  Averager squared_error;
  Averager standard_error;
  double count = 0;
  double covered = 0;
  journal.for_each_row(part, [&](const Row& row) {
    if (row.report.status != Status::converged) return;
    const double error = row.estimates[j] - target;
    squared_error.add(error * error);
    standard_error.add(row.standard_errors[j]);
    ++count;
    const double room = room_in_interval(row, j, target);
    covered += std::isnan(room) ? not_a_number : static_cast<double>(room >= 0);
  });
  result.mse = squared_error.average();
  result.coverage = share_among(covered, count);
  result.standard_error = standard_error.average();
  result.target = target;
  return result;
}

}  // namespace

Statistics summarise(const ValueSource& values) {
  std::uint64_t count = 0;
  double first = 0;  // Sums about it keep their digits when the mean dwarfs the spread.
  double sum = 0;
  double reach = 0;
  values([&](double value) {
    if (count++ == 0) first = value;
    sum += value - first;
    reach = std::max(reach, std::abs(value - first));
  });
  if (count == 0) return {};
  const auto size = static_cast<double>(count);
  const double mean = first + sum / size;
  if (count == 1) return {.mean = {mean}};

  const double unit = reach > 0 ? reach : 1;  // Keeps fourth powers in range.
  double second = 0;
  double fourth = 0;
  values([&](double value) {
    const double deviation = (value - mean) / unit;
    second += deviation * deviation;
    fourth += deviation * deviation * deviation * deviation;
  });
  const double variance = second / (size - 1);
  const double its_variance =
      (fourth / size - variance * variance * (size - 3) / (size - 1)) / size;
  return {.mean = {mean, unit * std::sqrt(variance / size)},
          .variance = {unit * unit * variance, unit * unit * std::sqrt(its_variance)},
          .robust_variance = std::pow(interquartile_range(values, count) / 1.349, 2)};
}

CellSummary summarise(const Journal& journal, Part part, const Limit& limit, std::uint32_t n) {
  CellSummary summary;
  double tested = 0;
  double rejected = 0;
  journal.for_each_row(part, [&](const Row& row) {
    ++summary.status_counts.at(static_cast<std::size_t>(row.report.status));
    if (row.report.status != Status::converged || std::isnan(row.p_value)) return;
    ++tested;
    if (row.p_value < 0.05) ++rejected;
  });
  summary.rejection_rate = share_among(rejected, tested);
  for (std::size_t j = 0; j < limit.target.size(); ++j) {
    summary.estimates.push_back(summarise_estimate(journal, part, j, limit.target[j]));
    summary.estimates.back().asymptotic_variance = limit.n_variance[j] / n;
  }
  return summary;
}

}  // namespace advest
