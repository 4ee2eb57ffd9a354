#include "host/data/data.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/base/bad_input.hpp"
#include "host/base/console.hpp"
#include "host/base/spelling.hpp"

namespace advest {
namespace {

class DataInMemory final : public Data {
 public:
  DataInMemory(std::string name, std::vector<std::string> headings,
               const std::vector<bool>& numeric, RealSample sample)
      : sample_(std::move(sample)) {
    name_ = std::move(name);
    headings_ = std::move(headings);
    for (std::size_t c = 0; c < numeric.size(); ++c) {
      if (numeric[c]) numeric_.push_back(c);
    }
  }

  Selected read(const Selection& selection) override {
    std::vector<std::size_t> used = selection.numbers;
    for (const std::size_t c : used) {
      if (std::ranges::count(numeric_, c) == 0)
        throw BadInput("{}: column {:?} does not hold numbers", name_, headings_[c]);
    }
    if (selection.groups) used.push_back(*selection.groups);
    RowGatherer gatherer(*this, selection);
    std::map<double, std::uint32_t> labels;
    std::vector<double> row(used.size());
    for (std::size_t i = 0; i < sample_.rows; ++i) {
      std::ranges::transform(used, row.begin(),
                             [&](std::size_t c) { return sample_.column(c)[i]; });
      const auto missing =
          std::ranges::find_if_not(row, [](double value) { return std::isfinite(value); });
      if (missing != row.end()) {
        gatherer.miss(fmt::format("row {} (from 0)", i),
                      used[static_cast<std::size_t>(missing - row.begin())],
                      fmt::format("is {}", *missing));
      } else {
        gatherer.add(
            row, selection.groups ? labels.emplace(row.back(), labels.size()).first->second : 0);
      }
    }
    return gatherer.finish();
  }

 private:
  RealSample sample_;
};

}  // namespace

std::size_t Data::find(std::string_view heading) const {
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
  const std::vector<std::string_view> known(headings_.begin(), headings_.end());
  const auto nearest = nearest_spelling(heading, known);
  throw BadInput("{} has no column {:?}; it has {:.400}{}", name_, heading,
                 fmt::format("{}", headings_),
                 nearest ? fmt::format("; did you mean {:?}?", known[*nearest]) : "");
}

std::vector<std::size_t> Data::find_all(std::span<const std::string> headings) const {
  std::vector<std::size_t> columns;
  for (const std::string& heading : headings) columns.push_back(find(heading));
  return columns;
}

std::unique_ptr<Data> data_in_memory(std::string name, std::vector<std::string> headings,
                                     const std::vector<bool>& numeric, RealSample sample) {
  return std::make_unique<DataInMemory>(std::move(name), std::move(headings), numeric,
                                        std::move(sample));
}

void RowGatherer::miss(const std::string& place, std::size_t column, std::string_view why) {
  if (!selection_.drop_missing) {
    throw BadInput("{}: {}, column {:?} {}{}", data_.name(), place, data_.headings()[column], why,
                   selection_.advice);
  }
  ++selected_.dropped;
}

void RowGatherer::add(std::span<const double> numbers, std::uint32_t group) {
  if (++selected_.sample.rows > data_rows_max)
    throw BadInput("{} has over 10,000,000 rows, which is the limit", data_.name());
  if (selected_.sample.rows % 4096 == 0) check_interrupt();
  for (std::size_t c = 0; c < columns_.size(); ++c) columns_[c].push_back(numbers[c]);
  if (selection_.groups) selected_.groups.push_back(group);
}

Selected RowGatherer::finish() {
  if (selected_.sample.rows == 0) {
    throw BadInput("{} has no rows of data{}", data_.name(),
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
