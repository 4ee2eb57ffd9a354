#include "host/study/same_run.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "host/base/digest.hpp"
#include "host/model/cache.hpp"
#include "host/model/loader.hpp"
#include "host/study/format_1.hpp"

namespace advest {
namespace {

constexpr std::uint32_t refit_count = 8;
// In standard errors. Compression moves an estimate by a fifth of this, and rounding by far less.
constexpr double refit_tolerance = 0.05;

// The version alone would miss a change of the mathematics between releases.
std::string this_build() {
  return fmt::format("{} {:.12}", ADVEST_VERSION, embedded_headers_digest());
}

// The way from a run's folder to its study's files, so that the saved study can be run again.
// People publish that study, so the way is left out if it would name a folder outside the current
// one.
std::string directory_line(const std::filesystem::path& run, const std::filesystem::path& files) {
  std::error_code error;
  const auto resolved = [&](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path / "."), error);
  };
  const auto holds = [](const std::filesystem::path& outer, const std::filesystem::path& inner) {
    return *(inner.lexically_relative(outer) / ".").begin() != "..";
  };
  const std::filesystem::path from = resolved(run);
  const std::filesystem::path to = resolved(files);
  const std::filesystem::path here = resolved(".");
  const bool is_near = holds(to, from) || holds(from, to) ||
                       (here.has_relative_path() && holds(here, from) && holds(here, to));
  const std::string way = to.lexically_relative(from);
  // A literal string in TOML has no escapes.
  const auto is_plain = [](unsigned char letter) {
    return letter >= ' ' && letter < 127 && letter != '\'';
  };
  if (!is_near || way.empty() || way == "." || !std::ranges::all_of(way, is_plain)) return "";
  return fmt::format("directory = '{}'\n", way);
}

// Keys that are the same in every cell are left out, so that a release can add one.
std::string cells_digest(const StudyGrid& grid) {
  std::string text;
  for (const GridCell& cell : grid.cells) {
    for (const std::size_t i : grid.varying_keys)
      text += fmt::format("{}={}\n", grid.key_columns[i], cell.keys[i]);
  }
  return digest(text);
}

std::string identity_value(const RunPlan& plan, const std::string& key) {
  return plan.study.contains(key) ? plan.study.at(key) : "not set";
}

// Whether one run has AGE, and the other has adapted because it names no method.
bool default_method_changed(const RunPlan& older, const RunPlan& newer) {
  const std::string key = "estimator.method";
  return identity_value(older, key) == name(Method::age) && newer.defaults.contains(key) &&
         identity_value(newer, key) == name(Method::adapted);
}

bool is_unverified(const RunPlan& was, const RunPlan& now, const std::string& files) {
  const std::string key = fmt::format("{}{}", format_1::header_key, files);
  return identity_value(was, key) != identity_value(now, key);
}

// Some consecutive replications as the journal has them, and how many came out otherwise.
struct RefitSample {
  Part part;
  std::vector<Status> statuses{};
  std::vector<std::vector<double>> estimates{};
  std::vector<std::vector<double>> errors{};
  std::uint32_t difference_count = 0;

  // A network has no standard errors, so the spread of its estimates stands in.
  [[nodiscard]] double range(std::size_t j) const {
    double low = infinity;
    double high = -infinity;
    for (std::size_t i = 0; i < statuses.size(); ++i) {
      if (statuses[i] != Status::converged) continue;
      low = std::fmin(low, estimates[i][j]);
      high = std::fmax(high, estimates[i][j]);
    }
    return high - low;
  }

  // Rounding can turn one way of failing into another, so they all count as the same.
  [[nodiscard]] bool matches(const Row& row) const {
    const std::size_t i = row.replication - part.first;
    const bool converged = statuses[i] == Status::converged;
    if (converged != (row.report.status == Status::converged)) return false;
    for (std::size_t j = 0; converged && j < row.estimates.size(); ++j) {
      const double error = errors[i][j];
      const double room = refit_tolerance * (std::isnan(error) ? range(j) : error);
      if (!(std::abs(row.estimates[j] - estimates[i][j]) <= room) ||
          std::abs(row.standard_errors[j] - error) > room)
        return false;
    }
    return true;
  }
};

std::vector<RefitSample> refit_samples(const Journal& journal, std::size_t cell_count) {
  std::set<std::pair<std::size_t, std::uint32_t>> starts;
  for (const Part record : journal.first_records()) starts.emplace(record.cell, record.first);
  for (std::size_t cell = 0; cell < cell_count; ++cell) {
    const std::vector<Part> held = journal.held({cell, 0, replications_max});
    if (!held.empty()) starts.emplace(cell, held.front().first);
  }
  std::vector<RefitSample> samples;
  for (const auto& [cell, first] : starts) {
    // Samples must not overlap, or one fit would count twice.
    if (!samples.empty() && samples.back().part.cell == cell && samples.back().part.end() > first)
      continue;
    RefitSample& sample = samples.emplace_back();
    sample.part = journal.held({cell, first, refit_count}).front();
    journal.for_each_row(sample.part, [&](const Row& row) {
      sample.statuses.push_back(row.report.status);
      sample.estimates.emplace_back(row.estimates.begin(), row.estimates.end());
      sample.errors.emplace_back(row.standard_errors.begin(), row.standard_errors.end());
    });
  }
  return samples;
}

}  // namespace

