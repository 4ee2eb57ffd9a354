#include "host/report/labels.hpp"

#include <cmath>
#include <map>

#include "host/base/wording.hpp"
#include "host/report/results_file.hpp"

namespace advest::page {
namespace {

std::string with_minus_sign(const std::string& number) {
  return number.starts_with('-') ? "−" + number.substr(1) : number;
}

}  // namespace

std::string printed(std::string_view key) {
  static const std::map<std::string_view, std::string_view> spellings{{"age", "AGE"},
                                                                      {"fgan", "f-GAN"},
                                                                      {"local-gan", "local GAN"},
                                                                      {"mle", "MLE"},
                                                                      {"nce", "NCE"},
                                                                      {"kl", "KL"},
                                                                      {"reverse-kl", "reverse KL"},
                                                                      {"js", "JS"},
                                                                      {"hellinger", "Hellinger"},
                                                                      {"lambda", "λ"}};
  return std::string(spellings.contains(key) ? spellings.at(key) : key);
}

void begin_row(Table& table, const StudyGrid& grid, const Keys& keys) {
  table.rows.emplace_back();
  for (const std::size_t i : grid.varying_keys) {
    const bool is_number = to_number(keys[i]) || grid.key_columns[i] == "lambda";
    table.add({printed(grid.key_columns[i]), is_number ? Content::number : Content::words},
              {with_minus_sign(printed(keys[i]))});
  }
}

std::string key_label(const StudyGrid& grid, const Keys& keys) {
  std::vector<std::string> parts;
  for (const std::size_t i : grid.varying_keys) {
    const std::string& column = grid.key_columns[i];
    if (keys[i].empty()) continue;
    const bool speaks_for_itself = !to_number(keys[i]) && column.find('_') == std::string::npos;
    parts.push_back((speaks_for_itself ? "" : printed(column) + " = ") + printed(keys[i]));
  }
  return comma_list(parts);
}

Entry entry(double value) {
  if (std::isnan(value)) return {"–", "", Tone::quiet};
  if (std::isinf(value)) return {"∞"};
  const bool whole = std::abs(value) >= 999.5;  // Where # would leave a bare point.
  return {with_minus_sign(whole ? fmt::format("{:.4g}", value) : fmt::format("{:#.4g}", value))};
}

Entry entry(const Measured& figure) {
  if (!std::isfinite(figure.value)) return entry(figure.value);
  const Entry plain = measured(figure.value, figure.error);
  return {with_minus_sign(plain.text), plain.error};
}

std::string comma_list(std::span<const std::string> parts) {
  std::string text;
  for (const std::string& part : parts) {
    if (!part.empty()) text += (text.empty() ? "" : ", ") + part;
  }
  return text;
}

}  // namespace advest::page
