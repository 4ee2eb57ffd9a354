// What a fit says in words: its heading, and its notes on the estimate.
#include <fmt/ranges.h>

#include <algorithm>

#include "host/base/current_context.hpp"
#include "host/base/wording.hpp"
#include "host/fit/result.hpp"
#include "host/request/field.hpp"

namespace advest {
namespace {

std::string failure_note(const Estimate& found, const FitResult& result) {
  const Report& report = found.attempt.report;
  std::string detail;
  if (report.status == Status::collinear && report.culprit < result.features.size()) {
    detail =
        fmt::format(": {} is a combination of those before it", result.features[report.culprit]);
  } else if (report.status == Status::not_identified) {
    detail = fmt::format(", such as {}", result.parameters[report.culprit].name);
  } else if (report.status == Status::no_root && found.task.is_adapted()) {
    detail = "; the model may be unable to come near these data, or may need a " + spelled("start");
  } else if (report.status == Status::not_finite) {
    detail =
        "; check the model's formula, or give a " + spelled("start") + " at which it is finite";
    if (found.task.is_adapted())
      detail += ". A simulated NaN counts as not observed only in an outcome that " +
                spelled("unobserved") + " names";
  }
  return fmt::format("The fit did not converge ({}): {}{}.", name(report.status),
                     advice(report.status), detail);
}

std::string root_note(std::span<const Parameter> parameters, std::span<const double> theta) {
  std::vector<std::string> values;
  values.reserve(theta.size());
  for (std::size_t j = 0; j < theta.size(); ++j)
    values.push_back(fmt::format("{} = {:.5g}", parameters[j].name, theta[j]));
  return fmt::format("Another start led to another root, which matches the data no better: {}.",
                     fmt::join(values, ", "));
}

// Kish's effective size.
std::string weights_note(std::span<const double> weights) {
  const double largest = std::ranges::max(weights);
  double sum = 0;
  double squares = 0;
  for (const double weight : weights) {
    sum += weight / largest;
    squares += weight / largest * (weight / largest);
  }
  return fmt::format(
      "The rows have sampling weights, which make them worth about {:.0f} equal ones.",
      sum * sum / squares);
}

std::string gaps_note(std::uint64_t gaps, std::span<const std::string> columns) {
  std::vector<std::string_view> which;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if ((gaps >> c & 1) != 0) which.emplace_back(columns[c]);
  }
  return fmt::format(
      "The gaps in {} were applied to the simulations too, which takes them to be unrelated to the "
      "outcomes. If the model says what goes unobserved, use {}.",
      fmt::join(which, ", "), spelled("unobserved"));
}

}  // namespace

std::string heading_of(const FitResult& result, const Estimate& found, std::string_view source) {
  const Task& task = found.task;
  const ModelInfo& model = *task.problem.model;
  std::string heading =
      fmt::format("{} fitted to {} in {}\n{} {}, {}", model.name,
                  fmt::join(std::span(result.column_names).first(model.outcomes), ", "), source,
                  result.n, model.series ? "periods" : "rows", name(result.method));
  if (task.has_network()) {
    heading += fmt::format(" with {}, mlp {}", name(task.options.divergence),
                           value_text(task.problem.layers));
  } else if (uses_features(result.method)) {
    heading += fmt::format(" with {}, {} {} features", name(task.options.divergence),
                           result.features.size(), name(task.problem.features));
  } else if (task.is_adapted()) {
    const Findings& findings = found.attempt.findings;
    heading +=
        fmt::format(" with {}, {}", findings.exact ? "derivatives" : "secants",
                    counted(findings.feature_count,
                            task.problem.features == Features::own ? "own feature" : "feature"));
  }
  if (result.m == 0) return heading;
  if (found.attempt.findings.by_nodes)
    return fmt::format("{}, {} weighted draws", heading, result.m);
  return fmt::format("{}, lambda {:.{}g}", heading,
                     static_cast<double>(result.m) / static_cast<double>(result.n),
                     task.is_adapted() ? 4 : 6);
}

void add_notes(FitResult& result, const Estimate& found) {
  std::vector<std::string>& notes = result.notes;
  const Attempt& attempt = found.attempt;
  for (const std::vector<double>& root : attempt.other_roots)
    notes.push_back(root_note(found.task.parameters(), root));
  if (result.dropped > 0)
    notes.push_back(
        fmt::format("Left out for a missing value: {}.", counted(result.dropped, "row")));
  const auto inestimable = [](Standing standing) { return standing > Standing::fixed; };
  if (result.dropped > 0 &&
      (!attempt.converged() || std::ranges::any_of(found.standings, inestimable)))
    notes.back() +=
        " If the model leaves an outcome unobserved, keep them with " + spelled("unobserved") + '.';
  if (found.task.weighted) notes.push_back(weights_note(found.task.sample->weights));
  if (found.task.gaps != 0) notes.push_back(gaps_note(found.task.gaps, result.column_names));
  for (std::size_t c = 0; c < found.task.problem.model->outcomes; ++c) {
    if ((attempt.findings.rounded >> c & 1) == 0) continue;
    notes.push_back(fmt::format(
        "The values of {} are rounded, so the simulations were rounded in the same way.",
        result.column_names[c]));
  }
  if (attempt.findings.unaligned) {
    notes.emplace_back(
        "The simulations change altogether when a parameter moves a little, as they do in a "
        "chaotic series or when a "
        "generator's draws depend on the parameters. The errors allow for that noise.");
  }
  if (const std::uint32_t count = attempt.findings.outlier_count; count > 0) {
    notes.push_back(
        fmt::format("Outliers were given next to no weight: {} far beyond anything that the fitted "
                    "model simulates.",
                    counted(count, "value")));
  }
  // A parameter's standing explains itself.
  if (!attempt.converged() && attempt.findings.inestimable == 0)
    notes.push_back(failure_note(found, result));
}

std::string standing_note(Standing standing, std::span<const std::string> parameters) {
  const std::string which = fmt::format("{}", fmt::join(parameters, ", "));
  if (standing == Standing::on_bound) {
    return fmt::format(
        "On a bound, where no ordinary standard error holds: {}. The others' errors take that "
        "value as known.",
        which);
  }
  if (standing == Standing::separated) {
    return fmt::format(
        "Separation: the covariates predict the outcome exactly in some or all rows, so there is "
        "no finite estimate of {}. Leave out those rows or that covariate.",
        which);
  }
  return fmt::format(
      "Not identified by these data and features: {}. Hold a parameter with {}, or change the "
      "model or the features.",
      which, spelled("fix"));
}

}  // namespace advest
