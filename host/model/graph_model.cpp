#include "host/model/graph_model.hpp"

#include <map>
#include <mutex>
#include <system_error>

#include "host/base/bad_input.hpp"
#include "host/base/file.hpp"
#include "host/model/traced_model.hpp"

namespace advest {

const ModelInfo& load_graph(std::string_view json, const std::string& source) {
  static std::mutex mutex;
  // By name and digest. It is never destroyed, since a thread may be fitting as the process ends.
  static auto& loaded = *new std::map<std::pair<std::string, std::string>, traced::TracedModel>;

  traced::GraphFile file = traced::read_graph(json, source);
  const std::pair key{file.declaration.name, file.declaration.digest};
  const std::scoped_lock lock(mutex);
  return loaded.try_emplace(key, std::move(file), source).first->second.info();
}

const ModelInfo& load_graph_file(const std::filesystem::path& file) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error))
    throw BadInput("cannot read {}: {}", file.string(),
                   error ? error.message() : "it is not a file");
  try {
    // One byte more than the limit is enough to refuse it.
    return load_graph(file_start(file, traced::GraphFile::bytes_max + 1), file.string());
  } catch (const std::system_error& failure) {
    throw BadInput("cannot read {}: {}", file.string(), failure.code().message());
  }
}

}  // namespace advest
