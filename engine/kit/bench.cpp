#include "kit/bench.hpp"

#include <fmt/format.h>

#include <boost/random/normal_distribution.hpp>

#include "data/output.hpp"

namespace gdm::kit {

std::string Trial::csv() const { return fmt::format("{}\n{}\n", header, fmt::join(lines, "\n")); }

std::string Trial::name() const {
  std::string text;
  for (const char c : model) text += c == '\n' ? "; " : std::string(1, c);
  return text;
}

Bench::Bench(const Engine& engine) : engine_(engine) {
  std::string pattern = std::filesystem::temp_directory_path() / "gdm-battery-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw Error(fmt::format("cannot make the folder '{}'; set TMPDIR to one that can be written", pattern));
  folder_ = pattern;
}

Bench::~Bench() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

Dataset Bench::table(const Trial& trial) const {
  const std::string path = folder_ / "rows.csv";
  Output output(path);
  output.write(trial.csv());
  output.commit();
  return engine_.read({path});
}

Model Bench::fit(const Trial& trial, const FitOptions& options) const {
  Dataset data = table(trial);
  return engine_.fit(engine_.parse({.name = "trial", .text = trial.model}), data, options);
}

Numbers Bench::scores(const Model& model, const Trial& trial) const {
  Dataset data = table(trial);
  const ColumnPtr column = engine_.score(model, data).columns.at(0);
  Numbers result(column->rows);
  for (std::int64_t row = 0; row < column->rows; ++row) result[row] = column->number(row);
  return result;
}

std::optional<std::string> Bench::objection(const Trial& trial) const {
  try {
    Dataset data = table(trial);
    engine_.check(engine_.parse({.name = "trial", .text = trial.model}), &data);
    return std::nullopt;
  } catch (const dsl::Diagnostic& diagnostic) {
    const std::string_view text = diagnostic.what();
    const std::string_view line = text.substr(0, text.find('\n'));
    return fmt::format("'{}' is refused: {}", trial.name(), line.substr(line.find("error: ") + 7));
  }
}

void Bench::check_weights(const Trial& trial) const {
  Trial weighted{.model = trial.model + "\nweight w", .header = trial.header + ",w", .lines = {}};
  Trial repeated{.model = trial.model, .header = trial.header, .lines = {}};
  for (std::size_t i = 0; i < trial.lines.size(); ++i) {
    const std::size_t times = i % 5 == 0 ? 3 : 1;
    weighted.lines.push_back(fmt::format("{},{}", trial.lines[i], times));
    repeated.lines.insert(repeated.lines.end(), times, trial.lines[i]);
  }
  const Model model = fit(repeated);
  const Termination end = model.record.termination;
  if (end != Termination::converged && !model.spec->method)
    throw Skip{fmt::format("gdm's optimiser does not converge on {}", trial.name())};
  // From another start, an optimiser could find another peak.
  const bool is_climbed =
      !model.record.method.empty() && end == Termination::converged && !model.factors.back().line->grows();
  expect_rows_near(scores(fit(weighted, {.start = is_climbed ? &model : nullptr}), trial), scores(model, trial),
                   tolerance(model),
                   {.what = "the log-density",
                    .at = trial.name() + ", fitted with weights of 3 in place of three copies of a row",
                    .slip = "a sum over the training rows leaves out their weights, or divides by their number"});
}

void Bench::check_saving(const Trial& trial) const {
  const Model model = fit(trial);
  const std::string path = folder_ / "fitted.json";
  Engine::save(model, path);
  expect_rows_near(scores(engine_.load(path), trial), scores(model, trial), 0,
                   {.what = "the log-density",
                    .at = trial.name() + ", saved and loaded",
                    .slip = "bind uses something that is not among its arguments; a plugin must keep no state"});
}

double standard_normal(Random& random) { return boost::random::normal_distribution()(random); }

}  // namespace gdm::kit
