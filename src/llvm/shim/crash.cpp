// Turns LLVM's ways of ending the process into one message and an exit code. The Rust side is crash.rs.

#include <llvm/Support/ErrorHandling.h>

#include <csignal>
#include <cstring>
#include <iterator>
#include <unistd.h>

namespace {

constexpr int signals[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
struct sigaction previous[std::size(signals)];
const char *message;
int exit_code;

/// Calls only what a signal handler may.
[[noreturn]] void leave(const char *cause) {
  for (const char *text : {message, " (", cause, ")\n"})
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
      break;
  _exit(exit_code);
}

} // namespace

extern "C" void lanepack_trap_crashes(const char *new_message, int new_exit_code) {
  message = new_message;
  exit_code = new_exit_code;
  llvm::install_fatal_error_handler([](void *, const char *cause, bool) { leave(cause); });
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { leave("LLVM ran out of memory"); });
  struct sigaction action = {};
  action.sa_handler = [](int) { leave("LLVM crashed"); };
  // Rust gives its threads a signal stack, so this also covers an overflow of the ordinary one.
  action.sa_flags = SA_ONSTACK;
  for (size_t index = 0; index < std::size(signals); ++index)
    sigaction(signals[index], &action, &previous[index]);
}

extern "C" void lanepack_release_crashes() {
  llvm::remove_fatal_error_handler();
  llvm::remove_bad_alloc_error_handler();
  for (size_t index = 0; index < std::size(signals); ++index)
    sigaction(signals[index], &previous[index], nullptr);
}