RunPlan plan_for(const StudyGrid& grid, const Outlines& models, const std::filesystem::path& folder,
                 const std::optional<std::filesystem::path>& files) {
  return {.study = grid.identity,
          .defaults = grid.defaults,
          .cells = cells_digest(grid),
          .text = (files ? directory_line(folder, *files) : "") + grid.text,
          .models = models,
          .replications = grid.replications,
          .builds = {this_build()}};
}

RunPlan plan_for(const LoadedStudy& study, const std::filesystem::path& folder) {
  const StudyGrid& grid = study.grid;
  return plan_for(grid, study.outlines, folder,
                  grid.names_files ? std::optional(grid.folder) : std::nullopt);
}

std::string study_changes(const RunPlan& was, const RunPlan& now) {
  Identity either = was.study;
  either.insert(now.study.begin(), now.study.end());
  for (const auto& [files, unused] : was.models) {
    if (!is_unverified(was, now, files)) continue;
    either.erase("the content of " + files);
    either.erase(fmt::format("{}{}", format_1::header_key, files));
  }
  TextList changes;
  for (const auto& [key, unused] : either) {
    // An option that only one of their releases has is no change, while it keeps its default.
    const auto is_new_in = [&key = key](const RunPlan& one, const RunPlan& other) {
      return one.defaults.contains(key) && !other.study.contains(key);
    };
    if (identity_value(was, key) == identity_value(now, key) || is_new_in(now, was) ||
        is_new_in(was, now))
      continue;
    changes.push_back(
        key.starts_with("the content of")
            ? key + " has changed" +
                  (names_header(key) ? ", or that of a file that it includes has" : "")
            : fmt::format("{} was {:.80}, and is now {:.80}", key, identity_value(was, key),
                          identity_value(now, key)));
  }
  if (changes.empty() && !was.cells.empty() && !now.cells.empty() && was.cells != now.cells)
    return "its lists make other cells, or put them in another order";
  if (default_method_changed(was, now) || default_method_changed(now, was))
    changes.emplace_back(
        "the default method is now adapted, so add method = \"age\" to [estimator]");
  return fmt::to_string(fmt::join(changes, "; "));
}

bool has_unverified_header(const RunPlan& was, const RunPlan& now) {
  return std::ranges::any_of(
      was.models, [&](const auto& model) { return is_unverified(was, now, model.first); });
}

bool share_a_build(const RunPlan& a, const RunPlan& b) {
  return std::ranges::find_first_of(a.builds, b.builds) != a.builds.end();
}

std::string refit_changes(const LoadedStudy& study, const Execution& execution,
                          const Journal& journal) {
  std::vector<RefitSample> samples = refit_samples(journal, study.cells.size());
  Work work{.cells = study.cells, .seed = study.grid.seed};
  std::size_t fit_count = 0;
  for (const RefitSample& sample : samples) {
    work.add(sample.part);
    fit_count += sample.part.count;
  }
  std::size_t difference_count = 0;
  auto sample = samples.begin();
  execution.run(work, [&](const FinishedBatch& batch) {
    while (sample->part.cell != batch.cell || sample->part.end() <= batch.first_replication)
      ++sample;
    for_each_row(batch, [&](const Row& row) {
      if (sample->matches(row)) return;
      ++sample->difference_count;
      ++difference_count;
    });
  });
  // A rare sample has two roots, and rounding decides between them, so one fit may differ.
  const auto worst = std::ranges::max_element(samples, {}, &RefitSample::difference_count);
  if (difference_count == 0 || (worst->difference_count < 2 && 2 * difference_count <= fit_count))
    return "";
  return fmt::format(
      "{} of {} fits for {} come out differently now, so the estimator or a model has changed, or "
      "a file in journal/ is another run's",
      worst->difference_count, worst->part.count,
      study.grid.describe(study.grid.cells[worst->part.cell]));
}

void mix_in(RunPlan& plan, const RunPlan& other) {
  for (const auto part :
       {&Hardware::backend, &Hardware::device, &Hardware::instruction_set, &Hardware::blas}) {
    if (plan.hardware.*part != other.hardware.*part) plan.hardware.*part = "mixed";
  }
  if (plan.version != other.version) plan.version = "mixed";
  for (const std::string& build : other.builds) {
    if (std::ranges::count(plan.builds, build) == 0) plan.builds.push_back(build);
  }
}

void tell_of_mix(const RunPlan& plan) {
  const Hardware& hardware = plan.hardware;
  const bool processors = hardware.backend == "mixed" || hardware.instruction_set == "mixed" ||
                          hardware.blas == "mixed";
  if (!processors && plan.builds.size() == 1) return;
  tell(
      "The rows come from different {}, so one process would match them only to the solver's "
      "tolerance. run.json records the mix.\n",
      processors ? "kinds of processor" : "builds of advest");
}

}  // namespace advest
