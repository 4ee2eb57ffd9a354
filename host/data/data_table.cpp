// A table in memory. Its columns of text are read by the same rules as a file's cells.
#include <algorithm>
#include <cmath>

#include "host/base/bad_input.hpp"
#include "host/data/cells.hpp"
#include "host/data/data.hpp"

namespace advest {
namespace {

class DataTable final : public DataReader {
 public:
  DataTable(DataOrigin origin, const Table& table) : DataReader(std::move(origin)), table_(table) {
    if (origin_.format.header_line) throw BadOption("header_line", "only a file has lines");
    if (origin_.format.separator != FieldSeparator::automatic)
      throw BadOption("separator", "only a file has one");
    is_array_ = true;
    for (const Table::Column& column : table.columns) {
      if (column.values.size() != table.rows())
        throw BadInput("{}: column {:?} is not as long as the first", name(), column.name);
      if (column.labels.empty() || std::ranges::any_of(column.labels, resembles_number))
        numeric_.push_back(headings_.size());
      is_array_ = is_array_ && column.name == std::to_string(headings_.size());
      headings_.push_back(column.name);
    }
  }

 private:
  void read_rows(const Selection& selection) override {
    std::vector<double> numbers(selection.numbers.size());
    for (std::vector<double>& column : columns_)
      column.reserve(std::min(table_.rows(), data_rows_max));
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        const Table::Column& column = table_.columns[selection.numbers[i]];
        numbers[i] = column.labels.empty() ? readers_[i].accept(column.values[row], row)
                                           : readers_[i].read(text(column, row), row);
      }
      if (!add_row(selection, row, numbers,
                   selection.groups ? label(table_.columns[*selection.groups], row) : ""))
        continue;
      for (const Table::Column& column : table_.columns) {
        if (!column.labels.empty()) totals_.note_cell(text(column, row), row);
      }
      totals_.note_row(row);
    }
    for (const NumberColumn& reader : readers_) reader.check_marks({}, false);
    // An array is no spreadsheet, and among many simulated ones a few would match by chance.
    if (!is_array_) refuse_totals(selection);
  }

  [[nodiscard]] std::string_view text(const Table::Column& column, std::size_t row) const {
    const double position = column.values[row];
    if (std::isnan(position)) return "";
    if (position >= 0 && position < static_cast<double>(column.labels.size()))
      return column.labels[static_cast<std::size_t>(position)];
    throw BadInput("{}: {}, column {:?} has no label", name(), origin_.place(row), column.name);
  }

  [[nodiscard]] std::string label(const Table::Column& column, std::size_t row) const {
    const double value = column.values[row];
    if (std::isnan(value)) return "";
    if (column.labels.empty() && std::abs(value) >= 0x1p53) {
      throw BadInput(
          "{}: {}, column {:?} is {}, and floating point cannot tell labels so large apart; give "
          "them as integers or as text",
          name(), origin_.place(row), column.name, value);
    }
    // Adding zero turns -0 into 0.
    std::string found =
        column.labels.empty() ? fmt::to_string(value + 0.0) : std::string(text(column, row));
    return std::ranges::count(origin_.format.missing, found) > 0 ? "" : found;
  }

  const Table& table_;
};

}  // namespace

std::unique_ptr<DataReader> open_data_table(DataOrigin origin, const Table& table) {
  return std::make_unique<DataTable>(std::move(origin), table);
}

}  // namespace advest
