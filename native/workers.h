// The thread pool that every kernel runs on, and the scratch memory that goes with it.
#pragma once

#include <cstddef>

namespace corevoice {

// Only declarations stand here: an inline function could be compiled for AVX-512 in one target
// and then be picked by the linker for all of them.
class Workers {
 public:
  explicit Workers(int threads);
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  int threads() const;

  // One kernel runs at a time: hold the lock across `reserve` and `run`.
  void lock();
  void unlock();

  // Calls task(context, index, thread) for each index below `count`, and returns when all are done.
  void run(int count, void (*task)(void*, int, int), void* context);

  // Makes room, before `run`, so that tasks never allocate. Contents are undefined.
  void reserve(size_t shared_floats, size_t floats_per_thread, size_t doubles);
  float* shared() const;
  float* scratch(int thread) const;
  double* sums() const;

 private:
  struct State;
  State* state_;
};

}  // namespace corevoice
