#include "host/data/file_kind.hpp"

#include <array>

#include "host/base/bad_input.hpp"

namespace advest {
namespace {

using namespace std::string_view_literals;

struct FileKind {
  std::string_view signature;
  std::string_view description;
  std::string_view pandas_reader;
  std::string_view keywords{};
};

constexpr std::array file_kinds{
    FileKind{"\x1f\x8b", "compressed by gzip", "read_csv", ", compression=\"gzip\""},
    FileKind{"BZh91AY", "compressed by bzip2", "read_csv", ", compression=\"bz2\""},
    FileKind{"\xfd\x37zXZ", "compressed by xz", "read_csv", ", compression=\"xz\""},
    FileKind{"\x28\xb5\x2f\xfd", "compressed by zstd", "read_csv", ", compression=\"zstd\""},
    FileKind{"\xd0\xcf\x11\xe0", "an Excel workbook", "read_excel"},
    FileKind{"<stata_dta>", "a Stata file", "read_stata"},
    FileKind{"ARROW1\0"sv, "a Feather file", "read_feather"},
    FileKind{"$FL2@", "an SPSS file", "read_spss"},
};

[[noreturn]] void refuse_kind(const std::string& name, const FileKind& kind) {
  throw BadInput(
      "{} is {}, not plain text. Save it as CSV, or fit it from Python: "
      "advest.fit(pandas.{}({:?}{}), model=...)",
      name, kind.description, kind.pandas_reader, name, kind.keywords);
}

}  // namespace

void require_text_file(const std::string& name, std::string_view head) {
  for (const FileKind& kind : file_kinds) {
    if (head.starts_with(kind.signature)) refuse_kind(name, kind);
  }
  const auto has = [&](std::string_view part) { return head.find(part) != std::string::npos; };
  if (head.starts_with("PK\3\4")) {
    if (has("xl/") || has("[Content_Types].xml"))
      refuse_kind(name, {"", "an Excel workbook", "read_excel"});
    if (has("opendocument.spreadsheet"))
      refuse_kind(name, {"", "an OpenDocument spreadsheet", "read_excel"});
    refuse_kind(name, {"", "a zip archive", "read_csv", ", compression=\"zip\""});
  }
  if (!has("\0"sv)) return;
  // Before Stata 13, a file began with its format's number, its byte order and a 1.
  if (head.size() > 2 && head[0] >= 102 && head[0] <= 115 && head[1] > 0 && head[1] <= 2 &&
      head[2] == 1)
    refuse_kind(name, {"", "a Stata file", "read_stata"});
  if (head.starts_with("PAR1")) refuse_kind(name, {"", "a Parquet file", "read_parquet"});
  throw BadInput("{} is not text in UTF-8: it may be UTF-16. Save it as CSV in UTF-8", name);
}

}  // namespace advest
