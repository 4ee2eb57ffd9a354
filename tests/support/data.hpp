// Reads the plain CSV files in tests/data.
#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace advest::testing {

using Fields = std::vector<std::string>;

// Without the header.
inline std::vector<Fields> read_rows(const std::filesystem::path& path) {
  std::ifstream file(path);
  REQUIRE_MESSAGE(file.is_open(), "run the tests from the project's root: ", path.string());
  std::vector<Fields> rows;
  std::string text;
  std::getline(file, text);
  while (std::getline(file, text)) {
    std::istringstream fields(text);
    rows.emplace_back();
    for (std::string field; std::getline(fields, field, ',');) rows.back().push_back(field);
  }
  return rows;
}

template <class Real>
std::vector<Real> read_column(const std::filesystem::path& path, std::size_t column) {
  std::vector<Real> values;
  for (const Fields& row : read_rows(path)) {
    values.push_back(static_cast<Real>(std::stod(row[column])));
  }
  return values;
}

}  // namespace advest::testing
