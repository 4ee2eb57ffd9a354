// A libFuzzer harness for data files. Any input must give sound rows or a BadInput.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "host/base/bad_input.hpp"
#include "host/data/model_data.hpp"

namespace advest {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

// The reader takes a path, so the bytes go into a file in memory.
std::string as_file(std::string_view bytes) {
  static const int descriptor = memfd_create("data", 0);
  require(ftruncate(descriptor, 0) == 0);
  require(pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  return "/proc/self/fd/" + std::to_string(descriptor);
}

// The last two bytes choose the options, so that an ordinary file makes a good seed.
void read_with_options(std::string_view bytes, unsigned flags, unsigned format) {
  const auto has = [&](int bit) { return (flags >> bit & 1U) != 0; };
  ModelInfo model{};
  model.outcomes = 1;
  model.covariates = has(0) ? 1 : 0;
  Data data{.source = as_file(bytes), .drop_missing = has(1)};
  if (has(0)) data.covariates = {"z"};
  if (has(2)) data.outcome = {"x"};
  if (has(4)) data.unobserved = {"x"};
  if (has(5)) data.format.missing = {"-", "-9"};
  data.format.keep_totals = has(6);
  if (format >= 128) {
    data.format.separator = static_cast<FieldSeparator>(format % 6);
    data.format.decimal = static_cast<DecimalMark>(format / 6 % 3);
    if (format / 18 % 4 < 3) data.format.header_line = format / 18 % 4;
  }
  const std::string cluster = has(7) ? "g" : "";

  const Selected read = read_model_data(data, model, cluster).selected;
  const std::size_t rows = read.sample.rows;
  const auto line_ends = std::ranges::count(bytes, '\n') + std::ranges::count(bytes, '\r');
  require(rows > 0 && rows + read.dropped <= static_cast<std::size_t>(line_ends) + 1);
  require(read.sample.values.size() == rows * model.columns());
  require(read.groups.size() == (cluster.empty() ? 0 : rows));
  require(read.dropped == 0 || data.drop_missing);
  for (std::size_t i = 0; i < read.sample.values.size(); ++i) {
    const double value = read.sample.values[i];
    require(std::isfinite(value) || (std::isnan(value) && i < rows && !data.unobserved.empty()));
  }
}

}  // namespace
}  // namespace advest

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  try {
    advest::read_with_options({reinterpret_cast<const char*>(data), size - 2}, data[size - 1],
                              data[size - 2]);
  } catch (const advest::BadInput&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
  }
  return 0;
}
