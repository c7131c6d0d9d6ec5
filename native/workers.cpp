#include "workers.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <new>
#include <thread>
#include <vector>

#ifndef _WIN32
#include <pthread.h>
#endif
#ifdef __linux__
#include <sys/mman.h>
#endif

namespace corevoice {
namespace {

// Python's work between two kernels takes less than this, so threads stay awake through a model pass.
constexpr auto kSpinTime = std::chrono::microseconds(500);

std::atomic<int> forks{0};

int fork_count() {
#ifndef _WIN32
  static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  (void)registered;
#endif
  return forks.load();
}

// Spins until `ready`, or gives up after kSpinTime. Yielding lets a busy machine run other work.
template <class Ready>
bool spin_until(Ready ready) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 64; ++i) {
      if (ready()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      asm volatile("yield");
#endif
    }
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

// Memory that only grows, aligned for huge pages.
class Buffer {
 public:
  ~Buffer() { release(); }
  void* data() const { return data_; }

  void reserve(size_t bytes) {
    if (bytes <= size_) return;
    release();
    const size_t size = (bytes + kPage - 1) / kPage * kPage;
    data_ = ::operator new(size, std::align_val_t(kPage));
    size_ = size;
#ifdef __linux__
    madvise(data_, size_, MADV_HUGEPAGE);
#endif
  }

 private:
#ifdef __SANITIZE_ADDRESS__
  static constexpr size_t kPage = 64;  // leaves no slack for an overrun to hide in
#else
  static constexpr size_t kPage = 2 << 20;
#endif

  void release() {
    ::operator delete(data_, std::align_val_t(kPage));
    data_ = nullptr;
    size_ = 0;
  }

  void* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace

struct Workers::State {
  explicit State(int count) : threads(count) {}

  ~State() {
    {
      std::lock_guard<std::mutex> guard(sleep);
      stopping = true;
    }
    work_posted.notify_all();
    for (auto& helper : helpers) helper.join();
  }

  bool has_work() const {
    const uint64_t seen = ticket.load();
    return uint32_t(seen) < seen >> 32;
  }

  // A task is claimed before its function is read, so a thread that wakes late never sees a stale job.
  void drain(int thread) {
    uint64_t seen = ticket.load();
    while (uint32_t(seen) < seen >> 32) {
      if (!ticket.compare_exchange_weak(seen, seen + 1)) continue;
      task(context, int(uint32_t(seen)), thread);
      if (--unfinished == 0 && thread != 0) wake(work_done);
      seen = ticket.load();
    }
  }

  void wake(std::condition_variable& sleepers) {
    { std::lock_guard<std::mutex> guard(sleep); }
    sleepers.notify_all();
  }

  template <class Ready>
  void wait(std::condition_variable& sleepers, Ready ready) {
    if (spin_until(ready)) return;
    std::unique_lock<std::mutex> guard(sleep);
    sleepers.wait(guard, ready);
  }

  void serve(int thread) {
    while (!stopping) {
      wait(work_posted, [this] { return stopping || has_work(); });
      drain(thread);
    }
  }

  const int threads;
  const int forks_at_birth = fork_count();
  std::vector<std::thread> helpers;
  std::mutex in_use, sleep;
  std::condition_variable work_posted, work_done;
  std::atomic<bool> stopping{false};
  std::atomic<uint64_t> ticket{0};  // task count in the high half, next task in the low half
  std::atomic<int> unfinished{0};
  void (*task)(void*, int, int) = nullptr;
  void* context = nullptr;
  Buffer floats, doubles;
  size_t shared_floats = 0, floats_per_thread = 0;
};

Workers::Workers(int threads) : state_(new State(threads)) {}

Workers::~Workers() {
  if (state_->forks_at_birth == fork_count()) delete state_;
}

int Workers::threads() const { return state_->threads; }

void Workers::lock() {
  // A forked child has the pool's memory but none of its threads: abandon it and start again.
  if (state_->forks_at_birth != fork_count()) state_ = new State(state_->threads);
  state_->in_use.lock();
}

void Workers::unlock() { state_->in_use.unlock(); }

void Workers::run(int count, void (*task)(void*, int, int), void* context) {
  State& state = *state_;
  if (count <= 1 || state.threads == 1) {
    for (int index = 0; index < count; ++index) task(context, index, 0);
    return;
  }
  while (int(state.helpers.size()) + 1 < state.threads)
    state.helpers.emplace_back(&State::serve, &state, int(state.helpers.size()) + 1);
  state.task = task;
  state.context = context;
  state.unfinished = count;
  state.ticket = uint64_t(count) << 32;
  state.wake(state.work_posted);
  state.drain(0);
  state.wait(state.work_done, [&] { return state.unfinished == 0; });
}

void Workers::reserve(size_t shared_floats, size_t floats_per_thread, size_t doubles) {
  const auto whole_lines = [](size_t floats) { return (floats + 15) / 16 * 16; };
  State& state = *state_;
  state.shared_floats = whole_lines(shared_floats);
  state.floats_per_thread = whole_lines(floats_per_thread);
  state.floats.reserve((state.shared_floats + state.threads * state.floats_per_thread) * sizeof(float));
  state.doubles.reserve(doubles * sizeof(double));
}

float* Workers::shared() const { return static_cast<float*>(state_->floats.data()); }

float* Workers::scratch(int thread) const {
  return shared() + state_->shared_floats + thread * state_->floats_per_thread;
}

double* Workers::sums() const { return static_cast<double*>(state_->doubles.data()); }

}  // namespace corevoice
