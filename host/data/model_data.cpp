#include "host/data/model_data.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/base/bad_input.hpp"
#include "host/data/cells.hpp"

namespace advest {
namespace {

using ColumnList = std::vector<std::size_t>;

std::vector<std::string> given_or_own(const std::vector<std::string>& given,
                                      std::span<const std::string_view> own) {
  return given.empty() ? std::vector<std::string>(own.begin(), own.end()) : given;
}

// A header takes the columns in the order that they are named.
ColumnList find_for(const ModelInfo& model, const DataReader& reader,
                    const std::vector<std::string>& named, std::span<const std::string_view> own) {
  ColumnList columns = reader.find_all(named);
  if (model.route == Route::compiled || columns.size() != own.size()) return columns;
  std::vector<std::string> headings;
  for (const std::size_t c : columns) headings.push_back(reader.headings()[c]);
  ColumnList ordered = match_by_name(headings, own);
  for (std::size_t& place : ordered) place = columns[place];
  return ordered;
}

ColumnList as_many_as(std::string_view option, ColumnList columns, std::size_t count) {
  if (columns.empty() || columns.size() == count) return columns;
  throw BadOption(option, fmt::format("the model takes {}, but {} {} named", count, columns.size(),
                                      columns.size() == 1 ? "is" : "are"));
}

[[noreturn]] void ask_for_outcome(const DataReader& reader, std::size_t count,
                                  std::string_view reason = "") {
  throw BadInput("{}: say with {} which {} to fit{}; the columns are {:.400}", reader.name(),
                 spelled("outcome"), count == 1 ? "column" : fmt::format("{} columns", count),
                 reason, fmt::format("{}", reader.headings()));
}

// Puts the spare columns of numbers in front of the selection.
void choose_outcomes(Selection& selection, const DataReader& reader, std::size_t count) {
  std::vector<bool> is_taken(reader.headings().size());
  for (const std::size_t c : selection.numbers) is_taken[c] = true;
  if (selection.groups) is_taken[*selection.groups] = true;
  ColumnList spare;
  // Numbers may begin after a long run of missing values.
  for (const ColumnList* columns : {&reader.numeric_columns(), &reader.empty_columns()}) {
    if (spare.size() >= count) break;
    std::ranges::copy_if(*columns, std::back_inserter(spare), [&](auto c) { return !is_taken[c]; });
  }
  if (spare.size() != count) ask_for_outcome(reader, count);
  std::ranges::sort(spare);
  selection.numbers.insert(selection.numbers.begin(), spare.begin(), spare.end());
  for (const std::size_t c : spare) is_taken[c] = true;
  for (std::size_t c = reader.has_row_names() ? 1 : 0; c < is_taken.size(); ++c) {
    if (!is_taken[c]) selection.passed_over.push_back(c);
  }
}

// An id is no outcome, even if the column that was meant holds nothing like a number.
void refuse_identifiers(const ModelData& data, const DataReader& reader, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto values = data.selected.sample.column(i);
    const bool is_whole = std::ranges::all_of(values, [](double x) { return x == std::floor(x); });
    const bool ascends = std::ranges::adjacent_find(values, std::greater_equal{}) == values.end();
    if (is_whole && (ascends || names_identifier(data.column_names[i]))) {
      ask_for_outcome(reader, count,
                      fmt::format(", since {} seems only to number the rows",
                                  shown_cell(data.column_names[i])));
    }
  }
}

}  // namespace

std::vector<std::size_t> match_by_name(std::span<const std::string> given,
                                       std::span<const std::string_view> own) {
  enum class Likeness : std::uint8_t { exact, loose, any };
  const std::size_t none = given.size();
  ColumnList places(own.size(), none);
  for (const Likeness likeness : {Likeness::exact, Likeness::loose, Likeness::any}) {
    for (std::size_t j = 0; j < own.size(); ++j) {
      for (std::size_t i = 0; i < given.size() && places[j] == none; ++i) {
        const bool is_like = likeness == Likeness::any || given[i] == own[j] ||
                             (likeness == Likeness::loose && same_heading(given[i], own[j]));
        if (is_like && std::ranges::count(places, i) == 0) places[j] = i;
      }
    }
  }
  return places;
}

