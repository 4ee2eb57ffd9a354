// A CSV file as people save it. Its first megabyte decides the separator and the header.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <system_error>
#include <unordered_map>

#include "host/base/bad_input.hpp"
#include "host/base/csv.hpp"
#include "host/base/spelling.hpp"
#include "host/data/data.hpp"

namespace advest {
namespace {

constexpr std::size_t head_size = std::size_t{1} << 20;
constexpr std::uintmax_t file_size_max = std::uintmax_t{4} << 30;
constexpr char no_separator = '\x1f';

// The file's first records, as they would be read with one separator.
class Preview {
 public:
  Preview(std::string_view head, char separator) : separator_(separator) {
    CsvReader csv("", head);
    csv.set_separator(separator);
    try {
      while ((records_.size() < 300 || csv.position().offset < 8192) && csv.next())
        records_.push_back(csv.record());
    } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): reading the file will report it.
    }
    std::vector<std::size_t> numbers;
    std::vector<std::size_t> texts;
    for (const Record& record : records_) {
      numbers.resize(std::max(numbers.size(), record.fields.size()));
      texts.resize(numbers.size());
      bool has_number = false;
      for (std::size_t c = 0; c < record.fields.size(); ++c) {
        const Reading reading = read_number(record.fields[c]);
        has_number = has_number || reading.is_number();
        numbers[c] += reading.is_number() ? 1 : 0;
        texts[c] += reading.notation == Notation::text ? 1 : 0;
      }
      if (has_number && record.fields.size() > 1) ++split_count_;
    }
    for (std::size_t c = 0; c < numbers.size(); ++c) {
      if (numbers[c] > 0 && numbers[c] + 2 >= texts[c]) numeric_.push_back(c);
    }
  }

  [[nodiscard]] char separator() const { return separator_; }
  [[nodiscard]] const std::vector<Record>& records() const { return records_; }
  [[nodiscard]] const std::vector<std::size_t>& numeric() const { return numeric_; }
  // Whether at least a third of the lines split into several fields, with a number among them.
  [[nodiscard]] bool splits() const {
    return split_count_ > 0 && 3 * split_count_ >= records_.size();
  }

  // The header's position. Empty if the first record is data.
  [[nodiscard]] std::optional<std::size_t> find_header(std::span<const std::string> wanted) const {
    std::size_t first_data = 0;
    while (first_data < records_.size() && !is_data(records_[first_data])) ++first_data;
    std::size_t width = 0;
    for (std::size_t i = first_data; i < records_.size(); ++i)
      width = std::max(width, records_[i].fields.size());
    // A title is narrower than the data, or else the line after it names the columns too.
    const auto names_all = [&](const Record& record) {
      return std::ranges::all_of(wanted, [&](const std::string& name) {
        return std::ranges::any_of(
            record.fields, [&](const std::string& field) { return same_spelling(field, name); });
      });
    };
    const auto is_wide = [&](const Record& record) {
      return width > 1 && record.fields.size() >= width &&
             std::ranges::none_of(record.fields.begin() + 1, record.fields.end(),
                                  &std::string::empty);
    };
    for (std::size_t i = first_data; i-- > 0 && !wanted.empty();) {
      if (names_all(records_[i])) return i;
    }
    for (std::size_t i = first_data;
         i < std::min<std::size_t>(records_.size(), 10) && !wanted.empty(); ++i) {
      if (names_all(records_[i])) return i;
    }
    for (std::size_t i = first_data; i-- > 0;) {
      const bool follows_gap = i == 0 || records_[i - 1].line + 1 < records_[i].line;
      if (is_wide(records_[i]) && (follows_gap || !is_wide(records_[i - 1]) || i + 1 == first_data))
        return i;
    }
    return first_data == 0 ? std::nullopt : std::optional(first_data - 1);
  }

 private:
  [[nodiscard]] bool is_data(const Record& record) const {
    std::size_t fitting = 0;
    bool filled = false;
    for (const std::size_t c : numeric_) {
      if (read_number(record.field(c)).notation == Notation::text) continue;
      // A short line is a title, unless its numbers say otherwise.
      fitting += c < record.fields.size() ? 2 : 1;
      filled = filled || !record.field(c).empty();
    }
    return filled && fitting > numeric_.size();
  }

  char separator_;
  std::vector<Record> records_;
  std::vector<std::size_t> numeric_;
  std::size_t split_count_ = 0;
};

Preview choose_separator(std::string_view head, std::span<const std::string> wanted) {
  // The comma is last, since it may be a decimal mark.
  for (const char separator : {'\t', ';', '|'}) {
    if (Preview preview(head, separator); preview.splits()) return preview;
  }
  Preview by_commas(head, ',');
  Preview undivided(head, no_separator);
  if (undivided.numeric().empty()) {
    for (const char separator : {'\t', ';'}) {  // One column, with empty ones after it.
      Preview preview(head, separator);
      if (!preview.numeric().empty() && preview.records().back().fields.size() == 1) return preview;
    }
    return by_commas;
  }
  // Whole lines are numbers: one column, perhaps with decimal commas, or two of whole numbers.
  const auto header = by_commas.find_header(wanted);
  const bool two_columns =
      by_commas.splits() && (!header || by_commas.records()[*header].fields.size() > 1);
  return two_columns ? by_commas : undivided;
}

