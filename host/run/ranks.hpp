// The processes that mpirun started together. Without mpirun there is one.
#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include "host/types/context.hpp"

namespace advest {

// A rank that throws ends without leaving MPI, and mpirun then stops the others.
class Ranks {
 public:
  // With `joins` false, it is alone whatever started it. Only one may join in a process's life.
  // Throws BadInput if a launcher started others that it cannot join.
  explicit Ranks(bool joins);

  [[nodiscard]] static bool can_join();

  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool leads() const { return rank_ == 0; }

  // Every rank's value, once all have given theirs.
  template <class T>
  [[nodiscard]] std::vector<T> gather(const T& own) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all(size_, own);
    gather_bytes(&own, sizeof own, all.data());
    return all;
  }
  void wait_for_all() const { static_cast<void>(gather('\0')); }

  // This rank's resources. It gets the narrowest instruction set of any rank, and a card of its
  // own. With `divides_threads`, ranks that have the same processors share them out.
  [[nodiscard]] Resources share(Resources resources, bool divides_threads) const;

  void leave() const;

 private:
  void gather_bytes(const void* own, std::size_t size, void* all) const;

  std::size_t rank_ = 0;
  std::size_t size_ = 1;
  bool joined_ = false;
};

}  // namespace advest
