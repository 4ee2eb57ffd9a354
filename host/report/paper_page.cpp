// The report on a reproduction.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "host/base/bad_input.hpp"
#include "host/base/wording.hpp"
#include "host/report/figures.hpp"
#include "host/report/labels.hpp"
#include "host/report/pages.hpp"

namespace advest::page {
namespace {

constexpr std::size_t histograms_for_a_table = 2;
constexpr std::array verdict_tones{Tone::good, Tone::warning, Tone::plain, Tone::quiet};

Entry as_printed(const std::string& figure) {
  return figure.empty() ? entry(not_a_number) : Entry{figure};
}

Entry verdict_entry(Verdict verdict) {
  return {std::string(name(verdict)), "", verdict_tones.at(static_cast<std::size_t>(verdict))};
}

Table likelihood_table(const Comparison& comparison) {
  const StudyGrid& grid = comparison.run.grid;
  const char* const group = "negative log-likelihood";
  Table table{fmt::format("{} Ours is from {} with seed {}. {}", comparison.table->setting,
                          counted(grid.replications, "replication"), grid.seed, likelihood_rule),
              {{"estimator"},
               {"λ", Content::number},
               {"paper", Content::number, group},
               {"mean", Content::number_and_error, group},
               {"median", Content::number, group},
               {"2.5%", Content::number, group},
               {"97.5%", Content::number, group},
               {"verdict"},
               {"failed", Content::number}}};
  const auto add_row = [&](const ComparedCell& cell, const char* without_failures) {
    const std::string failures = failure_list(cell.fits.status_counts);
    table.rows.push_back({{printed(grid.key(cell, "method"))},
                          {grid.key(cell, "lambda")},
                          {cell.published.nll},
                          entry(cell.nll),
                          entry(cell.nll_median),
                          entry(cell.nll_low),
                          entry(cell.nll_high),
                          verdict_entry(cell.verdict),
                          {failures.empty() ? without_failures : failures}});
  };
  add_row(comparison.oracle, "");
  for (const Method method : {Method::mle, Method::age, Method::local_gan}) {
    for (const ComparedCell& cell : comparison.cells) {
      if (cell.request.estimator.method == method) add_row(cell, "0");
    }
  }
  return table;
}

// A baseline need not suit every table, but it must suit one.
std::vector<Blocks> paired_tables(std::span<const Comparison> comparisons,
                                  std::span<const std::string> baseline) {
  std::vector<Blocks> tables(comparisons.size());
  std::size_t refusals = 0;
  for (std::size_t i = 0; !baseline.empty() && i < comparisons.size(); ++i) {
    const SavedRun& run = comparisons[i].run;
    try {
      if (comparisons[i].table->by_likelihood)
        throw BadInput("--baseline: Table 21 has no mean squared errors");
      tables[i].emplace_back(ratio_table(run, baseline));
    } catch (const BadInput&) {
      if (++refusals == comparisons.size()) throw;
    }
  }
  return tables;
}

Section table_section(const Comparison& comparison, const Blocks& paired) {
  const PaperTable& table = *comparison.table;
  Section section{table.name(), table.subject, {comparison_table(comparison)}};
  if (!table.remark.empty()) section.blocks.emplace_back(Paragraph{table.remark});
  section.blocks.emplace_back(comparison_figure(comparison));
  if (table.by_likelihood) return section;
  section.blocks.insert(section.blocks.end(), paired.begin(), paired.end());
  section.folded_name = "Failures, coverage and distribution";
  section.folded = {failures(comparison.run), coverage_figure(comparison.run),
                    distribution_figure(comparison.run, histograms_for_a_table)};
  return section;
}

}  // namespace

Table comparison_table(const Comparison& comparison) {
  if (comparison.table->by_likelihood) return likelihood_table(comparison);
  const StudyGrid& grid = comparison.whole;
  const StudyGrid& ours = comparison.run.grid;
  const std::string_view axis = comparison.table->axis;
  const bool several_n = grid.cells.front().request.n != grid.cells.back().request.n;
  const bool has_nll = !comparison.cells.front().published.nll.empty();
  Table table{fmt::format("{} Ours is from {} with seed {}.", comparison.table->setting,
                          counted(ours.replications, "replication"), ours.seed),
              {{printed(axis), Content::number},
               {"estimator"},
               {"paper", Content::number, "variance"},
               {"ours", Content::number_and_error, "variance"},
               {"theory", Content::number, "variance"},
               {"verdict", Content::words, "variance"},
               {"paper", Content::number, "squared bias"},
               {"ours", Content::number_and_error, "squared bias"}}};
  if (several_n) table.columns.insert(table.columns.begin(), {"n", Content::number});
  if (has_nll) {
    const char* const group = "negative log-likelihood";
    table.columns.insert(table.columns.end(), {{"paper", Content::number, group},
                                               {"ours", Content::number_and_error, group},
                                               {"theory", Content::number, group}});
  }
  const auto failed = [](const ComparedCell& cell) {
    return cell.fits.replications() - cell.fits.converged();
  };
  const bool any_failed = std::ranges::any_of(comparison.cells, failed);
  if (any_failed) table.columns.push_back({"failed", Content::number});

  std::multimap<std::pair<std::uint32_t, std::optional<double>>, const ComparedCell&> in_order;
  for (const ComparedCell& cell : comparison.cells)
    in_order.emplace(std::pair(cell.request.n, to_number(grid.key(cell, axis))), cell);
  for (const ComparedCell& cell : in_order | std::views::values) {
    Row row{{grid.key(cell, axis)},
            {estimator_label(grid, cell)},
            as_printed(cell.published.variance),
            entry(cell.fits.total_variance),
            entry(cell.asymptotic_variance),
            verdict_entry(cell.verdict),
            as_printed(cell.published.squared_bias),
            entry(cell.fits.total_squared_bias)};
    if (several_n) row.insert(row.begin(), {std::to_string(cell.request.n)});
    if (has_nll) {
      row.insert(row.end(), {as_printed(cell.published.nll), entry(cell.nll),
                             entry(Measured{cell.asymptotic_nll})});
    }
    if (any_failed) row.push_back({failed(cell) > 0 ? std::to_string(failed(cell)) : ""});
    table.rows.push_back(row);
  }
  return table;
}

Table verdict_table(std::span<const Comparison> comparisons) {
  constexpr auto verdicts = names(Verdict{});
  Table table{std::string(verdict_rule), {{"table", Content::number}, {"subject"}}};
  for (const std::string_view verdict : verdicts) {
    table.columns.push_back({std::string(verdict), Content::number, "cells"});
  }
  using Counts = std::array<std::size_t, verdicts.size()>;
  const auto add_row = [&](Row row, const Counts& counts) {
    for (std::size_t i = 0; i < counts.size(); ++i) {
      row.push_back(
          {std::to_string(counts[i]), "", counts[i] > 0 ? verdict_tones[i] : Tone::quiet});
    }
    table.rows.push_back(row);
  };
  Counts totals{};
  for (const Comparison& comparison : comparisons) {
    Counts counts{};
    for (const ComparedCell& cell : comparison.cells) {
      ++counts.at(static_cast<std::size_t>(cell.verdict));
      ++totals.at(static_cast<std::size_t>(cell.verdict));
    }
    add_row({{std::to_string(comparison.table->number)}, {comparison.table->subject}}, counts);
  }
  if (comparisons.size() > 1) add_row({{"all"}, {""}}, totals);
  return table;
}

std::string omissions(std::span<const Comparison> comparisons) {
  std::string text;
  for (const Comparison& comparison : comparisons) {
    TextList lambdas = comparison.whole.values("lambda");
    for (const std::string& done : comparison.run.grid.values("lambda")) std::erase(lambdas, done);
    if (lambdas.empty()) continue;
    text += fmt::format("{} {} at λ = {}", text.empty() ? "Not run:" : ";",
                        comparison.table->name(), comma_list(lambdas));
  }
  return text.empty() ? "" : text + ". These costly cells run with advest reproduce --full.";
}

Page paper_page(std::span<const Comparison> comparisons, std::span<const std::string> baseline) {
  const std::vector<Blocks> paired = paired_tables(comparisons, baseline);
  const SavedRun& first = comparisons.front().run;
  Page page{"A reproduction of “Asymptotic Statistical Analysis of f-divergence GAN”"};
  page.opening = {
      Paragraph{fmt::format(
          "The simulations of Shen, Chen and Zhang, run again by advest {} on {}. Each table puts "
          "the published figure beside ours and the asymptotic theory's. Each estimate without a "
          "network is the root of the estimated gradient, where the paper ran 100 steps of "
          "descent.",
          first.plan.version, first.plan.hardware.device)},
      Paragraph{
          "λ is the number of generated points for each real one. Monte Carlo standard errors "
          "are in brackets, and failed fits are left out. Theory is the limit of n times the "
          "variance, over n; ∞ marks an integral that diverges."},
      verdict_table(comparisons)};
  if (const std::string left_out = omissions(comparisons); !left_out.empty()) {
    page.opening.emplace_back(Paragraph{left_out});
  }
  for (std::size_t i = 0; i < comparisons.size(); ++i) {
    page.sections.push_back(table_section(comparisons[i], paired[i]));
  }
  page.sections.push_back(
      {"Figure 1", "What the two-sample scheme removes", {scheme_covariance_figure()}});
  page.sections.push_back({"Figure 2", "Each divergence has its own target", {best_fit_figure()}});
  return page;
}

}  // namespace advest::page
