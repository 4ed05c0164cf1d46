#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <gdm/random.hpp>

#include "api/engine.hpp"

namespace gdm::test {

using ::testing::HasSubstr;

struct Notes final : Reporter {
  void note(const std::string& line) override { text += line + '\n'; }
  std::string text;
};

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// An empty folder and an engine. Models and tables are given as text.
class Workspace : public ::testing::Test {
 protected:
  Workspace();
  ~Workspace() override;

  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view text);
  Dataset table(std::string_view csv, ReadOptions options = {});
  Model fit(const std::string& model, std::string_view csv);
  /// A model that has nothing to learn.
  Model fixed(const std::string& model);
  /// One column of the predictions.
  std::vector<double> predict(const Model& model, std::string_view csv, const std::string& column);
  std::vector<double> score(const Model& model, std::string_view csv);
  /// Runs a shell command in the folder, with gdm on the path.
  Outcome shell(const std::string& command);

  std::filesystem::path folder;
  Notes notes;
  Engine engine{notes};
};

std::string read_file(const std::filesystem::path& path);
std::vector<double> numbers(const Table& table, const std::string& column);
/// The one number of `gdm show` that matches; an empty text matches anything.
double estimate(const Model& model, const std::string& parameter, const std::string& term = {},
                const std::string& given = {}, const std::string& variable = {});
/// The answer to a query that has one number.
inline double ask(const Model& model, const std::string& query) {
  return Engine::query(model, query).columns.back()->number(0);
}
/// The message of what `work` throws.
std::string error_of(const std::function<void()>& work);
double standard_normal(Random& random);

inline auto near(const std::vector<double>& expected, double tolerance) {
  return ::testing::Pointwise(::testing::DoubleNear(tolerance), expected);
}

}  // namespace gdm::test
