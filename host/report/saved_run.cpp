#include "host/report/saved_run.hpp"

#include <algorithm>
#include <cmath>

#include "host/base/bad_input.hpp"
#include "host/study/folder_files.hpp"

namespace advest {
namespace {

// Moves to the next row, which must be the cell's, with `value` under `heading`.
void expect_row(ResultsFile& csv, const StudyGrid& grid, const GridCell& cell,
                std::string_view heading, std::string_view value) {
  const auto expected = [&] {
    return fmt::format("{}, {} {}", grid.describe(cell), heading, value);
  };
  if (!csv.next_row()) csv.refuse("the file ends before the row for " + expected());
  const auto check = [&](std::string_view name, std::string_view wanted) {
    if (same_field(csv.text(name), wanted)) return;
    csv.refuse(fmt::format(
        "{} is {:?}, but study.toml puts the row for {} here; rows were sorted, removed or edited",
        name, csv.text(name).substr(0, 40), expected()));
  };
  for (std::size_t i = 0; i < cell.keys.size(); ++i) check(grid.key_columns[i], cell.keys[i]);
  check(heading, value);
}

void expect_end(ResultsFile& csv) {
  if (csv.next_row()) csv.refuse("there are more rows than study.toml calls for");
}

std::vector<SavedCell> read_summary(const std::filesystem::path& path, const StudyGrid& grid) {
  ResultsFile csv(path);
  const auto with_error = [&](const std::string& heading) {
    const Measured result{csv.number(heading), csv.number(heading + "_se")};
    if (std::isinf(result.value) || result.error < 0) csv.refuse(heading + " is out of range");
    return result;
  };
  std::vector<SavedCell> cells;
  for (const GridCell& cell : grid.cells) {
    SavedCell& saved = cells.emplace_back();
    for (const std::string& name : cell.estimate_names) {
      expect_row(csv, grid, cell, "parameter", name);
      saved.estimates.push_back({.mean = with_error("mean"),
                                 .variance = with_error("variance"),
                                 .robust_variance = csv.number("robust_variance"),
                                 .mse = with_error("mse"),
                                 .coverage = with_error("coverage"),
                                 .standard_error = with_error("mean_standard_error"),
                                 .target = csv.number("target"),
                                 .asymptotic_variance = csv.number("asymptotic_variance")});
      if (grid.has_adapted) saved.rejection_rate = with_error("rejection_rate");
    }
  }
  expect_end(csv);
  return cells;
}

// Sums powers of d, a converged fit's estimates less the means in summary.csv. They check that file
// against replications.csv, and give errors for the totals over a cell's estimates. The unit of d
// is the total spread, which keeps its fourth powers in range.
class Deviations {
 public:
  explicit Deviations(std::span<const Statistics> summary)
      : summary_(summary), p_(summary.size()), latest_(p_), sums_(p_), products_(p_ * p_) {
    double variance = 0;
    for (const Statistics& each : summary) variance += each.variance.value;
    if (variance > 0) unit_ = std::sqrt(variance);
  }

  void add(std::span<const double> estimates) {
    double length_squared = 0;
    for (std::size_t j = 0; j < p_; ++j) {
      latest_[j] = (estimates[j] - summary_[j].mean.value) / unit_;
      sums_[j] += latest_[j];
      length_squared += latest_[j] * latest_[j];
    }
    for (std::size_t i = 0; i < p_ * p_; ++i) products_[i] += latest_[i / p_] * latest_[i % p_];
    fourth_powers_ += length_squared * length_squared;
    ++count_;
  }

  // They need agree only to a twentieth of a Monte Carlo error, so harmless rounding passes.
  [[nodiscard]] bool match_summary(std::size_t j) const {
    const auto near = [](double gap, const Measured& stated) {
      return std::abs(gap) <= std::fmax(0.05 * stated.error, 1e-9 * std::abs(stated.value));
    };
    const Statistics& stated = summary_[j];
    if (count_ == 0) return std::isnan(stated.mean.value);
    return near(unit_ * sums_[j] / count_, stated.mean) &&
           (count_ == 1 ||
            near(unit_ * unit_ * covariance(j, j) - stated.variance.value, stated.variance));
  }

  [[nodiscard]] Measured total_variance() const {
    if (count_ < 2) return {};
    double trace = 0;
    for (std::size_t j = 0; j < p_; ++j) trace += covariance(j, j);
    const double its_variance =
        (fourth_powers_ / count_ - trace * trace + 2 * trace_of_square() / (count_ - 1)) / count_;
    return {unit_ * unit_ * trace, unit_ * unit_ * std::sqrt(its_variance)};
  }

