// The one table of options. It gives the command's flags, a study's keys and Python's keywords.
// To add an option, add a row to `options_of` that points to the member which holds its value.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/request/field.hpp"
#include "host/request/request.hpp"

namespace advest {

// Where an option may be given. An option has several of these bits.
namespace in {
inline constexpr unsigned fit = 1 << 0;
inline constexpr unsigned simulate = 1 << 1;
inline constexpr unsigned run = 1 << 2;
inline constexpr unsigned theory = 1 << 3;
inline constexpr unsigned merge = 1 << 4;
inline constexpr unsigned report = 1 << 5;
inline constexpr unsigned reproduce = 1 << 6;
inline constexpr unsigned top = 1 << 7;  // In a study's file, above its sections.
inline constexpr unsigned truth = 1 << 8;
inline constexpr unsigned estimator = 1 << 9;
inline constexpr unsigned shell_only = 1 << 10;  // Python has no such keyword.
inline constexpr unsigned study = top | truth | estimator;
}  // namespace in

struct Option {
  std::string_view name;  // With underscores. Each front end spells it in its own way.
  unsigned places;
  Field field;
  std::string_view help;
  // Whether it affects a study's cell. Cells that differ only in options that do not are merged.
  bool (*applies)(const UserRequest&) = [](const UserRequest&) { return true; };

  // Throws BadOption for a value that is of the wrong type or out of range.
  void set(const OptionValue& given) const { field.store(field.checked(name, given)); }
  // The help, with any choices and the default.
  [[nodiscard]] std::string description() const;
  // Its section in a study's file, which is empty at the top.
  [[nodiscard]] std::string_view section() const;
};

// The options that may be given in any of `places`. Each refers to a member of `request`. In a
// study's grid, a later one varies faster.
std::vector<Option> options_of(UserRequest& request, unsigned places = ~0U);

// Checks every option that is set, puts names into our spelling, and chooses the method.
UserRequest checked_request(UserRequest request);

}  // namespace advest