ModelData read_model_data(const Data& data, const ModelInfo& model, const std::string& cluster,
                          bool allows_gaps) {
  if (model.covariates == 0 && !data.covariates.empty())
    throw BadOption("covariates", "the model takes 0, but some are named");
  const auto outcomes = given_or_own(data.outcome, model.outcome_names);
  const auto covariates = given_or_own(data.covariates, model.covariate_names);
  std::vector<std::string> wanted = outcomes;
  wanted.insert(wanted.end(), covariates.begin(), covariates.end());
  const std::unique_ptr<DataReader> reader = open_data(data.source, wanted, data.format);

  Selection selection{.numbers = {},
                      .drop_missing = data.drop_missing,
                      .offers_to_drop = true,
                      .outcome_count = model.outcomes,
                      .keeps_gaps = allows_gaps && !data.drop_missing};
  if (!cluster.empty()) selection.groups = reader->find(cluster);
  ColumnList weighing;
  const auto find_weighing = [&](const std::string& heading) -> std::optional<std::size_t> {
    if (heading.empty()) return std::nullopt;
    weighing.push_back(reader->find(heading));
    return model.columns() + weighing.size() - 1;
  };
  selection.weights = find_weighing(data.weights);
  selection.frequencies = find_weighing(data.frequencies);
  // An array's other columns are the outcomes and then the covariates.
  const bool has_own_labels = reader->headings().size() > model.columns() + weighing.size();
  for (std::size_t c = 0; c < reader->headings().size(); ++c) {
    if (std::ranges::count(weighing, c) == 0 && !(has_own_labels && c == selection.groups))
      selection.numbers.push_back(c);
  }
  if (reader->is_array() && selection.numbers.size() == model.columns() && data.outcome.empty() &&
      data.covariates.empty()) {
    selection.numbers.insert(selection.numbers.end(), weighing.begin(), weighing.end());
  } else {
    selection.numbers = as_many_as(
        "outcome", find_for(model, *reader, outcomes, model.outcome_names), model.outcomes);
    for (const std::size_t c :
         as_many_as("covariates", find_for(model, *reader, covariates, model.covariate_names),
                    model.covariates))
      selection.numbers.push_back(c);
    selection.numbers.insert(selection.numbers.end(), weighing.begin(), weighing.end());
    if (outcomes.empty()) choose_outcomes(selection, *reader, model.outcomes);
  }
  ModelData result;
  for (const std::size_t c : selection.numbers) {
    if (std::ranges::count(selection.numbers, c) > 1)
      throw BadInput("the column {:?} is used twice", reader->headings()[c]);
    result.column_names.push_back(reader->headings()[c]);
  }
  result.column_names.resize(model.columns());
  for (const std::size_t c : reader->find_all(data.unobserved)) {
    if (std::ranges::count(std::span(selection.numbers).first(model.outcomes), c) == 0)
      throw BadOption("unobserved", fmt::format("{:?} is not an outcome", reader->headings()[c]));
    if (std::ranges::count(selection.unobserved, c) == 0) selection.unobserved.push_back(c);
  }
  result.selected = reader->read(selection);
  for (std::size_t i = 0; i < model.outcomes; ++i) {
    if (std::ranges::all_of(result.selected.sample.column(i),
                            [](double x) { return std::isnan(x); }))
      throw BadInput("{}: column {:?} has only missing values", reader->name(),
                     result.column_names[i]);
  }
  if (!selection.passed_over.empty()) refuse_identifiers(result, *reader, model.outcomes);
  return result;
}

RealSample read_covariates(const DataSource& source, const std::vector<std::string>& columns,
                           const ModelInfo& model) {
  const auto headings = given_or_own(columns, model.covariate_names);
  const std::unique_ptr<DataReader> reader = open_data(source, headings);
  const bool takes_all =
      reader->is_array() && columns.empty() && reader->headings().size() == model.covariates;
  const ColumnList found =
      find_for(model, *reader, takes_all ? reader->headings() : headings, model.covariate_names);
  if (found.size() == model.covariates) return reader->read({found}).sample;
  throw BadOption("columns", fmt::format("must name one for each covariate: {}",
                                         fmt::join(model.covariate_names, ", ")));
}

}  // namespace advest
