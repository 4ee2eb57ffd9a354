#include "host/base/records.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <new>
#include <utility>

#include "host/base/spelling.hpp"

namespace advest {
namespace {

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

}  // namespace

RecordParser::RecordParser(char separator) {
  if (csv_init(&parser_, CSV_REPALL_NL) != 0) throw std::bad_alloc();
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  csv_set_space_func(&parser_, [](unsigned char letter) { return letter == ' ' ? 1 : 0; });
}

void RecordParser::feed(std::string_view text) {
  open_bytes_ += text.size();
  if (csv_parse(&parser_, text.data(), text.size(), end_field, end_record, this) != text.size())
    throw std::bad_alloc();
}

bool RecordParser::finish() {
  csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
  return csv_fini(&parser_, end_field, end_record, this) == 0;
}

void RecordParser::end_field(void* text, std::size_t size, void* self) {
  RecordParser& parser = *static_cast<RecordParser*>(self);
  const std::string_view field(size == 0 ? "" : static_cast<const char*>(text), size);
  parser.open_.fields.emplace_back(trimmed(field));
  parser.line_ += static_cast<std::size_t>(std::ranges::count(field, '\n'));
  parser.after_return_ = false;
}

void RecordParser::end_record(int terminator, void* self) {
  RecordParser& parser = *static_cast<RecordParser*>(self);
  if (!std::exchange(parser.after_return_, terminator == '\r') || terminator != '\n')
    ++parser.line_;
  std::vector<std::string>& fields = parser.open_.fields;
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  const std::size_t width = fields.size();
  if (width > 0) parser.records_.push_back(std::move(parser.open_));
  parser.open_ = {parser.line_, {}};
  parser.open_.fields.reserve(width);
  parser.open_bytes_ = 0;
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
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc{} && end == text.data() + text.size() && std::isfinite(value))
    return {notation, value};
  constexpr std::array<std::string_view, 8> tokens{"",    "NA",   "N/A",  "#N/A",
                                                   "NaN", "null", "None", "."};
  return {find_spelling(field, tokens) ? Notation::missing : Notation::text, 0};
}

}  // namespace advest