  // The bias b is nearly normal, with the mean's covariance C. So |b|^2 has variance
  // 4 b'Cb + 2 tr(C^2).
  [[nodiscard]] Measured total_squared_bias() const {
    const auto bias = [&](std::size_t j) {
      return (summary_[j].mean.value - summary_[j].target) / unit_;
    };
    double total = 0;
    double along_bias = 0;
    for (std::size_t i = 0; i < p_; ++i) {
      total += bias(i) * bias(i);
      for (std::size_t j = 0; j < p_; ++j) along_bias += bias(i) * covariance(i, j) * bias(j);
    }
    const double its_variance = (4 * along_bias + 2 * trace_of_square() / count_) / count_;
    return {unit_ * unit_ * total, unit_ * unit_ * std::sqrt(its_variance)};
  }

 private:
  [[nodiscard]] double covariance(std::size_t i, std::size_t j) const {
    return (products_[i * p_ + j] - sums_[i] * sums_[j] / count_) / (count_ - 1);
  }

  [[nodiscard]] double trace_of_square() const {
    double sum = 0;
    for (std::size_t i = 0; i < p_ * p_; ++i) sum += std::pow(covariance(i / p_, i % p_), 2);
    return sum;
  }

  std::span<const Statistics> summary_;
  std::size_t p_;
  double unit_ = 1;
  double count_ = 0;
  std::vector<double> latest_;
  std::vector<double> sums_;
  std::vector<double> products_;
  double fourth_powers_ = 0;
};

void read_fits(SavedRun& run) {
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    SavedCell& cell = run.cells[index];
    FitReader fits(run, index);
    Deviations deviations(cell.estimates);
    while (fits.next()) {
      ++cell.status_counts.at(static_cast<std::size_t>(fits.status()));
      if (fits.converged()) deviations.add(fits.estimates());
    }
    for (std::size_t j = 0; j < cell.estimates.size(); ++j) {
      if (deviations.match_summary(j)) continue;
      throw BadInput(
          "{}: summary.csv and replications.csv disagree on the estimates of {} for {}; one of "
          "them was edited, rounded by a spreadsheet, or taken from another run",
          run.folder.string(), run.grid.cells[index].estimate_names[j],
          run.grid.describe(run.grid.cells[index]));
    }
    cell.total_variance = deviations.total_variance();
    cell.total_squared_bias = deviations.total_squared_bias();
    cell.end = fits.csv().position();
    if (index + 1 == run.cells.size()) expect_end(fits.csv());
  }
}

}  // namespace

SavedRun read_run(const std::filesystem::path& folder) {
  const RunPlan plan = read_run_json(folder / run_file);
  if (plan.shard.count > 1)
    throw BadInput("{} is one shard of a study; join them all with advest merge first",
                   folder.string());
  SavedRun run{
      folder,
      std::filesystem::canonical(folder).filename(),
      read_recorded_grid({folder / study_file_among(plan.files)}, plan.models, plan.defaults),
      {},
      plan};
  try {
    run.cells = read_summary(folder / summary_file, run.grid);
    read_fits(run);
  } catch (const BadInput& error) {
    if (!is_taken(plan_file(folder))) throw;
    throw BadInput(
        "{}\nThe run's command rebuilds a file that is cut short or moved away, from the journal",
        error.what());
  }
  return run;
}

FitReader::FitReader(const SavedRun& run, std::size_t cell)
    : grid_(run.grid), cell_(run.grid.cells[cell]), csv_(run.folder / replications_file) {
  if (cell > 0) csv_.seek(run.cells[cell - 1].end);
}

bool FitReader::next() {
  if (replication_ == grid_.replications) return false;
  expect_row(csv_, grid_, cell_, "replication", std::to_string(replication_++));
  constexpr auto statuses = names(Status{});
  const std::string_view status = csv_.text("status");
  const auto* const found = std::ranges::find(statuses, status);
  if (found == statuses.end()) csv_.refuse(fmt::format("{:?} is no status", status.substr(0, 40)));
  status_ = static_cast<Status>(found - statuses.begin());
  estimates_.clear();
  if (!converged()) return true;
  for (const std::string& name : cell_.estimate_names) {
    estimates_.push_back(csv_.number(name));
    if (!std::isfinite(estimates_.back())) csv_.refuse("a converged fit has no value for " + name);
  }
  return true;
}

}  // namespace advest
