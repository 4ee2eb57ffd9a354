#include "host/fit/views.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "host/fit/intervals.hpp"
#include "host/fit/result.hpp"

namespace advest {
namespace {

// To the error's third significant digit.
std::string text_to_error(double value, double se) {
  if (std::isnan(value)) return "-";
  if (!(se > 0 && std::isfinite(se) && std::isfinite(value))) return fmt::format("{:.6g}", value);
  const int last_digit = static_cast<int>(std::floor(std::log10(se))) - 2;
  if (last_digit >= -9 && last_digit <= 5)
    return fmt::format("{:.{}f}", value, std::max(-last_digit, 0));
  const int first_digit = static_cast<int>(std::floor(std::log10(std::max(std::abs(value), se))));
  return fmt::format("{:.{}e}", value, first_digit - last_digit);
}

}  // namespace

std::vector<std::string> estimate_texts(double estimate, double se, double p_value, double lower,
                                        double upper) {
  const double t = estimate / se;
  std::string p = std::isnan(p_value) ? "-" : fmt::format("{:.3f}", p_value);
  if (p_value < 0.001) p = "<0.001";
  return {text_to_error(estimate, se),
          text_to_error(se, se),
          std::isfinite(t) ? fmt::format("{:.2f}", t) : "-",
          p,
          text_to_error(lower, se),
          text_to_error(upper, se)};
}

page::Table parameter_table(const FitResult& result) {
  page::Table table{"Estimates, with standard errors, tests of the value 0, and 95% intervals.",
                    {{"parameter"}}};
  for (const char* const heading : estimate_headings)
    table.columns.push_back({heading, page::Content::number});
  table.columns.emplace_back();
  for (const ParameterResult& each : result.parameters) {
    page::Row& row = table.rows.emplace_back(1, page::Entry{each.name});
    for (const std::string& text :
         estimate_texts(each.estimate, each.se, each.p_value, each.lower, each.upper))
      row.push_back({text});
    row.push_back({std::string(each.standing == Standing::estimated ? "" : name(each.standing))});
  }
  return table;
}

std::string FitResult::text() const {
  return fmt::format("{}\n\n{}\n{}\n", heading, terminal_text(parameter_table(*this)),
                     fmt::join(notes, "\n"));
}

std::string FitResult::json() const {
  using Json = nlohmann::ordered_json;
  Json object{{"status", status},
              {"method", name(method)},
              {"parameters", Json::array()},
              {"covariance", Json::array()}};
  const std::size_t p = parameters.size();
  for (std::size_t j = 0; j < p; ++j) {
    const ParameterResult& each = parameters[j];
    object["parameters"].push_back({{"name", each.name},
                                    {"estimate", each.estimate},
                                    {"se", each.se},
                                    {"lower", each.lower},
                                    {"upper", each.upper},
                                    {"interval_bounds", each.interval_bounds},
                                    {"p_value", each.p_value},
                                    {"sandwich_se", each.sandwich_se},
                                    {"standing", name(each.standing)}});
    object["covariance"].push_back(std::vector(&covariance[j * p], &covariance[j * p] + p));
  }
  object["discriminator"] = discriminator;
  object["features"] = features;
  object["n"] = n;
  object["m"] = m;
  object["derivatives"] = derivatives ? Json(name(*derivatives)) : Json();
  object["simulator"] = name(model->route);
  object["simulator_calls"] = simulator_calls;
  object["dropped"] = dropped;
  object["test"] = nullptr;
  if (!std::isnan(p_value)) {
    object["test"] = {{"statistic", test.statistic},
                      {"degrees_of_freedom", test.degrees_of_freedom},
                      {"p_value", p_value},
                      {"rows_seem_dependent", rows_seem_dependent},
                      {"chi_squared_p_value", p_value_of(test)},
                      {"residual_p_value", residual_p_value},
                      {"differences", differences}};
  }
  object["bootstrap"] = nullptr;
  for (std::size_t i = 0; bootstrap && i < bootstrap->status_counts.size(); ++i) {
    const std::uint32_t count = bootstrap->status_counts[i];
    if (count > 0)
      object["bootstrap"]["statuses"][std::string(name(static_cast<Status>(i)))] = count;
  }
  if (bootstrap) object["bootstrap"]["estimates"] = bootstrap->estimates;
  object["degrees_of_freedom"] = degrees_of_freedom.value_or(not_a_number);
  object["notes"] = notes;
  object["table"] = text();
  return object.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace advest
