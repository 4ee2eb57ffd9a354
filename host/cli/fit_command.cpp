#include "host/base/bad_input.hpp"
#include "host/base/console.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/report_command.hpp"
#include "host/fit/result.hpp"
#include "host/report/fit_page.hpp"

namespace advest {

bool fit_command(const FitArguments& arguments, Data* in_memory) {
  const std::filesystem::path report = arguments.report;
  if (!report.empty()) {
    // Any other ending is more likely a slip that would overwrite the data.
    if (report.extension() != ".html" && report.extension() != ".htm")
      throw BadInput("--report: the file's name must end in .html");
    if (!std::filesystem::is_directory(std::filesystem::absolute(report).parent_path())) {
      throw BadInput("--report: there is no folder {}", report.parent_path().string());
    }
  }
  const FitInputs inputs(arguments.request, in_memory);
  const FitResult result = fit_data(arguments.request, inputs);
  console().results(arguments.json ? fit_json(result) : fit_view(result));
  if (!report.empty()) write_page(report, page::fit_page(result, inputs));
  return result.converged();
}

}  // namespace advest
