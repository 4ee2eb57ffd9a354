#include "host/report/csv_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>
#include <limits>
#include <system_error>
#include <utility>

#include "host/base/bad_input.hpp"

namespace advest {
namespace {

constexpr std::size_t line_size_max = 1 << 16;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view saving_advice =
    "a spreadsheet must save it as CSV in UTF-8, with commas between fields and points in numbers";

void free_parser(csv_parser* parser) {
  csv_free(parser);
  delete parser;
}

void add_field(void* text, std::size_t size, void* fields) {
  static_cast<std::vector<std::string>*>(fields)->emplace_back(
      std::string_view(static_cast<const char*>(text), size));
}

}  // namespace

std::optional<double> to_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || std::isnan(value)) return {};
  return value;
}

bool same_field(std::string_view a, std::string_view b) {
  if (a == b) return true;
  const auto x = to_number(a);
  const auto y = to_number(b);
  // A spreadsheet keeps 15 digits.
  return x && y && std::abs(*x - *y) <= 1e-14 * std::fmin(std::abs(*x), std::abs(*y));
}

CsvReader::CsvReader(const std::filesystem::path& path)
    : CsvReader(path.string(), std::make_unique<std::ifstream>(path, std::ios::binary)) {}

CsvReader::CsvReader(std::string name, std::unique_ptr<std::istream> stream)
    : name_(std::move(name)),
      stream_(std::move(stream)),
      parser_(new csv_parser{}, free_parser),
      line_(line_size_max, '\0') {
  csv_init(parser_.get(), 0);
  if (!read_line()) throw BadInput("{} is empty", name_);
  headings_ = fields_;
}

std::size_t CsvReader::column(std::string_view heading) const {
  const auto count = std::ranges::count(headings_, heading);
  if (count > 1) throw BadInput("{}: there are {} columns named {}", name_, count, heading);
  if (count == 0) {
    const bool unsplit = std::ranges::count(headings_, "") + 1 >= std::ssize(headings_);
    throw BadInput("{}: the first row has no column named {}{}", name_, heading,
                   unsplit ? fmt::format("; {}, and the header on top", saving_advice) : "");
  }
  return static_cast<std::size_t>(std::ranges::find(headings_, heading) - headings_.begin());
}

bool CsvReader::next() {
  if (!read_line()) return false;
  if (fields_.size() != headings_.size()) {
    refuse(fmt::format("this row has {} fields, and the header has {}", fields_.size(),
                       headings_.size()));
  }
  return true;
}

double CsvReader::number(std::size_t column) const {
  if (fields_[column].empty()) return std::numeric_limits<double>::quiet_NaN();
  if (const auto value = to_number(fields_[column])) return *value;
  refuse(fmt::format("{} is {:?}, which is not a plain number; {}", headings_[column],
                     fields_[column].substr(0, 40), saving_advice));
}

void CsvReader::seek(Position position) {
  stream_->clear();
  stream_->seekg(position.offset);
  position_ = position;
}

void CsvReader::refuse(std::string_view reason) const {
  throw BadInput("{}:{}: {}", name_, position_.line, reason);
}

bool CsvReader::read_line() {
  do {
    stream_->getline(line_.data(), line_size_max);
    const std::streamsize size = stream_->gcount();
    if (size == 0 && stream_->eof()) return false;
    if (size == 0 || stream_->bad()) {
      throw BadInput("cannot read {}: {}", name_, std::generic_category().message(errno));
    }
    std::string_view line(line_.data(), static_cast<std::size_t>(size - (stream_->good() ? 1 : 0)));
    position_ = {position_.offset + size, position_.line + 1};
    if (stream_->fail() || line.find('\0') != line.npos ||
        line.find('\r') < line.find_last_not_of('\r') + 1) {
      refuse(fmt::format("this is not a line of text; {}", saving_advice));
    }
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    fields_.clear();
    if (csv_parse(parser_.get(), line.data(), line.size(), add_field, nullptr, &fields_) !=
            line.size() ||
        csv_fini(parser_.get(), add_field, nullptr, &fields_) != 0) {
      refuse(csv_strerror(csv_error(parser_.get())));
    }
  } while (std::ranges::all_of(fields_, &std::string::empty));
  return true;
}

}  // namespace advest
