#include "host/cli/serve_channel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <iostream>
#include <system_error>
#include <thread>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/base/file.hpp"
#include "host/data/data.hpp"

namespace advest {

Channel::Channel(std::filesystem::path folder)
    : folder_(std::move(folder)),
      output_(fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w"), std::fclose) {
  if (!std::filesystem::is_directory(folder_))
    throw BadInput("{} is not a folder", folder_.string());
  // Whatever a user's header prints must not land among the replies.
  if (output_ == nullptr || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    throw std::system_error(errno, std::generic_category(), "cannot take over standard output");
  // A client that is killed must not leave a long study running.
  std::thread([broken = broken_, descriptor = fileno(output_.get())] {
    pollfd watched{descriptor, 0, 0};
    while (poll(&watched, 1, -1) < 0 && errno == EINTR) {
    }
    *broken = true;
  }).detach();
}

void Channel::send(const Message& message) {
  if (*broken_) return;
  const std::string line = message.dump(-1, ' ', false, Message::error_handler_t::replace) + '\n';
  const std::scoped_lock lock(sending_);
  if (std::fputs(line.c_str(), output_.get()) < 0 || std::fflush(output_.get()) != 0)
    *broken_ = true;
}

std::optional<Message> Channel::receive() {
  std::string line;
  if (*broken_ || !std::getline(std::cin, line)) return std::nullopt;
  return Message::parse(line);
}

std::vector<double> Channel::read_numbers(const std::string& name, std::size_t count) const {
  const std::filesystem::path path = folder_ / name;
  if (std::error_code error;
      std::filesystem::file_size(path, error) / sizeof(double) == count && !error) {
    std::vector<double> numbers(count);
    if (File(path, File::Mode::read).read(0, std::as_writable_bytes(std::span(numbers))))
      return numbers;
  }
  throw BadInput("{} must be a file of {} numbers, of 8 bytes each", path.string(), count);
}

std::string Channel::write_numbers(const std::vector<std::span<const double>>& parts) {
  // A new name each time, since some file systems send a file that is overwritten to the disk.
  std::string name = fmt::format("advest-{}", ++files_written_);
  File file(folder_ / name);
  for (const std::span<const double> part : parts) {
    if (!part.empty()) file.write(std::as_bytes(part));
  }
  file.close();
  return name;
}

Table Channel::read_table(const Message& described) const {
  const auto rows = described.at("rows").get<std::size_t>();
  if (rows > data_rows_max) throw BadInput("a table may have at most 10,000,000 rows");
  const Message& columns = described.at("columns");
  const std::vector<double> numbers = read_numbers(described.at("file"), rows * columns.size());
  Table table;
  for (const Message& column : columns) {
    const auto values = std::span(numbers).subspan(table.columns.size() * rows, rows);
    table.columns.push_back({column.at("name"),
                             {values.begin(), values.end()},
                             column.value("labels", std::vector<std::string>{})});
  }
  return table;
}

Message Channel::write_table(const Table& table) {
  Message columns = Message::array();
  std::vector<std::span<const double>> parts;
  for (const auto& [name, values, labels, is_count] : table.columns) {
    columns.push_back({{"name", name}, {"labels", labels}, {"is_count", is_count}});
    parts.emplace_back(values);
  }
  return {{"file", write_numbers(parts)}, {"rows", table.rows()}, {"columns", columns}};
}

void Channel::simulate(const ModelInfo& model, const CallInputs& inputs,
                       std::span<BlackBoxCall> calls) noexcept {
  for (BlackBoxCall& call : calls) call.failed = true;
  const std::scoped_lock lock(simulating_);
  try {
    if (!*broken_) exchange(model, inputs, calls);
  } catch (const std::exception& error) {
    fault_ = error.what();
    *broken_ = true;
  }
}

void Channel::exchange(const ModelInfo& model, const CallInputs& inputs,
                       std::span<BlackBoxCall> calls) {
  Message thetas = Message::array();
  for (const BlackBoxCall& call : calls)
    thetas.push_back(std::vector(call.theta, call.theta + model.parameters.size()));
  const std::string given = write_numbers({{inputs.latents, inputs.points * model.latents.size()},
                                           {inputs.covariates, inputs.points * model.covariates}});
  send({{"simulate",
         {{"model", model.name},
          {"thetas", thetas},
          {"points", inputs.points},
          {"paths", inputs.paths},
          {"seed", inputs.seed >> 11U},  // Many languages read every number as a double.
          {"inputs", given}}}});
  const std::optional<Message> answer = receive();
  std::filesystem::remove(folder_ / given);
  if (!answer) throw BadInput("the input ended");
  const Message& files = answer->at("outcomes");
  if (!files.is_array() || files.size() != calls.size())
    throw BadInput("outcomes must list a file or null for each of {} thetas", calls.size());
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (files[i].is_null()) continue;
    std::ranges::copy(read_numbers(files[i], inputs.points * model.outcomes), calls[i].outcomes);
    calls[i].failed = false;
  }
}

void Channel::check_answers() const {
  if (!fault_.empty()) throw BadInput("a black box was not answered: {}", fault_);
}

}  // namespace advest
