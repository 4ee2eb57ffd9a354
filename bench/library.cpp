// Times one cell of the table of features through the library. features.py describes the request.
#include <advest/advest.hpp>
#include <chrono>
#include <exception>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace {

using Json = nlohmann::json;

// The benchmark's own files hold a header and then plain numbers.
advest::Table read_table(const std::string& path) {
  std::ifstream file(path);
  std::string text;
  std::getline(file, text);
  advest::Table table;
  for (std::istringstream names(text); std::getline(names, text, ',');)
    table.columns.push_back({text});
  double value = 0;
  for (std::size_t i = 0; file >> value; ++i, file.ignore())
    table.columns[i % table.columns.size()].values.push_back(value);
  return table;
}

// Returns the estimates.
std::vector<double> call(const Json& request, const advest::Table& table) {
  const std::string file = request["file"];
  const advest::Context context{.resources = {.threads = 1}};
  if (request["action"] == "theory") return advest::theory({file}, context).columns.back().values;
  const Json& options = request["options"];
  const advest::FitResult result = advest::fit(
      request["model"].get<std::string>(),
      {table.columns.empty() ? advest::DataSource(file) : table, request["outcome"],
       request["covariates"]},
      {}, {.bootstrap = options.value("bootstrap", 0U), .cluster = options.value("cluster", "")},
      context);
  std::vector<double> estimates;
  estimates.reserve(result.parameters.size());
  for (const advest::ParameterResult& each : result.parameters) estimates.push_back(each.estimate);
  return estimates;
}

}  // namespace

int main(int count, char** arguments) try {
  const Json request = Json::parse(std::ifstream(arguments[count - 1]));
  const advest::Table table =
      request["action"] == "fit" ? read_table(request["file"]) : advest::Table{};
  Json found{{"estimates", call(request, table)}};
  for (int round = 0; round < request["rounds"].get<int>(); ++round) {
    const auto began = std::chrono::steady_clock::now();
    call(request, table);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
    found["seconds"].push_back(elapsed.count());
  }
  std::cout << found << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