// The decimal marks in the columns that are read. They must agree, and leave no doubt.
class DecimalMarks {
 public:
  void note(Notation notation, std::size_t line, std::string_view field) {
    if (notation > Notation::whole && !first_.contains(notation))
      first_[notation] = fmt::format("{:.40} on line {}", field, line);
  }

  void check(const std::string& file, char separator) const {
    const auto comma = first_.lower_bound(Notation::comma);
    if (comma == first_.end()) return;
    if (first_.contains(Notation::point)) {
      throw BadInput(
          "{} has numbers with a point ({}) and with a comma ({}); save it with one decimal mark "
          "and no thousands separators",
          file, first_.at(Notation::point), comma->second);
    }
    if (comma->first == Notation::comma_or_thousands && separator != ';') {
      throw BadInput(
          "{}: the comma in {} may be a decimal mark or a thousands separator; save the numbers "
          "with a decimal point, and no separators",
          file, comma->second);
    }
  }

 private:
  std::map<Notation, std::string> first_;
};

class DataFile final : public DataReader {
 public:
  DataFile(const std::filesystem::path& path, std::span<const std::string> wanted) : csv_(path) {
    name_ = path;
    std::string_view head = csv_.peek(head_size);
    if (head.size() == head_size) head = head.substr(0, head.find_last_of("\r\n") + 1);
    const Preview preview = choose_separator(head, wanted);
    if (preview.numeric().empty()) {
      throw BadInput(
          "{} has no column of numbers. Its fields must be separated by commas, semicolons or tabs",
          name_);
    }
    separator_ = preview.separator();
    csv_.set_separator(separator_);
    if (const auto header = preview.find_header(wanted)) {
      headings_ = preview.records()[*header].fields;
      header_line_ = preview.records()[*header].line;
    } else {
      for (const Record& record : preview.records()) {
        while (headings_.size() < record.fields.size())
          headings_.push_back(fmt::format("column {}", headings_.size() + 1));
      }
    }
    for (const std::size_t c : preview.numeric()) {
      const bool row_numbers = c == 0 && (headings_[0].empty() || headings_[0] == "rownames");
      if (c < headings_.size() && !row_numbers) numeric_.push_back(c);
    }
  }

 private:
  void read_rows(const Selection& selection) override {
    while (csv_.next()) {
      if (csv_.record().line > header_line_) take(csv_.record(), selection);
    }
    marks_.check(name_, separator_);
    refuse_total_row(selection);
  }

  // A spreadsheet's last row of totals would pass for one wild observation.
  void refuse_total_row(const Selection& selection) const {
    for (std::size_t c = 0; c < columns_.size() && columns_[c].size() > 3; ++c) {
      const double last = columns_[c].back();
      double sum = 0;
      double largest = 0;
      for (const double value : std::span(columns_[c]).first(columns_[c].size() - 1)) {
        sum += value;
        largest = std::max(largest, std::abs(value));
      }
      if (std::abs(last) <= largest || std::abs(last - sum) > 1e-3 * std::abs(sum)) continue;
      throw BadInput(
          "{}: the last row of column {:?} is the total of those above; delete that row, or move "
          "it up if it is an observation",
          name_, headings_[selection.numbers[c]]);
    }
  }

  void take(const Record& record, const Selection& selection) {
    if (record.fields.size() > headings_.size()) {
      throw BadInput(
          "{}: line {} has {} fields, but the header has {}; a field that holds the separator "
          "needs quotes",
          name_, record.line, record.fields.size(), headings_.size());
    }
    const auto miss = [&](std::size_t c) {
      const std::string_view field = record.field(c);
      miss_row(selection, fmt::format("line {}", record.line), c,
               field.empty() ? "is empty"
                             : fmt::format("is {:?}, which is not a number", field.substr(0, 40)));
    };
    row_.clear();
    for (const std::size_t c : selection.numbers) {
      const Reading reading = read_number(record.field(c));
      // Dropping 1,234.5 as if it were missing would leave out the largest values.
      if (reading.notation == Notation::text && has_thousands(record.field(c))) {
        throw BadInput(
            "{}: line {}, column {:?} is {:?}; save the numbers without thousands separators",
            name_, record.line, headings_[c], record.field(c).substr(0, 40));
      }
      if (!reading.is_number()) return miss(c);
      marks_.note(reading.notation, record.line, record.field(c));
      row_.push_back(reading.value);
    }
    if (!selection.groups) return add_row(row_, std::nullopt);
    const std::string label(record.field(*selection.groups));
    if (label.empty() || label == "NA") return miss(*selection.groups);
    add_row(row_, labels_.emplace(label, labels_.size()).first->second);
  }

  static bool has_thousands(std::string_view field) {
    std::string digits(field);
    std::erase_if(digits, [](char letter) {
      return std::string_view(",. '\u00a0\u202f").find(letter) != std::string_view::npos;
    });
    return read_number(digits).is_number();
  }

  CsvReader csv_;
  char separator_ = ',';
  std::size_t header_line_ = 0;
  DecimalMarks marks_;
  std::vector<double> row_;
  std::unordered_map<std::string, std::uint32_t> labels_;
};

}  // namespace

std::unique_ptr<DataReader> open_data_file(const std::filesystem::path& path,
                                           std::span<const std::string> wanted) {
  if (std::error_code error; std::filesystem::file_size(path, error) > file_size_max && !error)
    throw BadInput("{} is over 4 GiB, which is the limit", path.string());
  return std::make_unique<DataFile>(path, wanted);
}

}  // namespace advest
