#include <doctest/doctest.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <random>
#include <string>

#include "host/base/bad_input.hpp"
#include "host/base/csv.hpp"
#include "host/base/file.hpp"
#include "host/data/model_data.hpp"

namespace advest {
namespace {

// Two outcomes and a covariate.
Selected read_wages(const DataSource& source, bool drop_missing) {
  ModelInfo model{};
  model.outcomes = 2;
  model.covariates = 1;
  return read_model_data({source, {"works", "wage"}, {"age"}, drop_missing, {"Wage"}}, model, "")
      .selected;
}

TEST_CASE("an unobserved outcome is kept as NaN, while other missing values are not") {
  const auto path = std::filesystem::temp_directory_path() / fmt::format("wages-{}.csv", getpid());
  replace_file(path, "age,wage,works\n30,12.5,TRUE\n40,,FALSE\nNA,9.5,TRUE\n50,NA,FALSE\n");
  const Table table{
      {{"age", {30, 40, NAN, 50}}, {"wage", {12.5, NAN, 9.5, NAN}}, {"works", {1, 0, 1, 0}}}};
  for (const DataSource& source : {DataSource(path.string()), DataSource(table)}) {
    CAPTURE(source.file);
    CHECK_THROWS_AS(read_wages(source, false), BadInput);
    const Selected read = read_wages(source, true);
    REQUIRE(read.sample.rows == 3);
    CHECK(read.dropped == 1);
    CHECK(read.sample.column(0)[0] == 1);
    CHECK(read.sample.column(1)[0] == 12.5);
    CHECK(std::isnan(read.sample.column(1)[1]));
    CHECK(std::isnan(read.sample.column(1)[2]));
    CHECK(read.sample.column(2)[2] == 50);
    CHECK(read.bytes() == 9 * sizeof(double));
  }
  std::filesystem::remove(path);
}

TEST_CASE("any text that is written as CSV is read back as it was") {
  constexpr std::string_view letters = "a\",\n\r ";
  std::mt19937 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    Table table;
    std::vector<std::string> names(1 + random() % 4, "<");
    for (std::string& name : names) {
      for (auto length = random() % 6; length > 0; --length)
        name += letters[random() % letters.size()];
      table.columns.push_back({.name = name += '>'});
    }
    CsvReader reader("text", csv_header(table));
    REQUIRE(reader.next());
    CHECK(copy_of(reader.record()).fields == names);
    CHECK_FALSE(reader.next());
  }
}

TEST_CASE("a row keeps its first fields when a later one runs past the reader's buffer") {
  const std::string note = "<" + std::string(3000, '\n') + ">";
  constexpr int rows = 200;
  std::string text;
  for (int row = 0; row < rows; ++row) text += fmt::format("{0},\"q{0}\",\"{1}\",end\n", row, note);
  CsvReader reader("text", text);
  for (int row = 0; row < rows; ++row) {
    REQUIRE(reader.next());
    const std::vector<std::string> fields{std::to_string(row), fmt::format("q{}", row), note,
                                          "end"};
    REQUIRE(copy_of(reader.record()).fields == fields);
  }
  CHECK_FALSE(reader.next());
}

}  // namespace
}  // namespace advest
