#include "problems.hpp"

#include <algorithm>
#include <cmath>

#include "series.hpp"

namespace advest::monte_carlo {
namespace {

using RowSpan = std::span<double>;

double normal(Random& random) { return std::normal_distribution<double>()(random); }
double student(Random& random) { return std::student_t_distribution<double>(5)(random); }
double centred_gamma(Random& random) {
  return (std::gamma_distribution<double>(4)(random) - 4) / 2;
}

LogLikelihood by_row(double (*of_row)(const Values&, Row)) {
  return [of_row](const Values& theta) {
    return [of_row, theta](Row row) { return of_row(theta, row); };
  };
}

Values independent(Random& random, std::uint32_t) {
  return {normal(random), normal(random), normal(random), normal(random)};
}

std::vector<Problem> right_models() {
  namespace of = likelihoods;
  const Values line{1, 1, 2, 3, 1};
  const Values mixed{0.3, 0, 3, 0.7, 1};
  const Values binary{0.3, 0.8, -0.5, 0.4, 0.6};
  const Values sectors{1.8, 2, 0.5, 0, 1, 1, 0.5};
  const auto smoothed = [](std::string_view name, Problem problem) {
    problem.source = problem.model;
    problem.model = name;
    problem.name = name;
    return problem;
  };
  const Problem mixture{.name = "mixture",
                        .model = "mixture",
                        .n = 1000,
                        .truth = mixed,
                        .log_likelihood = by_row(of::mixture),
                        .ratio_max = 1.25,
                        .has_labels = true};
  const Problem probit{"probit", "probit", 750, binary, by_row(of::probit)};
  const Problem roy{"roy", "roy", 1000, sectors, of::roy, 1.25};
  return {
      {"power law",
       "power law",
       62,
       {2.1, 0.75, 0.68},
       by_row(of::in_logs),
       1.1,
       [](Random& random, std::uint32_t) { return Values{std::exp(1.3 + 3.1 * normal(random))}; }},
      {"weibull", "weibull", 300, {1, 2.5, 0, 0.5}, by_row(of::weibull)},
      {"large weibull", "weibull", 2500, {1, 2.5, 0, 0.5}, by_row(of::weibull)},
      {.name = "outlier",
       .model = "regression",
       .n = 200,
       .truth = line,
       .log_likelihood = by_row(of::regression),
       .change = [](Random&, RowSpan row, std::uint32_t index) { row[0] += index == 0 ? 1e4 : 0; },
       .skipped_rows = 1},
      {"rare dummy", "regression", 200, line, by_row(of::regression), 1.1,
       [](Random& random, std::uint32_t row) {
         return Values{row < 3 ? 1.0 : 0.0, normal(random), normal(random)};
       }},
      {"year squared",
       "regression",
       200,
       {40200.25, -40.1, 0.01, 1, 1},
       by_row(of::regression),
       1.1,
       [](Random& random, std::uint32_t) {
         const double year = std::uniform_int_distribution(1990, 2020)(random);
         return Values{year, year * year, normal(random)};
       }},
      {"log-normal", "log-normal", 17, {5, 3}, by_row(of::in_logs)},
      {"g-and-k", "g-and-k", 1000, {3, 1, 2, 0.5}, by_row(of::g_and_k)},
      {"panel", "panel", 200, {1, 0.5, 0.5, 1, 1}, by_row(of::panel)},
      {"income", "income", 600, {0.35, 0.08, 0.08, 0.2, 0.3}, of::income, 1.25},
      {"bisection",
       "price",
       300,
       {0, 0.3, 1.2},
       by_row(of::price),
       1.1,
       [](Random& random, std::uint32_t) { return Values{3 + normal(random)}; }},
      {.name = "known weights",
       .model = "mixture",
       .n = 272,
       .truth = {0.36, 54.6, 80.1, 5.9, 5.9},
       .log_likelihood = by_row(of::mixture),
       .ratio_max = 1.25,
       .held = 1},
      mixture,
      smoothed("smoothed mixture", mixture),
      probit,
      smoothed("smoothed probit", probit),
      {"multinomial",
       "choice",
       750,
       {0.5, 0, -0.5, 0.8, -0.5, 0.3, -1},
       by_row(of::choice),
       1.1,
       independent},
      {"counts", "counts", 500, {1, 0.6, -0.4, 0.3, 0.5}, by_row(of::counts)},
      {"tobit", "tobit", 500, {-0.5, 0.8, -0.5, 0.4, 1}, by_row(of::tobit)},
      {"heckman", "heckman", 750, {0.3, 0.5, 0.8, 1, 0.7, -0.5, 1, 0.5}, by_row(of::heckman)},
      roy,
      smoothed("smoothed roy", roy),
      {"small roy", "roy", 300, sectors, of::roy, 1.25}};
}

std::vector<Problem> series() {
  namespace of = likelihoods;
  return {{"ma2", "ma2", 2000, {0.6, 0.2, 1}, of::moving_average, 1.25},
          {"ar1", "ar1", 2000, {1, 0.9, 1}, of::autoregression, 1.25},
          {"garch", "garch", 2000, {0.05, 0.1, 0.85}, of::garch, 1.25},
          {"volatility", "volatility", 2000, {-7.36, 0.9, 0.363}, of::volatility, 1.25},
          {"var",
           "var",
           2000,
           {0.5, -1, 0.7, 0.2, -0.3, 0.5, 1, 2, 0.4},
           of::vector_autoregression,
           1.25}};
}

std::vector<Problem> harder_series() {
  namespace of = likelihoods;
  return {
      {"short ar1", "ar1", 200, {1, 0.6, 1}, of::autoregression, 1.25},
      {"dynamic line", "dynamic line", 500, {1, 0.7, 1, 2}, of::autoregression, 1.25},
      {"daily garch", "loose garch", 2500, {2e-6, 0.07, 0.91, 3e-4}, of::garch, 1.25},
      {.name = "ricker", .model = "ricker", .n = 500, .truth = {3.8, 0.3, 0.3}, .start = {3, 1, 1}},
      {.name = "ar1, moving average",
       .model = "ar1",
       .n = 500,
       .truth = {0.8, -0.1, 1},
       .source = "ma2"}};
}

// Each is one of `plain`, from a start that is far from the truth.
std::vector<Problem> black_boxes(const std::vector<Problem>& plain) {
  std::vector<Problem> found;
  const auto add = [&](std::string_view name, const Values& start,
                       Disguise disguise = Disguise::black_box) {
    constexpr std::array prefixes{"", "boxed ", "rng ", "unaligned "};
    Problem& problem = found.emplace_back(*std::ranges::find(plain, name, &Problem::name));
    problem.name.insert(0, prefixes.at(static_cast<std::size_t>(disguise)));
    problem.is_brief = true;
    problem.disguise = disguise;
    problem.start = start;
  };
  const Values line{0, 0, 0, 0, 1};
  const Values mixed{0.6, -2, 1, 2, 2};
  const Values binary{-1, -0.5, 0.5, -0.5, 0};
  const Values counts{0, 0, 0, 0, 2};
  const Values skewed{1, 3, 0, 0.1};
  const Values censored{2, 0, 0, 0, 3};
  const Values sectors{1, 1, 0, 0, 0.5, 0.5, 0};
  add("power law", {0, 0, 1});
  add("weibull", {0, 0, 0, 1});
  for (const char* const name : {"outlier", "rare dummy", "year squared"}) add(name, line);
  add("log-normal", {0, 1});
  add("g-and-k", skewed);
  add("panel", {0, 0, 0, 2, 2});
  add("income", {1, 0.3, 0.3, 0.45, 0.1});
  add("bisection", {1, 1, 0.5});
  add("known weights", {0.36, 0, 0, 1, 1});
  for (const char* const name : {"mixture", "smoothed mixture"}) add(name, mixed);
  for (const char* const name : {"probit", "smoothed probit"}) add(name, binary);
  add("multinomial", {-1, 1, 1, 0, 0, 0, 0});
  add("counts", counts);
  add("tobit", censored);
  add("heckman", {0, 0, 0, 0, 0, 0, 2, 0});
  for (const char* const name : {"roy", "smoothed roy", "small roy"}) add(name, sectors);
  add("ma2", {0, 0, 3});
  add("garch", {1, 0.3, 0.3});
  for (const Disguise disguise : {Disguise::own_draws, Disguise::unaligned}) {
    add("g-and-k", skewed, disguise);
    add("probit", binary, disguise);
    add("tobit", censored, disguise);
  }
  add("short ar1", {0, 0, 3}, Disguise::unaligned);
  found.back().lambda = 16;
  for (const char* const name : {"boxed probit", "boxed heckman"}) {
    Problem few = *std::ranges::find(found, name, &Problem::name);
    few.name += ", lambda 10";
    few.lambda = 10;
    few.ratio_max = 1.25;
    found.push_back(few);
  }
  return found;
}

// Each draws its own outcomes.
std::vector<Problem> wrong_models() {
  const auto wrong = [](std::string_view name, std::string_view model, std::uint32_t n, auto draw) {
    return Problem{
        .name = std::string(name),
        .model = model,
        .n = n,
        .truth = {},
        .change = [draw](Random& random, RowSpan row, std::uint32_t) { draw(random, row); }};
  };
  const auto heteroskedastic = [](Random& random, RowSpan row) {
    row[0] = 1 + row[1] + std::exp(row[1] / 2) * student(random);
  };
  return {wrong("growing spread", "line", 235,
                [](Random& random, RowSpan row) {
                  row[1] = 880 * std::exp(0.44 * row[1]);
                  row[0] = 100 + row[1] * (0.55 + 0.09 * normal(random) - 3e-5 * row[1]);
                }),
          wrong("heteroskedastic t", "line", 200, heteroskedastic),
          wrong("large heteroskedastic t", "line", 2500, heteroskedastic),
          wrong("tobit, gamma errors", "tobit", 300,
                [](Random& random, RowSpan row) {
                  row[0] = std::fmax(0, 0.3 + row[1] - 0.5 * row[2] + centred_gamma(random));
                }),
          wrong("omitted square", "line", 200,
                [](Random& random, RowSpan row) {
                  row[0] = 1 + row[1] + 0.5 * row[1] * row[1] + normal(random);
                }),
          wrong("normal, Laplace data", "normal", 200,
                [](Random& random, RowSpan row) {
                  row[0] = std::copysign(std::exponential_distribution<double>()(random),
                                         normal(random));
                }),
          wrong("normal, gamma data", "normal", 200,
                [](Random& random, RowSpan row) { row[0] = centred_gamma(random); }),
          wrong("normal, log-normal data", "normal", 200,
                [](Random& random, RowSpan row) { row[0] = std::exp(normal(random)); }),
          wrong("probit, omitted variable", "probit", 750,
                [](Random& random, RowSpan row) {
                  row[0] = 0.8 * row[1] - 0.5 * row[2] + row[1] * row[3] + 0.4 * row[2] * row[2] +
                                       normal(random) >
                                   0.3
                               ? 1
                               : 0;
                }),
          wrong("panel, moving average", "panel", 300, [](Random& random, RowSpan row) {
            const double level = 1 + 0.5 * row[4] + 1.5 * normal(random);
            double last = student(random);
            for (std::size_t t = 0; t < 4; ++t) {
              const double shock = student(random);
              row[t] = level + shock + 0.5 * last;
              last = shock;
            }
          })};
}

}  // namespace

const std::vector<Problem>& problems() {
  static const std::vector<Problem> all = [] {
    std::vector<Problem> found = right_models();
    for (const Problem& problem : series()) found.push_back(problem);
    for (const Problem& problem : harder_series()) found.emplace_back(problem).is_brief = true;
    for (const Problem& problem : black_boxes(found)) found.push_back(problem);
    for (const Problem& problem : wrong_models()) found.push_back(problem);
    return found;
  }();
  return all;
}

}  // namespace advest::monte_carlo
