#include "host/data/data.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/base/bad_input.hpp"
#include "host/base/current_context.hpp"
#include "host/base/spelling.hpp"
#include "host/base/wording.hpp"
#include "host/data/cells.hpp"

namespace advest {

std::unique_ptr<DataReader> open_data(const DataSource& source, std::span<const std::string> wanted,
                                      const std::optional<DataFormat>& format) {
  DataOrigin origin{source.file, source.table == nullptr, format.value_or(DataFormat{}),
                    format.has_value()};
  if (source.table == nullptr) return open_data_file(std::move(origin), wanted);
  return open_data_table(std::move(origin), *source.table);
}

std::size_t DataReader::find(std::string_view heading) const {
  if (const int index = parsed<int>(heading).value_or(0);
      is_array_ && index < 0 && index + std::ssize(headings_) >= 0) {
    return index + std::ssize(headings_);
  }
  for (const bool exactly : {true, false}) {
    std::vector<std::size_t> found;
    for (std::size_t c = 0; c < headings_.size(); ++c) {
      if (exactly ? headings_[c] == heading : same_heading(headings_[c], heading))
        found.push_back(c);
    }
    if (found.size() == 1) return found.front();
    if (found.empty()) continue;
    throw BadInput("{}: columns {} and {} are both called {:?}; rename one", name(), found[0] + 1,
                   found[1] + 1, heading);
  }
  throw BadInput("{} has no column {:?}; it has {:.400}{}", name(), heading,
                 fmt::format("{}", headings_), suggestion(heading, headings_));
}

std::vector<std::size_t> DataReader::find_all(std::span<const std::string> headings) const {
  const auto joined = [&](std::size_t count) {
    return fmt::to_string(fmt::join(headings.first(count), ","));
  };
  const auto exists = [&](const std::string& heading) {
    return std::ranges::any_of(headings_, [&](auto& each) { return same_heading(each, heading); });
  };
  std::size_t commas_max = 0;
  for (const std::string& heading : headings_)
    commas_max = std::max<std::size_t>(commas_max, std::ranges::count(heading, ','));
  std::vector<std::size_t> columns;
  while (!headings.empty()) {
    std::size_t count = std::min(headings.size(), commas_max + 1);
    while (count > 1 && !exists(joined(count))) --count;
    // Parts that are all headings themselves are several columns.
    if (std::ranges::all_of(headings.first(count), exists)) count = 1;
    columns.push_back(find(joined(count)));
    headings = headings.subspan(count);
  }
  return columns;
}

void DataReader::refuse_number(std::size_t column, std::string_view cell, std::size_t place) const {
  if (!resembles_number(cell)) return;
  throw BadInput("{}: say with {} what to fit, since column {} has a number too, in {}", name(),
                 spelled("outcome"), shown_cell(headings_[column]), origin_.place(place));
}

void DataReader::refuse_totals(const Selection& selection) const {
  if (origin_.format.keep_totals) return;
  totals_.check_labels();
  // Beside their frequencies, the values 0, 1, 2 and 3 would pass for rows and their total.
  for (std::size_t i = selection.frequencies.value_or(0); i < columns_.size(); ++i)
    totals_.check_values(headings_[selection.numbers[i]], columns_[i]);
}

double DataReader::count_row(const Selection& selection, std::size_t place,
                             std::span<const double> numbers) const {
  const auto refuse = [&](std::size_t i, std::string_view rule) {
    throw BadInput("{}: {}, column {} is {}, but {}", name(), origin_.place(place),
                   shown_cell(headings_[selection.numbers[i]]), numbers[i], rule);
  };
  if (selection.weights && numbers[*selection.weights] < 0)
    refuse(*selection.weights, "a weight cannot be negative");
  const double count = selection.frequencies ? numbers[*selection.frequencies] : 1;
  if (selection.frequencies && (count < 0 || count > std::floor(count))) {
    refuse(*selection.frequencies,
           count < 0
               ? "a frequency cannot be negative"
               : "a frequency is a whole number; for sampling weights, use " + spelled("weights"));
  }
  return selection.weights && numbers[*selection.weights] == 0 ? 0 : count;
}

bool DataReader::add_row(const Selection& selection, std::size_t place,
                         std::span<const double> numbers, std::string_view label) {
  if ((selected_.sample.rows + selected_.dropped) % 4096 == 0) check_interrupt();
  const auto miss = [&](std::size_t column, bool is_outcome) {
    ++selected_.dropped;
    if (selection.drop_missing) return false;
    std::string advice;
    if (selection.offers_to_drop)
      advice = "; " + spelled("drop_missing", "true") + " leaves out such rows";
    if (is_outcome)
      advice +=
          ", and " + spelled("unobserved") + " keeps them, for a model of what goes unobserved";
    throw BadInput("{}: {}, column {} has a missing value{}", name(), origin_.place(place),
                   shown_cell(headings_[column]), advice);
  };
  const double count = count_row(selection, place, numbers);
  if (count == 0) return false;
  const auto is_missing = [](double value) { return std::isnan(value); };
  std::uint64_t gaps = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (!is_missing(numbers[i]) ||
        std::ranges::count(selection.unobserved, selection.numbers[i]) > 0)
      continue;
    const bool is_outcome = i < selection.outcome_count;
    if (!is_outcome || !selection.keeps_gaps ||
        std::ranges::all_of(numbers.first(selection.outcome_count), is_missing))
      return miss(selection.numbers[i], is_outcome);
    gaps |= std::uint64_t{1} << i;
  }
  if (selection.groups && label.empty()) return miss(*selection.groups, false);

