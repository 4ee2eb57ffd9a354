#include "host/base/expression.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>
#include <stdexcept>
#include <string>

#include "host/base/bad_input.hpp"

namespace advest {

// By recursive descent, with a function for each level of precedence.
class ParameterExpression::Parser {
 public:
  Parser(std::string_view text, const TextList& parameters)
      : text_(text), rest_(text), parameters_(parameters) {}

  std::vector<Step> read() {
    read_sum();
    if (!rest_.empty()) expected("an operator");
    return steps_;
  }

 private:
  static constexpr int depth_max = 100;

  [[noreturn]] void expected(std::string_view what) const {
    throw BadInput("{:?} needs {} {}", text_.substr(0, 200), what,
                   rest_.empty() ? "at its end" : fmt::format("before {:?}", rest_.substr(0, 20)));
  }

  bool take(std::string_view sign) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  void add(void (Parser::*read_right)(), double (*binary)(double, double)) {
    (this->*read_right)();
    steps_.push_back({.binary = binary});
  }

  void read_sum() {
    for (read_product();;) {
      if (take("+")) {
        add(&Parser::read_product, [](double a, double b) { return a + b; });
      } else if (take("-")) {
        add(&Parser::read_product, [](double a, double b) { return a - b; });
      } else {
        return;
      }
    }
  }

  void read_product() {
    for (read_power();;) {
      if (take("*")) {
        add(&Parser::read_power, [](double a, double b) { return a * b; });
      } else if (take("/")) {
        add(&Parser::read_power, [](double a, double b) { return a / b; });
      } else {
        return;
      }
    }
  }

  // As in mathematics, -a^2 is -(a^2), and a^b^c is a^(b^c).
  void read_power() {
    if (++depth_ > depth_max) expected("less nesting");
    if (take("-")) {
      read_power();
      steps_.push_back({.unary = [](double a) { return -a; }});
    } else if (take("+")) {
      read_power();
    } else {
      read_operand();
      if (take("^") || take("**"))
        add(&Parser::read_power, [](double a, double b) { return std::pow(a, b); });
    }
    --depth_;
  }

  void read_bracket() {
    read_sum();
    if (!take(")")) expected("a closing bracket");
  }

  void read_operand() {
    if (take("(")) return read_bracket();
    const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    const std::string word(rest_.begin(), std::ranges::find_if_not(rest_, in_name));
    if (word.empty() || std::isdigit(static_cast<unsigned char>(word[0])) != 0)
      return read_number();
    rest_.remove_prefix(word.size());
    if (take("(")) return read_call(word);
    const auto found = std::ranges::find(parameters_, word);
    if (found == parameters_.end())
      throw BadInput("unknown parameter; it {:.400}", not_one_of(word, parameters_));
    steps_.push_back({.parameter = found - parameters_.begin()});
  }

  void read_number() {
    double number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error != std::errc{}) expected("a number or a parameter");
    rest_.remove_prefix(end - rest_.data());
    steps_.push_back({.number = number});
  }

  void read_call(const std::string& name) {
    static const std::map<std::string, double (*)(double)> functions{
        {"abs", [](double a) { return std::abs(a); }},
        {"exp", [](double a) { return std::exp(a); }},
        {"log", [](double a) { return std::log(a); }},
        {"sqrt", [](double a) { return std::sqrt(a); }},
        {"tanh", [](double a) { return std::tanh(a); }}};
    if (!functions.contains(name)) {
      TextList known;
      for (const auto& [each, function] : functions) known.push_back(each);
      throw BadInput("unknown function; it {:.400}", not_one_of(name, known));
    }
    read_bracket();
    steps_.push_back({.unary = functions.at(name)});
  }

  std::string_view text_;
  std::string_view rest_;
  const TextList& parameters_;
  std::vector<Step> steps_;
  int depth_ = 0;
};

ParameterExpression::ParameterExpression(std::string_view text, const TextList& parameters)
    : steps_(Parser(text, parameters).read()) {}

double ParameterExpression::operator()(std::span<const double> values) const {
  std::vector<double> stack;
  for (const Step& step : steps_) {
    if (step.binary != nullptr) {
      const double right = stack.back();
      stack.pop_back();
      stack.back() = step.binary(stack.back(), right);
    } else if (step.unary != nullptr) {
      stack.back() = step.unary(stack.back());
    } else if (step.parameter < std::ssize(values)) {
      stack.push_back(step.parameter < 0 ? step.number : values[step.parameter]);
    } else {
      throw std::invalid_argument("an expression needs a value for each parameter");
    }
  }
  return stack.back();
}

}  // namespace advest
