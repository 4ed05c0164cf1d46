#include "data/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <gdm/error.hpp>

#include "data/text.hpp"

namespace gdm {

Output::Output(const std::string& path) : name_(path == "-" ? "standard output" : path) {
  struct stat earlier{};
  const bool exists = stat(path.c_str(), &earlier) == 0;
  if (path == "-") {
    descriptor_ = dup(STDOUT_FILENO);
  } else if (exists && !S_ISREG(earlier.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);  // a device or a pipe cannot be replaced
  } else {
    if (exists && access(path.c_str(), W_OK) != 0) fail();
    const std::filesystem::path target = exists ? std::filesystem::canonical(path) : std::filesystem::path(path);
    target_ = target;
    for (int attempt = 0; descriptor_ < 0 && (attempt == 0 || errno == EEXIST); ++attempt) {
      temporary_ = target.parent_path() / fmt::format(".gdm-{}-{}.part", getpid(), attempt);
      descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (exists && descriptor_ >= 0) fchmod(descriptor_, earlier.st_mode & 0777);
  }
  if (descriptor_ < 0) fail();
  terminal_ = isatty(descriptor_) != 0;
}

Output::~Output() {
  close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void Output::write(std::string_view bytes) {
  const std::string harmless = terminal_ ? printable(bytes) : std::string();
  if (terminal_) bytes = harmless;
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0) fail();
    bytes.remove_prefix(written);
  }
}

void Output::commit() {
  if (temporary_.empty()) return;
  if (fsync(descriptor_) != 0 || rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

void Output::fail() const { throw Error(fmt::format("cannot write '{}': {}", name_, std::strerror(errno))); }

}  // namespace gdm
