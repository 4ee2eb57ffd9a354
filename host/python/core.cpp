// The Python package's one way in: a command line, run with the GIL released.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/base/console.hpp"
#include "host/cli/command_line.hpp"
#include "host/fit/intervals.hpp"

namespace advest {
namespace {

namespace nb = nanobind;

// One thread runs it, while another collects its messages and may stop it.
class Job {
 public:
  Job(std::vector<std::string> words, std::optional<std::string> study_text, bool shows_progress)
      : invocation_{std::move(words), std::move(study_text)},
        console_{[this](std::string_view text) { results_ += text; },
                 [this](std::string_view text) {
                   const std::scoped_lock lock(mutex_);
                   messages_ += text;
                 },
                 shows_progress} {}

  // `values` has a row for each column of the data.
  void give_data(
      std::vector<std::string> headings, const std::vector<bool>& numeric,
      const nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>& values) {
    if (headings.size() != values.shape(0) || numeric.size() != headings.size())
      throw BadInput("each column needs a name");
    data_ = data_in_memory("the data", std::move(headings), numeric,
                           {{values.data(), values.data() + values.size()}, values.shape(1)});
    invocation_.data = data_.get();
  }

  // The exit status. For a failure that is no fit's, `error` then has the message.
  int run() {
    use_console(&console_);
    int status = 1;
    try {
      status = execute(invocation_);
    } catch (const std::exception& error) {
      error_ = error.what();
      status = dynamic_cast<const BadInput*>(&error) != nullptr ? 2 : 1;
    }
    use_console(nullptr);
    return status;
  }

  void stop() { console_.stop = true; }
  [[nodiscard]] nb::bytes results() const { return as_bytes(results_); }
  [[nodiscard]] nb::bytes error() const { return as_bytes(error_); }
  nb::bytes take_messages() {
    const std::scoped_lock lock(mutex_);
    return as_bytes(std::exchange(messages_, ""));
  }

 private:
  // A message may quote a file that is not in UTF-8.
  static nb::bytes as_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }

  Invocation invocation_;
  Console console_;
  std::unique_ptr<Data> data_;
  std::mutex mutex_;
  std::string results_;
  std::string messages_;
  std::string error_;
};

}  // namespace
}  // namespace advest

NB_MODULE(_core, module) {  // NOLINT
  namespace nb = nanobind;
  using advest::Job;
  module.attr("version") = ADVEST_VERSION;
  module.def("run_as_program", [](const std::vector<nb::bytes>& given) {
    std::vector<std::string> words;
    words.reserve(given.size());
    for (const nb::bytes& word : given) words.emplace_back(word.c_str(), word.size());
    return advest::run_as_program(std::move(words));
  });
  module.def("symmetric_interval", advest::symmetric_interval, nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg());
  module.def("percentile_interval", advest::percentile_interval);
  nb::class_<Job>(module, "Job")
      .def(nb::init<std::vector<std::string>, std::optional<std::string>, bool>(), nb::arg("words"),
           nb::arg("study_text").none(), nb::arg("shows_progress"))
      .def("give_data", &Job::give_data)
      .def("run", &Job::run, nb::call_guard<nb::gil_scoped_release>())
      .def("stop", &Job::stop)
      .def("results", &Job::results)
      .def("error", &Job::error)
      .def("take_messages", &Job::take_messages);
}
