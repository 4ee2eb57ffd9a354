#include "host/report/paper.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "host/base/bad_input.hpp"
#include "host/report/embedded.hpp"
#include "host/report/labels.hpp"
#include "host/report/results_file.hpp"

namespace advest {
namespace {

// In one of our own study files, replaces the rest of the last line that begins with `start`.
std::string with_line(std::string text, const std::string& start, std::string_view rest) {
  const std::size_t line = text.rfind('\n' + start);
  if (line == std::string::npos) throw std::logic_error("the study has no line for " + start);
  const std::size_t from = line + 1 + start.size();
  return text.replace(from, text.find('\n', from) - from, rest);
}

// The known differences from the paper in a table of `add_scale_tables`.
std::string scale_remark(int table, Divergence divergence, Scheme scheme, bool laplace) {
  if (table == 11) return "The paper prints these variances times 100, which is undone here.";
  std::vector<std::string_view> sentences;
  if (divergence != Divergence::js) {
    sentences.emplace_back(
        "The paper's largest f-GAN variances are not those of the estimator. Its descent can meet "
        "a discriminator loss with no minimum, or overshoot; we solve for the root.");
  }
  if (laplace && divergence == Divergence::kl) {
    sentences.emplace_back(
        "Under KL the limit is infinite here for both methods, so a variance depends on rare "
        "draws.");
  }
  if (laplace && scheme == Scheme::two_sample) {
    sentences.emplace_back(
        "With the second sample of latents held fixed, many variances are above the published "
        "ones.");
  }
  return fmt::to_string(fmt::join(sentences, " "));
}

// Three tables, one for each divergence.
void add_scale_tables(std::vector<PaperTable>& tables, int number, Scheme scheme, bool laplace) {
  for (const Divergence divergence : {Divergence::kl, Divergence::reverse_kl, Divergence::js}) {
    std::string study(laplace ? embedded::laplace_gaussian : embedded::gaussian2);
    study = with_line(study, "divergence = ", fmt::format("{:?}", name(divergence)));
    study = with_line(study, "scheme = ", fmt::format("{:?}", name(scheme)));
    tables.push_back(
        {number,
         fmt::format("{}, {}, {}", laplace ? "Laplace data" : "Gaussian data",
                     page::printed(name(divergence)), name(scheme)),
         laplace ? "N(0, θ²) is fitted to a Laplace distribution of location 0 and scale 1.5."
                 : "N(0, θ²) is fitted to N(1, 1).",
         study, "lambda", scale_remark(number, divergence, scheme, laplace)});
    ++number;
  }
}

std::vector<PaperTable> make_tables() {
  const std::string by_mean(embedded::two_gaussians);
  std::string by_lambda = with_line(by_mean, "n = ", "1000");
  by_lambda = with_line(by_lambda, "lambda = ", "[1, 10, 100, 1000, 10000, 50000]");
  by_lambda = with_line(by_lambda, "parameters = ", "{ mean = 0.2, sd = 0.22360679774997896 }");
  std::vector<PaperTable> tables{
      {4, "The discriminator, as two Gaussians move apart",
       "The discriminator alone, between N(0, 0.1 I) and N((μ, μ), 0.05 I), where μ is model_mean; "
       "n = 10000 and λ = 10. Figures are summed over the six coefficients of ψ.",
       by_mean, "model_mean",
       "The limit of f-GAN with KL is infinite. The published variance of JS at mean 0.5, 0.6790, "
       "is also an entry of Table 5, and may be a copying slip."},
      {5, "The discriminator, as λ grows",
       "The discriminator alone, between N(0, 0.1 I) and N((0.2, 0.2), 0.05 I); n = 1000. Figures "
       "are summed over the six coefficients of ψ.",
       by_lambda, "lambda",
       "The paper does not state the generator's mean; 0.2 fits its figures. The limit of f-GAN "
       "with KL is infinite."}};
  add_scale_tables(tables, 6, Scheme::one_sample, true);
  add_scale_tables(tables, 9, Scheme::one_sample, false);
  add_scale_tables(tables, 14, Scheme::two_sample, true);
  add_scale_tables(tables, 17, Scheme::two_sample, false);
  tables.push_back(
      {20, "A correct model: the MLE, AGE and local GAN",
       "N(θ, 1) is fitted to N(1, 1). Local GAN's pilot is AGE's estimate, or 0.5.",
       std::string(embedded::gaussian_mean), "lambda",
       "AGE and local GAN have the same root here, whose variance is exactly (1 + 1/λ) / n; the "
       "published values at λ = 1 are below that. The published negative log-likelihood lacks "
       "a term 0.5, which ours has."});
  tables.push_back(
      {21, "A neural generator",
       "A spline flow is fitted to 512 points from N(0, I), and scored on 50,000 "
       "fresh ones. The oracle is the true density.",
       std::string(embedded::flow), "lambda",
       "The paper gives neither its flow's sizes, nor AGE's discriminator and λ, so its one figure "
       "for AGE stands beside each λ. Our flow has 16 parameters, and starts 0.13 above the "
       "oracle. AGE has KL and the default network. The MLE and local GAN are solved to their "
       "roots, where the paper ran 100 steps of Adam.",
       true});
  return tables;
}

}  // namespace

Study PaperTable::up_to(double lambda_max) const {
  TextList kept = grid().values("lambda");
  const auto too_large = [&](const std::string& lambda) { return to_number(lambda) > lambda_max; };
  if (std::erase_if(kept, too_large) == 0) return {name(), study};
  return {name(), with_line(study, "lambda = ", "[" + page::comma_list(kept) + "]")};
}

std::span<const PaperTable> paper_tables() {
  static const std::vector<PaperTable> tables = make_tables();
  return tables;
}

const PaperTable& find_table(std::string_view number) {
  for (const PaperTable& table : paper_tables()) {
    if (number == std::to_string(table.number)) return table;
  }
  throw BadInput("{:?} is not a table of results; choose from 4 to 11 and 14 to 21", number);
}

Published published_figures(const PaperTable& table, const StudyGrid& grid, const GridCell& cell) {
  constexpr std::array columns{"method", "divergence", "pilot_mean", "n", "lambda", "model_mean"};
  ResultsFile csv("published.csv", embedded::published);
  const auto field = [&](std::string_view column) { return std::string(csv.text(column)); };
  const auto matches = [&](std::string_view column) {
    const bool open = column == "divergence" || column == "lambda";
    return (open && field(column).empty()) || same_field(field(column), grid.key(cell, column));
  };
  while (csv.next_row()) {
    if (field("table") == std::to_string(table.number) && std::ranges::all_of(columns, matches)) {
      return {field("variance"), field("squared_bias"), field("nll")};
    }
  }
  throw std::logic_error("published.csv lacks a row of " + table.name());
}

}  // namespace advest
