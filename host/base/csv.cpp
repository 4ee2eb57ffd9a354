#include "host/base/csv.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <sstream>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/base/spelling.hpp"

namespace advest {
namespace {

constexpr std::size_t chunk_bytes = 1 << 16;
constexpr std::streamoff record_size_max = 2 << 20;

bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

// The first from `at` on, or else the text's size. It looks only a short way at a time, since a
// file may lack either kind.
std::size_t line_end(std::string_view text, std::size_t at) {
  constexpr std::size_t window = 256;
  for (; at < text.size(); at += window) {
    const std::string_view part = text.substr(at, window);
    const std::size_t feed = part.find('\n');
    const std::size_t first = std::min(feed, part.substr(0, feed).find('\r'));
    if (first != std::string::npos) return at + first;
  }
  return text.size();
}

std::string_view without_spaces(std::string_view text) {
  for (std::size_t before = text.size() + 1; text.size() < before;) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00a0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

inline std::string_view trimmed(std::string_view text) {
  const auto is_plain = [](char letter) { return letter > ' ' && letter <= '~'; };
  const bool plain = text.empty() || (is_plain(text.front()) && is_plain(text.back()));
  return plain ? text : without_spaces(text);
}

std::string csv_field(std::string text) {
  // A spreadsheet would take it for a formula.
  if (text.find_first_of("=+-@\t\r") == 0 && !read_number(text).is_number()) text.insert(0, "'");
  if (text.find_first_of(",\"\n\r") == std::string::npos) return text;
  return '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

// Appends a quoted field's text, from `at`. Returns the place after its closing mark, or npos.
std::size_t unquote(std::string_view line, std::size_t at, std::string& text) {
  for (;;) {
    const std::size_t mark = line.find('"', at);
    text += line.substr(at, mark - at);
    if (mark == std::string::npos) return mark;
    if (line[mark + 1] != '"') return mark + 1;
    text += '"';
    at = mark + 2;
  }
}

}  // namespace

Record copy_of(const RecordView& view) {
  return {view.line,
          {view.fields.begin(), view.fields.end()},
          view.width,
          view.starts_quoted,
          view.has_stray_quote,
          view.spans_lines};
}

CsvReader::CsvReader(const std::filesystem::path& path)
    : CsvReader(path.string(), std::make_unique<std::ifstream>(path, std::ios::binary)) {}

CsvReader::CsvReader(std::string name, std::string_view text)
    : CsvReader(std::move(name), std::make_unique<std::istringstream>(std::string(text))) {}

CsvReader::CsvReader(std::string name, std::unique_ptr<std::istream> stream)
    : name_(std::move(name)), stream_(std::move(stream)) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (peek(chunk_bytes).starts_with(byte_order_mark)) {
    unread_.remove_prefix(byte_order_mark.size());
    position_.offset = byte_order_mark.size();
  }
}

std::string_view CsvReader::peek(std::size_t size) {
  // A chunk at a time, so that a short file touches little memory.
  while (unread_.size() < size && !stream_->eof()) {
    const std::size_t kept = unread_.size();
    const std::size_t more = std::min(size - kept, chunk_bytes);
    buffer_.erase(0, buffer_.size() - kept).reserve(size);
    buffer_.resize(kept + more);
    stream_->read(&buffer_[kept], static_cast<std::streamsize>(more));
    if (stream_->bad() || (stream_->fail() && !stream_->eof()))
      throw BadInput("cannot read {}: {}", name_, std::generic_category().message(errno));
    buffer_.resize(kept + static_cast<std::size_t>(stream_->gcount()));
    unread_ = buffer_;
  }
  return unread_.substr(0, size);
}

bool CsvReader::next() {
  while (next_or_blank()) {
    if (!record_.fields.empty()) return true;
  }
  return false;
}

bool CsvReader::next_or_blank() {
  std::vector<std::string_view>& fields = record_.fields;
  fields.clear();
  kept_.clear();
  if (position_.after_return && peek(1) == "\n") take_line();
  const std::streamoff begin = position_.offset;
  record_.line = position_.lines + 1;
  record_.starts_quoted = record_.has_stray_quote = record_.spans_lines = false;
  for (std::size_t kept = 0;; record_.spans_lines = true) {
    std::string_view line = take_line();
    if (line.empty() && !record_.spans_lines) return false;
    if (line.empty())
      throw BadInput("{}: a quotation mark on line {} is never closed", name_, record_.line);
    if (position_.offset - begin > record_size_max) {
      throw BadInput("{}: line {} begins a row of over 2 MiB; is a quotation mark left open?",
                     name_, record_.line);
    }
    if (line.find('\0') != std::string::npos) {
      throw BadInput(
          "{} is not text in UTF-8: it may be UTF-16, or a workbook. Save it as CSV in UTF-8",
          name_);
    }
    if (!is_line_end(line.back())) line = keep(std::string(line) + '\n');
    if (split(line)) break;
    // The next line may take this one's place in the buffer.
    for (; kept < fields.size(); ++kept) fields[kept] = keep(fields[kept]);
  }
  record_.width = fields.size();
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return true;
}

void CsvReader::seek(Position position) {
  stream_->clear();
  stream_->seekg(position.offset);
  position_ = position;
  unread_ = {};
}

// The next line with its ending, or as much as exceeds a record's limit. It is empty at the end.
std::string_view CsvReader::take_line() {
  std::size_t length = 0;
  for (;;) {
    length = line_end(unread_, length);
    if (length < unread_.size() || std::cmp_greater(length, record_size_max)) break;
    if (peek(length + chunk_bytes).size() == length) break;
  }
  const std::string_view line = unread_.substr(0, length + 1);
  if (line.empty()) return line;
  unread_.remove_prefix(line.size());
  position_.offset += std::ssize(line);
  if (is_line_end(line.back()) && !(position_.after_return && line == "\n")) ++position_.lines;
  position_.after_return = line.back() == '\r';
  return line;
}

// Adds the fields of a line, which has its ending. Returns false if the last one's quotation is
// open. A field with a stray mark is read as plain text, so that it cannot swallow the rows that
// follow.
bool CsvReader::split(std::string_view line) {
  std::vector<std::string_view>& fields = record_.fields;
  const std::size_t end = line.size() - 1;
  const auto after_spaces = [&](std::size_t at) {
    while (separator_ != ' ' && line[at] == ' ') ++at;
    return at;
  };
  const auto ends_field = [&](std::size_t at) { return at == end || line[at] == separator_; };
  const bool has_marks = line.find('"') != std::string::npos;
  bool goes_on = record_.spans_lines;
  if (!goes_on && after_spaces(0) == end) return true;

  for (std::size_t at = 0; at <= end; ++at, goes_on = false) {
    const std::size_t start = after_spaces(at);
    if (goes_on || line[start] == '"') {
      if (!goes_on) quoted_.clear();
      record_.starts_quoted |= fields.empty();
      const std::size_t closed = unquote(line, goes_on ? 0 : start + 1, quoted_);
      if (closed == std::string::npos) return false;
      if (at = after_spaces(closed); ends_field(at)) {
        fields.push_back(keep(trimmed(quoted_)));
        continue;
      }
      if (goes_on) {
        throw BadInput("{}: a quotation mark on line {} is never closed, or not before line {}",
                       name_, record_.line, position_.lines);
      }
    }
    at = std::min(line.find(separator_, start), end);
    if (at == start && separator_ == ' ') continue;
    const std::string_view field = trimmed(line.substr(start, at - start));
    if (has_marks && field.find('"') != std::string::npos) {
      record_.has_stray_quote = true;
      record_.starts_quoted |= fields.empty() && field.starts_with('"');
    }
    fields.emplace_back(field.data(), field.size());
  }
  return true;
}

std::string csv_header(const Table& table) {
  TextList fields = names_of(table.columns);
  for (std::string& field : fields) field = csv_field(field);
  return fmt::format("{}\n", fmt::join(fields, ","));
}

void write_csv_rows(const Table& table, const std::function<void(std::string_view)>& write,
                    std::string_view missing) {
  std::vector<std::vector<std::string>> labels;
  for (const Table::Column& column : table.columns)
    std::ranges::transform(column.labels, std::back_inserter(labels.emplace_back()), csv_field);
  fmt::memory_buffer text;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (std::size_t c = 0; c < labels.size(); ++c) {
      const double value = table.columns[c].values[row];
      if (std::isnan(value)) {
        text.append(missing);
      } else if (!labels[c].empty()) {
        text.append(labels[c][static_cast<std::size_t>(value)]);
      } else {
        fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), value);
      }
      text.push_back(c + 1 < labels.size() ? ',' : '\n');
    }
    if (text.size() < chunk_bytes && row + 1 < table.rows()) continue;
    write({text.data(), text.size()});
    text.clear();
  }
}

