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

void add_variances(Table& table, const ComparedCell& cell) {
  table.add({"paper", Content::number, "variance"}, as_printed(cell.published.variance));
  table.add({"ours", Content::number_and_error, "variance"}, entry(cell.fits.total_variance));
  table.add({"theory", Content::number, "variance"}, entry(cell.asymptotic_variance));
  table.add({"verdict", Content::words, "variance"}, verdict_entry(cell.verdict));
  table.add({"paper", Content::number, "squared bias"}, as_printed(cell.published.squared_bias));
  table.add({"ours", Content::number_and_error, "squared bias"},
            entry(cell.fits.total_squared_bias));
}

void add_likelihoods(Table& table, const ComparedCell& cell, bool judged) {
  const char* const group = "negative log-likelihood";
  table.add({"paper", Content::number, group}, as_printed(cell.published.nll));
  table.add({"our mean", Content::number_and_error, group}, entry(cell.nll));
  if (judged) {
    table.add({"median", Content::number, group}, entry(cell.nll_median));
    table.add({"2.5%", Content::number, group}, entry(cell.nll_low));
    table.add({"97.5%", Content::number, group}, entry(cell.nll_high));
    table.add({"verdict"}, verdict_entry(cell.verdict));
  } else {
    table.add({"theory", Content::number, group}, entry(Measured{cell.asymptotic_nll}));
  }
}

Section table_section(const Comparison& comparison) {
  const PaperTable& table = *comparison.table;
  Section section{table.name(), table.subject, {comparison_table(comparison)}};
  if (!table.remark.empty()) section.blocks.emplace_back(Paragraph{table.remark});
  section.blocks.emplace_back(comparison_figure(comparison));
  if (table.by_likelihood) return section;
  section.folded_name = "Failures, coverage and distribution";
  section.folded = {failures(comparison.run), coverage_figure(comparison.run),
                    distribution_figure(comparison.run, histograms_for_a_table)};
  return section;
}

}  // namespace

Table comparison_table(const Comparison& comparison) {
  const PaperTable& paper = *comparison.table;
  const StudyGrid& grid = comparison.whole;
  const StudyGrid& ours = comparison.run.grid;
  Table table{fmt::format("{} Ours is from {} with seed {}.", paper.setting,
                          counted(ours.replications, "replication"), ours.seed)};
  if (paper.by_likelihood) table.caption += fmt::format(" {}", likelihood_rule);
  const auto failed = [](const ComparedCell& cell) {
    return failure_list(cell.fits.status_counts);
  };
  const bool any_failed = !std::ranges::all_of(comparison.cells, &std::string::empty, failed);

  std::multimap<std::pair<std::uint32_t, std::optional<double>>, const ComparedCell&> in_order;
  if (paper.by_likelihood) in_order.emplace(std::pair(0, std::nullopt), comparison.oracle);
  for (const ComparedCell& cell : comparison.cells)
    in_order.emplace(std::pair(cell.request.n, to_number(grid.key(cell, paper.axis))), cell);
  for (const ComparedCell& cell : in_order | std::views::values) {
    table.rows.emplace_back();
    if (grid.values("n").size() > 1) table.add({"n", Content::number}, {grid.key(cell, "n")});
    table.add({printed(paper.axis), Content::number}, {grid.key(cell, paper.axis)});
    table.add({"estimator"}, {estimator_label(grid, cell)});
    if (!paper.by_likelihood) add_variances(table, cell);
    if (!comparison.cells[0].published.nll.empty())
      add_likelihoods(table, cell, paper.by_likelihood);
    if (any_failed) table.add({"failed"}, {failed(cell)});
  }
  return table;
}

Table verdict_table(std::span<const Comparison> comparisons) {
  Table table{std::string(verdict_rule), {{"table", Content::number}, {"subject"}}};
  const auto add_row = [&](const Row& start, std::span<const Comparison> which) {
    table.rows.push_back(start);
    for (std::size_t i = 0; i < verdict_tones.size(); ++i) {
      const auto verdict = static_cast<Verdict>(i);
      std::ptrdiff_t count = 0;
      for (const Comparison& each : which)
        count += std::ranges::count(each.cells, verdict, &ComparedCell::verdict);
      table.add({std::string(name(verdict)), Content::number, "cells"},
                {std::to_string(count), "", count > 0 ? verdict_tones[i] : Tone::quiet});
    }
  };
  for (const Comparison& each : comparisons)
    add_row({{std::to_string(each.table->number)}, {each.table->subject}}, {&each, 1});
  if (comparisons.size() > 1) add_row({{"all"}, {""}}, comparisons);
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
  std::size_t refusals = 0;
  for (const Comparison& comparison : comparisons) {
    Section& section = page.sections.emplace_back(table_section(comparison));
    if (baseline.empty()) continue;
    try {
      if (comparison.table->by_likelihood)
        throw BadInput("--baseline: Table 21 has no mean squared errors");
      section.blocks.emplace_back(ratio_table(comparison.run, baseline));
    } catch (const BadInput&) {
      // A baseline need not suit every table, but it must suit one.
      if (++refusals == comparisons.size()) throw;
    }
  }
  page.sections.push_back(
      {"Figure 1", "What the two-sample scheme removes", {scheme_covariance_figure()}});
  page.sections.push_back({"Figure 2", "Each divergence has its own target", {best_fit_figure()}});
  return page;
}

}  // namespace advest::page
