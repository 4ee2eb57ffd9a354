// A run of one of the paper's tables, beside what the paper prints.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "host/report/paper.hpp"
#include "host/report/saved_run.hpp"

namespace advest {

enum class Verdict : std::uint8_t { agrees, differs, inconclusive, not_run };

constexpr Names<4> names(Verdict) { return {"agrees", "differs", "inconclusive", "not run"}; }

inline constexpr std::string_view verdict_rule =
    "A variance differs if its log ratio to the published one is over 3 standard errors, counting "
    "our Monte Carlo error, the paper's over its 500 replications, and its rounding. Otherwise it "
    "agrees, or is inconclusive if that test could have missed a factor of 2.";

inline constexpr std::string_view likelihood_rule =
    "Each published likelihood is from a single run, so it agrees if it lies within the central "
    "95% of our fits.";

// A cell of the paper's grid. Its asymptotic variance is summed over its estimates, and
// `nll` is the negative log-likelihood of fresh data.
struct ComparedCell : GridCell {
  Published published;
  SavedCell fits{};  // Empty if the cell was not run.
  Measured nll{};
  double nll_low = not_a_number;  // The fits' quantiles at 2.5%, 50% and 97.5%.
  double nll_median = not_a_number;
  double nll_high = not_a_number;
  double asymptotic_variance = not_a_number;
  double asymptotic_nll = not_a_number;
  double z = not_a_number;  // The log ratio to the published variance, in standard errors.
  Verdict verdict = Verdict::not_run;
};

struct Comparison {
  const PaperTable* table;
  StudyGrid whole;  // The paper's grid, of which the run may hold a part.
  SavedRun run;
  std::vector<ComparedCell> cells{};  // Those of `whole`.
  ComparedCell oracle{};              // The true density, in a comparison by likelihood.
};

// Reads the table's run from a reproduction's folder. Throws BadInput if it is of another study.
Comparison compare_with_paper(const PaperTable& table, const std::filesystem::path& folder);

std::string comparison_csv(std::span<const Comparison> comparisons);

}  // namespace advest
