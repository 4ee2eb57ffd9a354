#include "host/base/csv.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <new>
#include <sstream>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/base/spelling.hpp"

namespace advest {
namespace {

constexpr std::size_t chunk_bytes = 1 << 16;
constexpr std::streamoff record_size_max = 2 << 20;

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = text.size() + 1; text.size() < before;) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00a0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string csv_field(std::string text) {
  // A spreadsheet would take it for a formula.
  if (text.find_first_of("=+-@\t\r") == 0 && !read_number(text).is_number()) text.insert(0, "'");
  if (text.find_first_of(",\"\n\r") == std::string::npos) return text;
  std::string quoted(2 * text.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
  return quoted;
}

}  // namespace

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
  csv_init(&parser_, CSV_REPALL_NL);
  // By default a tab is a space too, but it may be the separator.
  csv_set_space_func(&parser_, [](unsigned char letter) { return letter == ' ' ? 1 : 0; });
}

void CsvReader::set_separator(char separator) {
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
}

std::string_view CsvReader::peek(std::size_t size) {
  if (const std::size_t kept = unread_.size(); kept < size && !stream_->eof()) {
    buffer_.erase(0, buffer_.size() - kept).resize(size);
    stream_->read(&buffer_[kept], static_cast<std::streamsize>(size - kept));
    if (stream_->bad() || (stream_->fail() && !stream_->eof()))
      throw BadInput("cannot read {}: {}", name_, std::generic_category().message(errno));
    buffer_.resize(kept + static_cast<std::size_t>(stream_->gcount()));
    unread_ = buffer_;
    if (unread_.find('\0') != std::string::npos) {
      throw BadInput(
          "{} is not text in UTF-8: it may be UTF-16, or a workbook. Save it as CSV in UTF-8",
          name_);
    }
  }
  return unread_.substr(0, size);
}

bool CsvReader::next() {
  std::vector<std::string>& fields = record_.fields;
  fields.clear();
  for (bool more = true; more && fields.empty();) {
    const std::streamoff begin = position_.offset;
    record_.line = position_.lines + 1;
    for (record_ended_ = false; more && !record_ended_;) {
      more = parse_line();
      if (position_.offset - begin <= record_size_max) continue;
      throw BadInput("{}: line {} begins a row of over 2 MiB; is a quotation mark left open?",
                     name_, record_.line);
    }
    record_.width = fields.size();
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
  }
  return !fields.empty();
}

void CsvReader::seek(Position position) {
  stream_->clear();
  stream_->seekg(position.offset);
  position_ = position;
  unread_ = {};
}

// libcsv is given one line at a time, so that we know where each record ends. Returns false at the
// end of the file.
bool CsvReader::parse_line() {
  if (unread_.empty() && peek(chunk_bytes).empty()) {
    csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&parser_, end_field, end_record, this) != 0)
      throw BadInput("{}: a quotation mark on line {} is never closed", name_, record_.line);
    csv_set_opts(&parser_, CSV_REPALL_NL);
    return false;
  }
  const auto is_ending = [](char letter) { return letter == '\n' || letter == '\r'; };
  const auto length = std::ranges::find_if(unread_, is_ending) - unread_.begin();
  const std::string_view line = unread_.substr(0, static_cast<std::size_t>(length) + 1);
  if (csv_parse(&parser_, line.data(), line.size(), end_field, end_record, this) != line.size())
    throw std::bad_alloc();
  unread_.remove_prefix(line.size());
  position_.offset += std::ssize(line);
  if (is_ending(line.back()) && !(position_.after_return && line == "\n")) ++position_.lines;
  position_.after_return = line.back() == '\r';
  return true;
}

void CsvReader::end_field(void* text, std::size_t size, void* self) {
  const std::string_view field(size == 0 ? "" : static_cast<const char*>(text), size);
  static_cast<CsvReader*>(self)->record_.fields.emplace_back(trimmed(field));
}

void CsvReader::end_record(int, void* self) { static_cast<CsvReader*>(self)->record_ended_ = true; }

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
  std::string text(field.substr(field.starts_with('+') ? 1 : 0));
  if (constexpr std::string_view minus = "\u2212"; text.starts_with(minus))
    text.replace(0, minus.size(), "-");
  Notation notation = text.find('.') == std::string::npos ? Notation::whole : Notation::point;
  if (const std::size_t comma = text.find(','); comma != std::string::npos) {
    const std::size_t first = text.starts_with('-') ? 1 : 0;
    const bool grouped =
        text.size() == comma + 4 && comma > first && comma <= first + 3 && text[first] != '0';
    notation = grouped ? Notation::comma_or_thousands : Notation::comma;
    text[comma] = '.';
  }
  if (const auto value = parsed<double>(text); value && std::isfinite(*value))
    return {notation, *value};
  static const TextList tokens{"", "NA", "N/A", "#N/A", "NaN", "null", "None", "."};
  return {find_spelling(field, tokens) ? Notation::missing : Notation::text, 0};
}

}  // namespace advest
