#include <csignal>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "dsl/source.hpp"
#include "registry/blame.hpp"

int main(int count, char** arguments) {
  using gdm::cli::print_error_line;
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on a file's size is then a write error like any other
  try {
    if (const auto invocation = gdm::cli::parse_arguments(count, arguments)) gdm::cli::run(*invocation);
    return 0;
  } catch (const gdm::cli::UsageError& error) {
    print_error_line(std::string("error: ") + error.what());
    return 2;
  } catch (const gdm::dsl::Diagnostic& error) {
    print_error_line(error.what());
  } catch (const std::bad_alloc&) {
    print_error_line("error: out of memory; use fewer rows, columns or levels");
  } catch (...) {
    print_error_line("error: " + gdm::current_message());
  }
  return 1;
}
