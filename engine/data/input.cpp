#include "data/input.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unicode/ucnv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <gdm/error.hpp>
#include <vector>

namespace gdm {
namespace {

[[noreturn]] void fail(std::string_view action, const std::string& name) {
  throw Error(fmt::format("cannot {} '{}': {}", action, name, std::strerror(errno)));
}

std::shared_ptr<std::FILE> temporary_file() {
  std::string path = std::filesystem::temp_directory_path() / "gdm-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) fail("create the temporary file", path);
  unlink(path.c_str());
  return {fdopen(descriptor, "w+b"), std::fclose};
}

/// Turns a stream into UTF-8, piece by piece.
class Decoder {
 public:
  explicit Decoder(const std::string& encoding) {
    UErrorCode status = U_ZERO_ERROR;
    from_.adoptInstead(ucnv_open(encoding.c_str(), &status));
    to_.adoptInstead(ucnv_open("UTF-8", &status));
    ucnv_setToUCallBack(from_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
    if (U_FAILURE(status) != 0) {
      throw Error(fmt::format("'{}' is not a known encoding; try windows-1252, utf-16 or gbk", encoding));
    }
  }

  /// Returns false at bytes that are not of the encoding.
  bool decode(std::string& bytes, bool last) {
    std::string text(4 * (bytes.size() + pivot_.size()), '\0');
    char* target = text.data();
    const char* source = bytes.data();
    UErrorCode status = U_ZERO_ERROR;
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, target + text.size(), &source, source + bytes.size(),
                   pivot_.data(), &pivot_source_, &pivot_target_, pivot_.data() + pivot_.size(), 0,
                   static_cast<UBool>(last), &status);
    bytes.assign(text.data(), target);
    return U_SUCCESS(status) != 0;
  }

 private:
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_source_ = pivot_.data();
  UChar* pivot_target_ = pivot_.data();
};

}  // namespace

Input::Input(const std::string& path, const std::string& encoding) : name_(path == "-" ? "standard input" : path) {
  std::FILE* file = path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb");
  if (file == nullptr) fail("read", name_);
  file_ = {file, std::fclose};
  struct stat status{};
  if (fstat(fileno(file), &status) != 0) fail("read", name_);
  size_ = status.st_size;
  if (!S_ISREG(status.st_mode) || !encoding.empty() || std::ftell(file) != 0) spool(encoding);
}

void Input::spool(const std::string& encoding) {
  const auto copy = temporary_file();
  const auto decoder = encoding.empty() ? nullptr : std::make_unique<Decoder>(encoding);
  std::int64_t line = 1;
  size_ = 0;
  for (std::string bytes; std::feof(file_.get()) == 0; size_ += std::ssize(bytes)) {
    bytes.resize(1 << 18);
    bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file_.get()));
    if (std::ferror(file_.get()) != 0) fail("read", name_);
    if (decoder) {
      const bool valid = decoder->decode(bytes, std::feof(file_.get()) != 0);
      line += std::ranges::count(bytes, '\n');
      if (!valid) throw Error(fmt::format("{}:{}: this is not {} text; check --encoding", name_, line, encoding));
    }
    if (std::fwrite(bytes.data(), 1, bytes.size(), copy.get()) != bytes.size() || std::fflush(copy.get()) != 0) {
      fail("keep a temporary copy (set TMPDIR) of", name_);
    }
  }
  file_ = copy;
}

void Input::read(std::int64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const ssize_t got = pread(fileno(file_.get()), into.data(), into.size(), offset);
    if (got < 0) fail("read", name_);
    if (got == 0) throw Error(fmt::format("'{}' shrank while it was being read", name_));
    into = into.subspan(got);
    offset += got;
  }
}

std::string Input::head(std::int64_t most) const {
  std::string bytes(std::min(most, size_), '\0');
  read(0, bytes);
  return bytes;
}

}  // namespace gdm
