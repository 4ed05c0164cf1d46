#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>

#include "data/csv_file.hpp"

namespace gdm::cli {

/// A command line that cannot be right, whatever its files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A parsed command line.
struct Invocation {
  std::string command;
  std::string model;  // or a fitted file
  std::vector<std::string> data;
  std::string output = "-";
  ReadOptions read;
  std::string where;

  std::vector<std::filesystem::path> plugins;
  std::uint64_t seed = 0;
  std::optional<int> threads;
  bool quiet = false;
  bool timings = false;
  bool raw = false;

  std::string script;
  std::vector<std::string> arguments;  // for the script
  std::string hooks;
  std::vector<std::string> keep;
  std::string update;
  std::string start;
  std::string target;
  std::vector<std::pair<std::string, double>> prior;
  std::string costs;
  std::optional<double> abstain;
  std::vector<std::string> given;
  std::vector<std::string> without;
  bool hidden = false;
  bool filter = false;
  std::int64_t ahead = 0;
  std::int64_t length = 0;
  bool novelty = false;
  std::optional<std::int64_t> draws;
  std::string query;
  bool boundary = false;
  bool posterior_draws = false;
  bool json = false;
  std::string format = "text";
};

/// None if help or the version was asked for, and has been printed. Throws `UsageError`.
std::optional<Invocation> parse_arguments(int count, const char* const* arguments);

}  // namespace gdm::cli