std::string csv_text(const Table& table) {
  std::string text = csv_header(table);
  write_csv_rows(table, [&](std::string_view rows) { text += rows; });
  return text;
}

Reading read_number(std::string_view field) {
  using namespace std::string_view_literals;
  double sign = 1;
  for (const std::string_view mark : {"-"sv, "+"sv, "\u2212"sv}) {
    if (!field.starts_with(mark)) continue;
    field.remove_prefix(mark.size());
    sign = mark == "+" ? 1 : -1;
    break;
  }
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const auto digits =
      static_cast<std::size_t>(std::ranges::find_if_not(field, is_digit) - field.begin());
  const char mark = digits < field.size() ? field[digits] : '\0';
  const bool grouped = field.size() == digits + 4 && digits >= 1 && digits <= 3 &&
                       field[0] != '0' && std::ranges::all_of(field.substr(digits + 1), is_digit);
  Notation notation = Notation::whole;
  std::string with_point;
  if (mark == '.') {
    notation = grouped ? Notation::point_or_thousands : Notation::point;
  } else if (mark == ',') {
    notation = grouped ? Notation::comma_or_thousands : Notation::comma;
    with_point = field;
    with_point[digits] = '.';
    field = with_point;
  } else if (digits == 0) {
    return {Notation::text, 0};
  }
  const auto value = parsed<double>(field);
  return value ? Reading{notation, sign * *value} : Reading{Notation::text, 0};
}

}  // namespace advest
