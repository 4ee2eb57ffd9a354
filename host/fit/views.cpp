#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "host/base/text_table.hpp"
#include "host/fit/result.hpp"

namespace advest {

std::vector<std::vector<std::string>> parameter_rows(const FitResult& result) {
  std::vector<std::vector<std::string>> rows;
  for (const ParameterResult& each : result.parameters) {
    // All to the error's third significant digit.
    const auto shown = [&](double value) -> std::string {
      if (std::isnan(value)) return "-";
      if (!(each.se > 0 && std::isfinite(each.se))) return fmt::format("{:.6g}", value);
      const int last_digit = static_cast<int>(std::floor(std::log10(each.se))) - 2;
      if (last_digit >= -9 && last_digit <= 5)
        return fmt::format("{:.{}f}", value, std::max(-last_digit, 0));
      return fmt::format(
          "{:.{}e}", value,
          static_cast<int>(std::floor(std::log10(std::max(std::abs(value), each.se)))) -
              last_digit);
    };
    rows.push_back({each.name, shown(each.estimate), shown(each.se), shown(each.lower),
                    shown(each.upper),
                    each.standing == Standing::estimated ? "" : std::string(name(each.standing))});
  }
  return rows;
}

std::string fit_view(const FitResult& result) {
  const Table table{{{"parameter"},
                     {"estimate", Align::right},
                     {"std. error", Align::right},
                     {"2.5%", Align::right},
                     {"97.5%", Align::right},
                     {""}},
                    parameter_rows(result)};
  return fmt::format("{}\n\n{}\n{}\n", result.heading, table.text(), fmt::join(result.notes, "\n"));
}

std::string fit_json(const FitResult& result) {
  using Json = nlohmann::ordered_json;
  Json json{
      {"status", result.status}, {"parameters", Json::array()}, {"covariance", Json::array()}};
  const std::size_t p = result.parameters.size();
  for (std::size_t j = 0; j < p; ++j) {
    const ParameterResult& each = result.parameters[j];
    json["parameters"].push_back({{"name", each.name},
                                  {"estimate", each.estimate},
                                  {"se", each.se},
                                  {"lower", each.lower},
                                  {"upper", each.upper},
                                  {"sandwich_se", each.sandwich_se},
                                  {"standing", name(each.standing)}});
    json["covariance"].push_back(
        std::vector(&result.covariance[j * p], &result.covariance[j * p] + p));
  }
  json["discriminator"] = result.discriminator;
  json["features"] = result.features;
  json["n"] = result.n;
  json["m"] = result.m;
  json["dropped"] = result.dropped;
  json["test"] = nullptr;
  if (!std::isnan(result.p_value)) {
    json["test"] = {{"statistic", result.test.statistic},
                    {"degrees_of_freedom", result.test.degrees_of_freedom},
                    {"p_value", result.p_value}};
  }
  json["bootstrap"] = nullptr;
  for (std::size_t i = 0; result.bootstrap && i < result.bootstrap->status_counts.size(); ++i) {
    const std::uint32_t count = result.bootstrap->status_counts[i];
    if (count > 0) json["bootstrap"]["statuses"][std::string(name(static_cast<Status>(i)))] = count;
  }
  if (result.bootstrap) json["bootstrap"]["estimates"] = result.bootstrap->estimates;
  json["degrees_of_freedom"] = result.degrees_of_freedom.value_or(not_a_number);
  json["notes"] = result.notes;
  json["table"] = fit_view(result);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace advest