  selected_.gaps |= gaps;
  ++selected_.sample.rows;
  row_count_ += count;
  if (row_count_ > data_rows_max) {
    throw BadInput("{} has over 10,000,000 rows{}, which is the limit", name(),
                   selection.frequencies ? ", counting their frequencies" : "");
  }
  for (std::size_t i = 0; i < numbers.size(); ++i) columns_[i].push_back(numbers[i]);
  if (selection.groups)
    selected_.groups.push_back(
        labels_.try_emplace(std::string(label), labels_.size()).first->second);
  return true;
}

// The last column holds the frequencies.
void DataReader::repeat_rows() {
  const std::vector<double> frequencies = std::move(columns_.back());
  columns_.pop_back();
  selected_.sample.rows = static_cast<std::size_t>(row_count_);
  const std::size_t bytes = (columns_.size() + 2) * selected_.sample.rows * sizeof(double);
  if (bytes > context().resources.memory) {
    throw BadOption(
        "memory",
        fmt::format("too small for {} rows, counting their frequencies, which alone take {}",
                    selected_.sample.rows, format_bytes(bytes)));
  }
  const auto repeat = [&]<class T>(std::vector<T>& values) {
    std::vector<T> repeated;
    repeated.reserve(values.empty() ? 0 : selected_.sample.rows);
    for (std::size_t row = 0; row < values.size(); ++row)
      repeated.insert(repeated.end(), static_cast<std::size_t>(frequencies[row]), values[row]);
    values = std::move(repeated);
  };
  std::ranges::for_each(columns_, repeat);
  repeat(selected_.groups);
}

Selected DataReader::read(const Selection& selection) {
  for (const std::size_t c : selection.numbers) readers_.emplace_back(origin_, headings_[c]);
  columns_.resize(selection.numbers.size());
  read_rows(selection);
  RealSample& sample = selected_.sample;
  if (sample.rows == 0) {
    throw BadInput("{} has no rows of data{}", name(),
                   selected_.dropped > 0                        ? " without a missing value"
                   : selection.weights || selection.frequencies ? " with a weight above 0"
                                                                : "");
  }
  if (selection.frequencies) repeat_rows();
  if (selection.weights) {
    sample.weights = std::move(columns_.back());
    columns_.pop_back();
  }
  sample.values.reserve(columns_.size() * sample.rows);
  for (std::vector<double>& column : columns_) {
    sample.values.insert(sample.values.end(), column.begin(), column.end());
    column = std::vector<double>();
  }
  // One column at a time is held twice, as it grows or is moved. A label has a node and a bucket.
  constexpr std::size_t bytes_per_label = 112;
  selected_.peak_bytes = buffer_bytes_ + selected_.bytes() + sample.rows * sizeof(double);
  for (const auto& [label, number] : labels_)
    selected_.peak_bytes += bytes_per_label + label.size();
  return std::move(selected_);
}

}  // namespace advest
