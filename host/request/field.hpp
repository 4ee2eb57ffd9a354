// A member of a request, with the values that it accepts. Front ends set it without knowing its
// type.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "host/base/spelling.hpp"
#include "host/types/request.hpp"

namespace advest {

// std::monostate is the value of an option that is not set.
using OptionValue = std::variant<std::monostate, bool, std::int64_t, double, std::string, TextList,
                                 NamedValues, Layers, Shard, const Table*>;

inline bool is_set(const OptionValue& value) {
  return !std::holds_alternative<std::monostate>(value);
}

// As results and messages show it, such as "0.5", "js" or "16x16".
std::string value_text(const OptionValue& value);

enum class FieldType : std::uint8_t {
  flag,
  whole,             // A whole number in a range.
  positive,          // A finite number above 0.
  bytes,             // A size, such as 512MiB.
  choice,            // One of several names.
  choice_or_header,  // That, or a header's path.
  model_or_file,     // That, or a saved model's path.
  text,
  data,          // A CSV file's path, or a table.
  list,          // Names, such as those of columns.
  named_values,  // Numbers for parameters.
  widths,        // A network's layers.
  shard,
};

struct Field {
  FieldType type;
  OptionValue value;                              // What the member held when the field was made.
  std::function<void(const OptionValue&)> store;  // Sets the member to a value from `checked`.
  TextList choices{};
  std::int64_t min = 0;
  std::int64_t max = 0;
  // What the member means when it is not set. Users may give a word that is no choice, such as
  // "auto".
  OptionValue unset{};

  template <class Member>
  Field(FieldType field_type, Member& member)
      : type(field_type),
        value(get(member)),
        store([&member](const OptionValue& given) { set(member, given); }) {}

  // The value in the member's own type and spelling. Any type may be given as text. Throws
  // BadOption, which names `option`.
  [[nodiscard]] OptionValue checked(std::string_view option, const OptionValue& given) const;

  // Whether `text` is a path that it takes in the place of one of its choices.
  [[nodiscard]] bool names_file(std::string_view text) const;
  // Whether `text` is the word for leaving it unset.
  [[nodiscard]] bool means_unset(std::string_view text) const;
  // The default, if the field was made from a new request.
  [[nodiscard]] const OptionValue& fallback() const { return is_set(value) ? value : unset; }

 private:
  template <class T>
  static OptionValue get(const T& member) {
    if constexpr (requires { member.has_value(); }) {
      return member ? get(*member) : OptionValue{};
    } else if constexpr (std::is_enum_v<T>) {
      return std::string(names(member).at(static_cast<std::size_t>(member)));
    } else if constexpr (std::is_same_v<T, DataSource>) {
      return member.table != nullptr ? OptionValue(member.table) : get(member.file);
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      return static_cast<std::int64_t>(member);
    } else if constexpr (requires { member.empty(); }) {
      return member.empty() ? OptionValue{} : OptionValue(member);
    } else {
      return member;
    }
  }

  template <class T>
  static void set(T& member, const OptionValue& given) {
    if (!is_set(given)) {
      member = T{};
    } else if constexpr (requires { member.has_value(); }) {
      set(member.emplace(), given);
    } else if constexpr (std::is_enum_v<T>) {
      const auto known = names(member);
      member =
          static_cast<T>(std::ranges::find(known, std::get<std::string>(given)) - known.begin());
    } else if constexpr (std::is_same_v<T, DataSource>) {
      const auto* const table = std::get_if<const Table*>(&given);
      member = table != nullptr ? T(**table) : T(std::get<std::string>(given));
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      member = static_cast<T>(std::get<std::int64_t>(given));
    } else {
      member = std::get<T>(given);
    }
  }
};

}  // namespace advest
