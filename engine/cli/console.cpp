#include "cli/console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "data/text.hpp"

namespace gdm::cli {

void print_error_line(std::string_view text) { std::fputs((printable(text) + '\n').c_str(), stderr); }

Console::Console(bool quiet) : quiet_(quiet), terminal_(!quiet && isatty(STDERR_FILENO) != 0) {}

void Console::note(const std::string& text) {
  clear();
  if (!quiet_) print_error_line("note: " + text);
}

void Console::progress(std::string_view task, double share) {
  if (!terminal_ || watch_.seconds() < next_draw_) return;
  next_draw_ = watch_.seconds() + 0.1;
  constexpr int width = 24;
  std::string bar(width, ' ');
  if (share >= 0) {
    std::fill_n(bar.begin(), static_cast<int>(std::min(share, 1.0) * width), '#');
  } else {
    bar.replace(static_cast<std::size_t>(watch_.seconds() * 10) % (width - 2), 3, "###");
  }
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const std::string line = fmt::format("[{}] {}{}", bar, share >= 0 ? fmt::format("{:3.0f}% ", 100 * share) : "", task);
  std::fputs(fmt::format("\r{}\x1b[K", printable(line.substr(0, window.ws_col > 0 ? window.ws_col - 1 : 79))).c_str(),
             stderr);
  showing_ = true;
}

void Console::clear() {
  if (showing_) std::fputs("\r\x1b[K", stderr);
  showing_ = false;
}

}  // namespace gdm::cli
