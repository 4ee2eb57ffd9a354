#include "host/model/graph_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/base/digest.hpp"
#include "host/base/spelling.hpp"

namespace advest::traced {
namespace {

using GraphJson = nlohmann::json;

// The parser takes time for each object in a list, and copies values by recursion.
GraphJson parse_within_limits(std::string_view text) {
  if (text.size() > GraphFile::bytes_max)
    throw BadInput("a saved model may have at most {} MiB", GraphFile::bytes_max >> 20U);
  std::size_t objects = 0;
  std::size_t events = 0;
  std::vector<std::set<std::string>> keys;  // Of each object that is open.
  const auto watch = [&](int depth, GraphJson::parse_event_t event, GraphJson& found) {
    using enum GraphJson::parse_event_t;
    if (depth > 8) throw BadInput("its values are nested too deeply for a saved model");
    if (event == object_start && ++objects > 256)
      throw BadInput("it has too many objects for a saved model");
    if (event == object_start) keys.emplace_back();
    if (event == object_end) keys.pop_back();
    // The parser would silently keep only the last.
    if (event == key && !keys.back().insert(found.get<std::string>()).second)
      throw BadInput("it has the key {:?} twice", found.get<std::string>().substr(0, 40));
    if (++events > 7 * GraphFile::node_count_max)
      throw BadInput("a saved model may have at most {} nodes", GraphFile::node_count_max);
    return true;
  };
  try {
    return GraphJson::parse(text, watch);
  } catch (const GraphJson::parse_error& error) {
    throw BadInput("it is damaged, or is not JSON: reading stopped at byte {}", error.byte);
  } catch (const GraphJson::out_of_range&) {
    throw BadInput("it has a number that is too large");
  }
}

// A value in the file, which knows what to call itself in a message.
class JsonPlace {
 public:
  explicit JsonPlace(const GraphJson& value) : value_(value) {}

  [[nodiscard]] const GraphJson& json() const { return value_; }
  [[noreturn]] void refuse(std::string_view why) const { throw BadInput("{} {}", path(), why); }

  void expect_keys(const TextList& known) const {
    if (!value_.is_object()) refuse("must be an object");
    for (const auto& item : value_.items()) {
      if (std::ranges::find(known, item.key()) == known.end())
        refuse("has a key that " + not_one_of(item.key().substr(0, 40), known));
    }
  }
  [[nodiscard]] bool has(const char* key) const {
    return value_.contains(key) && !value_.at(key).is_null();
  }
  JsonPlace at(const char* key) const {
    if (!has(key)) refuse(fmt::format("has no \"{}\"", key));
    return {value_.at(key), this, key, 0};
  }

  [[nodiscard]] std::size_t list_size(std::size_t most) const {
    if (!value_.is_array()) refuse("must be a list");
    if (value_.size() > most)
      refuse(fmt::format("may have at most {} entries, not {}", most, value_.size()));
    return value_.size();
  }
  [[nodiscard]] JsonPlace item(std::size_t index) const {
    return {value_.at(index), this, nullptr, index};
  }
  void for_each(std::size_t most, const auto& use) const {
    for (std::size_t i = 0, size = list_size(most); i < size; ++i) use(item(i));
  }

  [[nodiscard]] double number() const {
    if (!value_.is_number()) refuse("must be a number");
    return value_.get<double>();
  }
  [[nodiscard]] std::uint32_t below(std::size_t end, std::string_view what) const {
    if (!value_.is_number_unsigned() || value_.get<std::uint64_t>() >= end)
      refuse(fmt::format("must be {}, and so a whole number below {}", what, end));
    return value_.get<std::uint32_t>();
  }
  // Names reach terminals and the headers of tables.
  [[nodiscard]] const std::string& text() const {
    if (!value_.is_string()) refuse("must be text");
    const auto& text = value_.get_ref<const std::string&>();
    const auto is_control = [](unsigned char letter) { return std::iscntrl(letter) != 0; };
    if (text.empty() || text.size() > 200 || std::ranges::any_of(text, is_control))
      refuse("must have from 1 to 200 characters, on one line");
    return text;
  }
  [[nodiscard]] std::size_t one_of(const TextList& known) const {
    const auto found = std::ranges::find(known, text());
    if (found == known.end()) refuse(not_one_of(text(), known));
    return static_cast<std::size_t>(found - known.begin());
  }

 private:
  JsonPlace(const GraphJson& value, const JsonPlace* parent, const char* key, std::size_t index)
      : value_(value), parent_(parent), key_(key), index_(index) {}

