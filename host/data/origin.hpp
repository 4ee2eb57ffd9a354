// Where data comes from, and what the user has said about it.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "host/base/current_context.hpp"
#include "host/types/request.hpp"

namespace advest {

struct DataOrigin {
  std::string name;
  bool is_file = true;
  DataFormat format{};
  bool takes_options = false;  // Files of latents and of a truth's covariates have none.

  // Of a file's line, or a table's row.
  [[nodiscard]] std::string place(std::size_t number) const {
    return is_file ? fmt::format("line {}", number) : fmt::format("row {} (from 0)", number);
  }

  // The end of a message, such as "; --decimal comma says so".
  [[nodiscard]] std::string offer(std::string_view option, std::string_view value,
                                  std::string_view effect) const {
    return takes_options ? fmt::format("; {} {}", spelled(option, value), effect) : "";
  }
};

}  // namespace advest
