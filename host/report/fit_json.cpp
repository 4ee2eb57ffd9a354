// A fit's moments and figures as JSON, for those who draw them.
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/report/fit_figures.hpp"

namespace advest::page {
namespace {

using OrderedJson = nlohmann::ordered_json;

OrderedJson moments_of(const check::Copies& all) {
  OrderedJson rows = OrderedJson::array();
  for (const check::Moment& each : find_moments(all)) {
    rows.push_back({{"moment", each.name},
                    {"data", each.data},
                    {"model", each.model},
                    {"se", each.se},
                    {"z", each.z()}});
  }
  return rows;
}

OrderedJson json_of(const Series& series) {
  OrderedJson object{
      {"mark", name(series.mark)}, {"colour", colours.at(series.colour)}, {"label", series.label}};
  for (const Point& point : series.points) {
    if (!std::isfinite(point.x + point.y)) continue;
    object["x"].push_back(point.x);
    object["y"].push_back(point.y);
    if (series.mark != Mark::dots) continue;
    const bool has_bar = std::isfinite(point.low + point.high);
    object["low"].push_back(has_bar ? point.low : point.y);
    object["high"].push_back(has_bar ? point.high : point.y);
  }
  return object;
}

OrderedJson json_of(const Plot& plot) {
  OrderedJson object{{"title", plot.title},
                     {"x", {{"label", plot.x.label}, {"names", plot.x.names}}},
                     {"y", {{"label", plot.y.label}, {"names", plot.y.names}}},
                     {"series", OrderedJson::array()}};
  for (const Series& series : plot.series) {
    if (OrderedJson drawn = json_of(series); drawn.contains("x"))
      object["series"].push_back(std::move(drawn));
  }
  return object;
}

OrderedJson figures_of(const check::Copies& all) {
  OrderedJson figures = OrderedJson::array();
  for (const FitFigure& figure : fit_figures(all)) {
    figures.push_back({{"kind", figure.kind}, {"caption", figure.caption}});
    for (const Plot& plot : figure.plots) figures.back()["plots"].push_back(json_of(plot));
  }
  return figures;
}

std::string dumped(const OrderedJson& value) {
  return value.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
}

}  // namespace

std::string moments_json(const FitResult& result) {
  return dumped(moments_of(check::copies_of_all_rows(result)));
}

std::string figures_json(const FitResult& result) {
  return dumped(figures_of(check::copies_of_all_rows(result)));
}

std::string json_with(const FitResult& result, bool moments, bool figures) {
  if (!moments && !figures) return result.json();
  OrderedJson object = OrderedJson::parse(result.json());
  std::optional<check::Copies> all;
  if (check::has_every_estimate(result)) all = check::copies_of_all_rows(result);
  if (moments) object["moments"] = all ? moments_of(*all) : OrderedJson();
  if (figures) object["figures"] = all ? figures_of(*all) : OrderedJson();
  return dumped(object);
}

}  // namespace advest::page