  [[nodiscard]] std::string path() const {
    if (parent_ == nullptr) return "the model";
    if (key_ == nullptr) return fmt::format("{}[{}]", parent_->path(), index_);
    return parent_->parent_ == nullptr ? key_ : fmt::format("{}.{}", parent_->path(), key_);
  }

  const GraphJson& value_;
  const JsonPlace* parent_ = nullptr;
  const char* key_ = nullptr;
  std::size_t index_ = 0;
};

template <class Enumeration>
TextList names_as_list() {
  constexpr auto known = names(Enumeration{});
  return {known.begin(), known.end()};
}

void check_format(const JsonPlace& file) {
  const GraphJson& json = file.json();
  if (!json.is_object() || !file.has("format") || json.at("format") != "advest-model")
    throw BadInput("it is not a saved model, which has \"format\": \"advest-model\"");
  const JsonPlace version = file.at("version");
  if (version.number() > GraphFile::version) {
    throw BadInput("the model has version {}, and this advest reads up to {}; use a newer advest",
                   version.number(), GraphFile::version);
  }
  if (version.number() != 1 && version.number() != 2) version.refuse("must be 1 or 2");
  file.expect_keys({"format", "version", "name", "parameters", "latents", "covariates", "outcomes",
                    "series", "nodes", "results"});
}

Declaration read_declaration(const JsonPlace& file) {
  Declaration model;
  model.name = file.at("name").text();
  file.at("parameters").for_each(parameter_count_max, [&](const JsonPlace& each) {
    each.expect_keys({"name", "lower", "upper"});
    model.parameters.push_back({each.at("name").text(),
                                each.has("lower") ? each.at("lower").number() : -infinity,
                                each.has("upper") ? each.at("upper").number() : infinity});
  });
  file.at("latents").for_each(latent_count_max, [&](const JsonPlace& each) {
    model.latents.push_back(static_cast<Latent>(each.one_of(names_as_list<Latent>())));
  });

  std::set<std::string> columns;
  const auto read_columns = [&](const char* key, std::vector<std::string>& found) {
    if (!file.has(key)) return;
    file.at(key).for_each(column_count_max, [&](const JsonPlace& each) {
      if (!columns.insert(each.text()).second) each.refuse("repeats the name " + each.text());
      found.push_back(each.text());
    });
  };
  read_columns("outcomes", model.outcome_names);
  read_columns("covariates", model.covariate_names);

  model.is_series = file.has("series");
  if (!model.is_series) return model;
  const JsonPlace series = file.at("series");
  series.expect_keys({"state", "burn"});
  model.burn = series.at("burn").below(Series::burn_max + 1, "a count of periods");
  series.at("state").for_each(Series::state_count_max, [&](const JsonPlace& each) {
    each.expect_keys({"name", "initial"});
    model.state.push_back(each.at("initial").number());
  });
  return model;
}

// For digests, which must not depend on how a library prints a number.
std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }

double read_constant(const JsonPlace& place) {
  if (!place.json().is_string()) return place.number();
  return std::array{not_a_number, infinity, -infinity}[place.one_of({"nan", "inf", "-inf"})];
}

// A node as the file has it: `label`, and then its operands' places in the file.
struct WrittenNode {
  std::string label;
  std::vector<std::uint32_t> operands;
  NodeId id;
};

void require_known(const JsonPlace& place, const GraphFile& file, NodeId id) {
  if (file.graph[id].argument != Graph::zero)
    place.refuse("depends on the unknown, as only the function of a solve may");
}

WrittenNode read_node(const JsonPlace& node, const std::vector<WrittenNode>& earlier,
                      GraphFile& file) {
  if (node.list_size(4) < 2) node.refuse("must have a kind, and then its operands");
  const std::string& kind = node.item(0).text();
  const auto expect_operands = [&](std::size_t count) {
    if (node.json().size() != 1 + count)
      node.refuse(
          fmt::format("has {} operands, and {} takes {}", node.json().size() - 1, kind, count));
  };
  const auto input = [&](NodeKind as, std::size_t first, std::size_t count, const char* what) {
    expect_operands(1);
    const std::uint32_t index = node.item(1).below(count, what);
    return WrittenNode{fmt::format("{} {}", kind, index),
                       {},
                       file.graph.input(as, static_cast<std::uint32_t>(first) + index)};
  };
  const Declaration& model = file.declaration;
  if (kind == "theta") return input(NodeKind::theta, 0, model.parameters.size(), "a parameter");
  if (kind == "latent") return input(NodeKind::latent, 0, model.latents.size(), "a latent");
  if (kind == "covariate")
    return input(NodeKind::covariate, 0, model.covariate_names.size(), "a covariate");
  if (kind == "state")
    return input(NodeKind::latent, model.latents.size(), model.state.size(), "a state variable");
  if (kind == "unknown") return input(NodeKind::unknown, 0, 1, "the one unknown");
  if (kind == "constant") {
    expect_operands(1);
    const double value = read_constant(node.item(1));
    return {fmt::format("constant {}", bits_of(value)), {}, file.graph.constant(value)};
  }

  std::vector<std::uint32_t> operands;
  std::array<NodeId, 3> ids{};
  const auto read_operands = [&](std::size_t count) {
    expect_operands(count);
    for (std::size_t i = 0; i < count; ++i) {
      operands.push_back(node.item(1 + i).below(earlier.size(), "an earlier node"));
      ids[i] = earlier[operands.back()].id;
    }
  };
  if (kind == "solve") {
    read_operands(3);
    for (const std::size_t bound : {1, 2}) require_known(node.item(1 + bound), file, ids[bound]);
    return {kind, std::move(operands), file.graph.solve(ids[0], ids[1], ids[2])};
  }

  static const TextList known = names_as_list<Operation>();
  const auto found = std::ranges::find(known, kind);
  if (found == known.end())
    node.refuse(fmt::format("has the unknown operation {:?}{}", kind, suggestion(kind, known)));
  const auto operation = static_cast<Operation>(found - known.begin());
  read_operands(operand_count(operation));
  return {kind, std::move(operands), file.graph.apply(operation, ids[0], ids[1], ids[2])};
}

// It leaves out the model's name, and depends on neither the order of the nodes nor how this
// version simplifies them. So a node's digest is that of its label and its operands' digests.
std::string digest_of(const Declaration& model, const std::vector<WrittenNode>& nodes,
                      const std::vector<std::uint32_t>& results) {
  std::vector<std::string> digests;
  digests.reserve(nodes.size());
  for (const WrittenNode& node : nodes) {
    std::string text = node.label;
    for (const std::uint32_t operand : node.operands) text += digests[operand];
    digests.push_back(digest(text));
  }
  std::string text;
  for (const auto& [name, lower, upper] : model.parameters)
    text += fmt::format("{} {} {}\n", name, bits_of(lower), bits_of(upper));
  for (const Latent latent : model.latents) text += fmt::format("{}\n", name(latent));
  text += fmt::format("outcomes\t{}\ncovariates\t{}\n", fmt::join(model.outcome_names, "\t"),
                      fmt::join(model.covariate_names, "\t"));
  if (model.is_series) text += fmt::format("series {}\n", model.burn);
  for (const double initial : model.state) text += fmt::format("{}\n", bits_of(initial));
  for (const std::uint32_t result : results) text += digests[result];
  return digest(text);
}

}  // namespace

