// A short name for some bytes, which changes whenever they do.
#pragma once

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <string>
#include <string_view>

namespace advest {

inline std::string digest(std::string_view bytes) {
  const boost::uuids::name_generator_sha1 hash(boost::uuids::ns::oid());
  return boost::uuids::to_string(hash(bytes.data(), bytes.size()));
}

}  // namespace advest
