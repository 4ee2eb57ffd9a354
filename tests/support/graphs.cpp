#include "tests/support/graphs.hpp"

#include <cmath>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "host/model/graph_model.hpp"
#include "kernels/cpu/backend.hpp"

namespace advest::testing {
namespace {

using Wide = long double;

Wide plain_cdf(Wide z) { return std::erfc(-z / std::sqrt(2.0L)) / 2; }

Wide quantile_by_bisection(Wide p) {
  if (p == 0 || p == 1) return (2 * p - 1) * HUGE_VALL;
  if (!(p > 0 && p < 1)) return std::nanl("");
  if (p >= 0.5L) return p == 0.5L ? 0 : -quantile_by_bisection(1 - p);
  Wide low = -40;
  Wide high = 0;
  for (int step = 0; step < 100; ++step) {
    const Wide z = (low + high) / 2;
    const bool below = p < 0.25L ? plain_cdf(z) < p : std::erf(z / std::sqrt(2.0L)) < 2 * p - 1;
    (below ? low : high) = z;
  }
  return low;
}

Wide plain_operation(std::string_view kind, Wide a, Wide b, Wide c) {
  if (kind == "add") return a + b;
  if (kind == "subtract") return a - b;
  if (kind == "multiply") return a * b;
  if (kind == "divide") return a / b;
  if (kind == "negative") return -a;
  if (kind == "abs") return std::abs(a);
  if (kind == "sign") return a > 0 ? 1 : a < 0 ? -1 : a;
  if (kind == "sqrt") return std::sqrt(a);
  if (kind == "exp") return std::exp(a);
  if (kind == "expm1") return std::expm1(a);
  if (kind == "log") return std::log(a);
  if (kind == "log1p") return std::log1p(a);
  if (kind == "sin") return std::sin(a);
  if (kind == "cos") return std::cos(a);
  if (kind == "tanh") return std::tanh(a);
  if (kind == "arctan") return std::atan(a);
  if (kind == "erf") return std::erf(a);
  if (kind == "erfc") return std::erfc(a);
  if (kind == "ndtr") return plain_cdf(a);
  if (kind == "ndtri") return quantile_by_bisection(a);
  if (kind == "expit") return 1 / (1 + std::exp(-a));
  if (kind == "floor") return std::floor(a);
  if (kind == "rint") return std::rint(a);
  if (kind == "power") return std::pow(a, b);
  if (kind == "maximum") return std::isunordered(a, b) ? not_a_number : std::max(a, b);
  if (kind == "minimum") return std::isunordered(a, b) ? not_a_number : std::min(a, b);
  if (kind == "less") return a < b ? 1 : 0;
  if (kind == "less_equal") return a <= b ? 1 : 0;
  if (kind == "equal") return a == b ? 1 : 0;
  if (kind == "where") return a != 0 ? b : c;
  throw std::logic_error("no such operation");
}

}  // namespace

int WrittenGraph::operator()(const std::string& kind, std::vector<int> operands) {
  nodes_.push_back({kind, std::move(operands), 0});
  return size() - 1;
}

int WrittenGraph::constant(double value) {
  nodes_.push_back({"constant", {}, value});
  return size() - 1;
}

std::string WrittenGraph::json() const {
  std::ostringstream out;
  out.precision(17);
  const auto list = [&](const char* key, std::size_t count, const auto& write) {
    out << ",\"" << key << "\":[";
    for (std::size_t i = 0; i < count; ++i) {
      out << (i == 0 ? "" : ",");
      write(i);
    }
    out << "]";
  };
  out << R"({"format":"advest-model","version":1,"name":"written")";
  list("parameters", parameters, [&](std::size_t j) { out << R"({"name":"p)" << j << "\"}"; });
  list("latents", latents, [&](std::size_t) { out << "\"normal\""; });
  list("covariates", covariates, [&](std::size_t c) { out << "\"x" << c << "\""; });
  list("nodes", nodes_.size(), [&](std::size_t i) {
    const auto& [kind, operands, value] = nodes_[i];
    out << "[\"" << kind << "\"";
    for (const int operand : operands) out << "," << operand;
    const char* const quote = std::isfinite(value) ? "" : "\"";
    if (operands.empty()) out << "," << std::showpoint << quote << value << quote;
    out << "]";
  });
  list("results", results.size(), [&](std::size_t c) { out << results[c]; });
  return out.str() + "}";
}

const ModelInfo& WrittenGraph::load() const { return load_graph(json(), "written.json"); }

std::vector<Wide> WrittenGraph::values(const std::vector<Wide>& theta,
                                       const std::vector<double>& inputs) const {
  std::vector<Wide> found;
  for (const Node& node : nodes_) {
    const auto operand = [&](std::size_t i) {
      return i < node.operands.size() ? found[node.operands[i]] : 0;
    };
    const std::string_view kind = node.kind;
    found.push_back(kind == "constant" ? node.value
                    : kind == "theta"  ? theta[node.operands[0]]
                    : kind == "latent" ? inputs[node.operands[0]]
                    : kind == "covariate"
                        ? inputs[latents + node.operands[0]]
                        : plain_operation(kind, operand(0), operand(1), operand(2)));
  }
  return found;
}

std::vector<cpu::InstructionSet> instruction_sets() {
  std::vector<cpu::InstructionSet> sets;
  for (int set = 0; set <= static_cast<int>(cpu::best_instruction_set()); ++set)
    sets.push_back(static_cast<cpu::InstructionSet>(set));
  return sets;
}

}  // namespace advest::testing
