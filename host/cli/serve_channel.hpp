// The way to a program in another language: lines of JSON, and files for its arrays of numbers.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/model/black_box.hpp"
#include "host/types/table.hpp"
#include "kernels/catalog.hpp"

namespace advest {

using Message = nlohmann::ordered_json;

class Channel {
 public:
  // It takes over standard input and output, so a process may make only one.
  explicit Channel(std::filesystem::path folder);

  // Any thread may send. A failure to do so sets the flag below.
  void send(const Message& message);
  // Nothing, once the input has ended.
  std::optional<Message> receive();
  // Set once the client has gone, or has failed to answer.
  [[nodiscard]] const std::atomic<bool>& broken() const { return *broken_; }

  // A file's name is in the folder. Reading refuses a file of any other size.
  [[nodiscard]] std::vector<double> read_numbers(const std::string& name, std::size_t count) const;
  std::string write_numbers(const std::vector<std::span<const double>>& parts);
  [[nodiscard]] Table read_table(const Message& described) const;
  Message write_table(const Table& table);

  // Has the client run a black box. The engine's threads take turns.
  void simulate(const ModelInfo& model, const CallInputs& inputs,
                std::span<BlackBoxCall> calls) noexcept;
  // Throws BadInput if that went wrong.
  void check_answers() const;

 private:
  void exchange(const ModelInfo& model, const CallInputs& inputs, std::span<BlackBoxCall> calls);

  std::filesystem::path folder_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> output_;
  // The thread that watches for the client's end shares this, and may outlive the channel.
  std::shared_ptr<std::atomic<bool>> broken_ = std::make_shared<std::atomic<bool>>(false);
  std::mutex sending_;
  std::mutex simulating_;
  std::size_t files_written_ = 0;
  std::string fault_;
};

}  // namespace advest
