// The data beside the fitted model, as a table and as figures that suit each kind of outcome. The
// report, Python and R all draw these same figures.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/check/moments.hpp"
#include "host/report/page.hpp"

namespace advest::page {

struct FitFigure : Figure {
  std::string_view kind;
};

// `all` is from copies_of_all_rows. Most models are simulated once more.
std::vector<FitFigure> fit_figures(const check::Copies& all);

Table moment_table(const check::Copies& all);

// The fit's JSON, with a key for each of these that is wanted.
std::string json_with(const FitResult& result, bool moments, bool figures);
// The value of each key alone. They throw BadInput if the model cannot be simulated.
std::string moments_json(const FitResult& result);
std::string figures_json(const FitResult& result);

}  // namespace advest::page