GraphFile read_graph(std::string_view json, const std::string& source) try {
  const GraphJson parsed = parse_within_limits(json);
  const JsonPlace whole(parsed);
  check_format(whole);
  GraphFile file{read_declaration(whole), {}, {}};

  // A written node adds fewer than ten, apart from the copy that a solve makes of its function.
  file.graph.allow(10 * GraphFile::node_count_max);
  std::vector<WrittenNode> nodes;
  whole.at("nodes").for_each(GraphFile::node_count_max, [&](const JsonPlace& node) {
    nodes.push_back(read_node(node, nodes, file));
  });
  file.graph.allow(UINT32_MAX);
  const std::size_t state_count = file.declaration.state.size();
  std::vector<std::uint32_t> results;
  whole.at("results").for_each(column_count_max + state_count, [&](const JsonPlace& result) {
    results.push_back(result.below(nodes.size(), "a node"));
    file.results.push_back(nodes[results.back()].id);
    require_known(result, file, file.results.back());
  });
  if (results.size() <= state_count)
    throw BadInput("results must have an outcome, and then a node for each state variable");
  file.declaration.outcomes = results.size() - state_count;
  file.declaration.digest = digest_of(file.declaration, nodes, results);
  return file;
} catch (const BadInput& error) {
  throw BadInput("{}: {}", source, error.what());
} catch (const GraphTooLarge& error) {
  throw BadInput("{}: the model is too large: its graph {}", source, error.what());
}

Declaration read_declaration(std::string_view json, const std::string& source) try {
  const GraphJson parsed = parse_within_limits(json);
  const JsonPlace whole(parsed);
  check_format(whole);
  return read_declaration(whole);
} catch (const BadInput& error) {
  throw BadInput("{}: {}", source, error.what());
}

}  // namespace advest::traced
