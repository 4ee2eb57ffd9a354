#include "host/study/format_1.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <fstream>
#include <set>

#include "host/base/csv.hpp"
#include "host/base/digest.hpp"
#include "host/study/folder_files.hpp"

namespace advest::format_1 {
namespace {

// An identity's value is one text, or a list such as "[age, fgan]".
bool is_listed(const std::string& value) { return value.starts_with('[') && value.ends_with(']'); }

TextList listed_items(const std::string& value) {
  const std::string inside = value.substr(1, value.size() - 2);
  TextList items;
  boost::algorithm::iter_split(items, inside, boost::algorithm::first_finder(", "));
  return items;
}

std::string toml_item(const std::string& key, std::string item) {
  if (key == "estimator.layers")
    return fmt::format("{{ widths = [{}] }}", boost::algorithm::replace_all_copy(item, "x", ", "));
  if (key != "truth.columns" && parsed<double>(item)) return item;
  boost::algorithm::replace_all(item, "\\", "\\\\");
  boost::algorithm::replace_all(item, "\"", "\\\"");
  return '"' + item + '"';
}

std::string toml_line(const std::string& key, const std::string& value) {
  if (!is_listed(value)) return fmt::format("{} = {}\n", key, toml_item(key, value));
  TextList items = listed_items(value);
  for (std::string& item : items) item = toml_item(key, item);
  return fmt::format("{} = [{}]\n", key, fmt::join(items, ", "));
}

// The lines for a table by parameter. A list of tables has the same identity as a table of lists,
// unless one of its tables repeats or lacks a value, which is then "-".
std::optional<std::string> table_lines(const std::string& table, const Identity& parameters) {
  std::string crossed;
  std::vector<TextList> tables;
  bool could_be_tables = true;
  bool must_be_tables = false;
  for (const auto& [name, value] : parameters) {
    crossed += toml_line(fmt::format("{}.{}", table, name), value);
    const TextList items = is_listed(value) ? listed_items(value) : TextList{};
    if (tables.empty()) tables.resize(items.size());
    could_be_tables = could_be_tables && is_listed(value) && items.size() == tables.size();
    if (!could_be_tables) continue;
    must_be_tables = must_be_tables || std::ranges::count(items, "-") > 0 ||
                     std::set(items.begin(), items.end()).size() < items.size();
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (items[i] != "-") tables[i].push_back(fmt::format("{} = {}", name, items[i]));
    }
  }
  if (!could_be_tables) return crossed;
  if (!must_be_tables)
    return parameters.size() == 1 || tables.size() == 1 ? std::optional(crossed) : std::nullopt;
  TextList texts;
  for (const TextList& each : tables) texts.push_back(fmt::format("{{{}}}", fmt::join(each, ", ")));
  return fmt::format("{} = [{}]\n", table, fmt::join(texts, ", "));
}

// The mean of each estimate of a part, and its Monte Carlo error, as summary.csv has them.
struct StatedMean {
  double value;
  double error;
};

// Those of the whole rows. There are none if a spreadsheet may have sorted or rounded them.
std::vector<StatedMean> stated_means(const std::filesystem::path& path, const StudyGrid& grid) {
  const std::string heading = fmt::format("{},parameter,replications,converged,mean,mean_se,",
                                          fmt::join(grid.key_columns, ","));
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line) || !line.starts_with(heading) || line.ends_with('\r')) return {};
  std::vector<StatedMean> means;
  while (std::getline(file, line) && !file.eof()) {
    CsvReader row(path.string(), line);
    if (!row.next()) break;
    const auto number = [&](std::size_t column) {
      return parsed<double>(row.record().field(grid.key_columns.size() + column))
          .value_or(not_a_number);
    };
    means.push_back({number(3), number(4)});
  }
  return means;
}

}  // namespace

RunPlan completed(RunPlan plan, bool has_results) {
  plan.id = digest(fmt::format("{}", plan.study));
  plan.builds = {plan.version + " format 1"};
  // It did not say which keys were left out. Any default that has changed since belongs here.
  plan.defaults = {{"estimator.method", "\"age\""}};
  for (const auto& [files, unused] : plan.models) {
    auto entry = plan.study.extract("the content of " + files);
    if (!entry.empty()) plan.study[fmt::format("{}{}", header_key, files)] = entry.mapped();
  }
  if (!has_results) return plan;
  for (const std::string_view name : {study_file, replications_file, summary_file})
    plan.files.emplace(name, "");
  return plan;
}

std::string study_text(const RunPlan& plan) {
  std::string text;
  std::map<std::string, Identity> tables;
  for (const auto& [key, value] : plan.study) {
    if (key.starts_with("the ")) continue;  // A file's digest.
    const std::size_t dot = key.rfind('.');
    if (dot == key.find('.')) {
      text += toml_line(key, value);
    } else {
      tables[key.substr(0, dot)][key.substr(dot + 1)] = value;
    }
  }
  for (const auto& [table, parameters] : tables) {
    const std::optional<std::string> lines = table_lines(table, parameters);
    if (!lines) return "";
    text += *lines;
  }
  return text;
}

bool is_filled_in_study(const std::filesystem::path& path) {
  const std::string text = file_start(path, 1 << 20);
  return text.find('#') == std::string::npos && text.find("\nnll_points = ") != std::string::npos &&
         text.find("\n[estimator]\ndiscriminator_rate = ") != std::string::npos;
}

void check_journal(const std::filesystem::path& folder, const RunPlan& plan, const StudyGrid& grid,
                   const Journal& journal) {
  if (!plan.finished || !std::filesystem::is_regular_file(folder / summary_file)) return;
  const std::vector<StatedMean> means = stated_means(folder / summary_file, grid);
  std::size_t first_row = 0;
  for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
    std::vector<double> sums(grid.cells[cell].estimate_names.size());
    double count = 0;
    if (journal.missing(plan.part(cell)).empty()) {
      journal.for_each_row(plan.part(cell), [&](const Row& row) {
        if (row.report.status != Status::converged) return;
        for (std::size_t j = 0; j < sums.size(); ++j) sums[j] += row.estimates[j];
        ++count;
      });
    }
    for (std::size_t j = 0; j < sums.size() && first_row + j < means.size(); ++j) {
      const auto [value, error] = means[first_row + j];
      if (std::abs(sums[j] / count - value) > std::fmax(0.05 * error, 1e-9 * std::abs(value))) {
        throw BadInput(
            "{}: journal/ and summary.csv disagree on the estimates of {} for {}; one of them was "
            "edited, or taken from another run. Move that one away",
            folder.string(), grid.cells[cell].estimate_names[j], grid.describe(grid.cells[cell]));
      }
    }
    first_row += sums.size();
  }
}

}  // namespace advest::format_1
