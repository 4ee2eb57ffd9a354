#include "host/data/data.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/base/bad_input.hpp"
#include "host/base/spelling.hpp"

namespace advest {
namespace {

class DataInMemory final : public DataReader {
 public:
  DataInMemory(std::string name, const Table& table) : table_(table) {
    name_ = std::move(name);
    for (const Table::Column& column : table.columns) {
      if (column.values.size() != table.rows())
        throw BadInput("{}: column {:?} is not as long as the first", name_, column.name);
      if (column.labels.empty()) numeric_.push_back(headings_.size());
      headings_.push_back(column.name);
    }
  }

 private:
  void read_rows(const Selection& selection) override {
    std::vector<std::size_t> used = selection.numbers;
    for (const std::size_t c : used) {
      if (std::ranges::count(numeric_, c) == 0)
        throw BadInput("{}: column {:?} does not hold numbers", name_, headings_[c]);
    }
    if (selection.groups) used.push_back(*selection.groups);
    std::map<double, std::uint32_t> labels;
    std::vector<double> row(used.size());
    for (std::size_t i = 0; i < table_.rows(); ++i) {
      std::ranges::transform(used, row.begin(),
                             [&](std::size_t c) { return table_.columns[c].values[i]; });
      const auto missing =
          std::ranges::find_if_not(row, [](double value) { return std::isfinite(value); });
      if (missing != row.end()) {
        miss_row(selection, fmt::format("row {} (from 0)", i),
                 used[static_cast<std::size_t>(missing - row.begin())],
                 fmt::format("is {}", *missing));
      } else if (selection.groups) {
        add_row(row, labels.emplace(row.back(), labels.size()).first->second);
      } else {
        add_row(row, std::nullopt);
      }
    }
  }

  const Table& table_;
};

}  // namespace

std::size_t DataReader::find(std::string_view heading) const {
  for (const bool exactly : {true, false}) {
    std::vector<std::size_t> found;
    for (std::size_t c = 0; c < headings_.size(); ++c) {
      if (exactly ? headings_[c] == heading : same_spelling(headings_[c], heading))
        found.push_back(c);
    }
    if (found.size() == 1) return found.front();
    if (found.empty()) continue;
    throw BadInput("{}: columns {} and {} are both called {:?}; rename one", name_, found[0] + 1,
                   found[1] + 1, heading);
  }
  throw BadInput("{} has no column {:?}; it has {:.400}{}", name_, heading,
                 fmt::format("{}", headings_), suggestion(heading, headings_));
}

std::vector<std::size_t> DataReader::find_all(std::span<const std::string> headings) const {
  std::vector<std::size_t> columns;
  for (const std::string& heading : headings) columns.push_back(find(heading));
  return columns;
}

std::unique_ptr<DataReader> open_data(const DataSource& source,
                                      std::span<const std::string> wanted) {
  if (source.table == nullptr) return open_data_file(source.file, wanted);
  return std::make_unique<DataInMemory>(source.file, *source.table);
}

void DataReader::miss_row(const Selection& selection, const std::string& place, std::size_t column,
                          std::string_view why) {
  ++selected_.dropped;
  if (selection.drop_missing) return;
  const std::string advice = "; " + spelled("drop_missing", "true") + " leaves out such rows";
  throw BadInput("{}: {}, column {:?} {}{}", name_, place, headings_[column], why,
                 selection.offers_to_drop ? advice : "");
}

void DataReader::add_row(std::span<const double> numbers, std::optional<std::uint32_t> group) {
  if (++selected_.sample.rows > data_rows_max)
    throw BadInput("{} has over 10,000,000 rows, which is the limit", name_);
  if (selected_.sample.rows % 4096 == 0) check_interrupt();
  for (std::size_t c = 0; c < columns_.size(); ++c) columns_[c].push_back(numbers[c]);
  if (group) selected_.groups.push_back(*group);
}

Selected DataReader::read(const Selection& selection) {
  columns_.resize(selection.numbers.size());
  read_rows(selection);
  if (selected_.sample.rows == 0) {
    throw BadInput("{} has no rows of data{}", name_,
                   selected_.dropped > 0 ? " without a missing value" : "");
  }
  selected_.sample.values.reserve(columns_.size() * selected_.sample.rows);
  for (std::vector<double>& column : columns_) {
    selected_.sample.values.insert(selected_.sample.values.end(), column.begin(), column.end());
    column = std::vector<double>();
  }
  return std::move(selected_);
}

}  // namespace advest
