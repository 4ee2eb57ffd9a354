#include "host/model/graph_model.hpp"

#include <map>
#include <mutex>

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

}  // namespace advest
