#include "support/workspace.hpp"

#include <sys/wait.h>

#include <fstream>
#include <numbers>
#include <sstream>

#include "model/parameters.hpp"

namespace gdm::test {

Workspace::Workspace() {
  std::string pattern = std::filesystem::temp_directory_path() / "gdm-test-XXXXXX";
  folder = mkdtemp(pattern.data());
}

Workspace::~Workspace() { std::filesystem::remove_all(folder); }

std::string Workspace::write(const std::string& name, std::string_view text) {
  std::filesystem::remove(folder / name);  // a table that is still open keeps its own bytes
  std::ofstream(folder / name, std::ios::binary) << text;
  return folder / name;
}

Dataset Workspace::table(std::string_view csv, ReadOptions options) {
  return engine.read({write("t.csv", csv)}, std::move(options));
}

Model Workspace::fit(const std::string& model, std::string_view csv) {
  Dataset data = table(csv);
  return engine.fit(engine.parse({.name = "m.gdm", .text = model}), data);
}

Model Workspace::fixed(const std::string& model) { return engine.load(write("m.gdm", model)); }

std::vector<double> Workspace::predict(const Model& model, std::string_view csv, const std::string& column) {
  Dataset data = table(csv);
  return numbers(engine.predict(model, data), column);
}

std::vector<double> Workspace::score(const Model& model, std::string_view csv) {
  Dataset data = table(csv);
  return numbers(engine.score(model, data), "log_density");
}

Outcome Workspace::shell(const std::string& command) {
  write(".command", "set -o pipefail; PATH='" GDM_BUILD "/bin':$PATH\n" + command);
  const int status = std::system(("cd '" + folder.string() + "' && bash .command >.out 2>.err </dev/null").c_str());
  return {.status = WEXITSTATUS(status), .out = read_file(folder / ".out"), .err = read_file(folder / ".err")};
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw Error("cannot read " + path.string());
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

std::vector<double> numbers(const Table& table, const std::string& column) {
  const auto found =
      std::ranges::find_if(table.columns, [&](const ColumnPtr& each) { return each->info.name == column; });
  if (found == table.columns.end()) throw Error("no column " + column);
  std::vector<double> values(table.rows);
  for (std::int64_t row = 0; row < table.rows; ++row) {
    values[row] = (*found)->info.kind == Kind::number ? (*found)->number(row) : (*found)->code(row);
  }
  return values;
}

double estimate(const Model& model, const std::string& parameter, const std::string& term, const std::string& given,
                const std::string& variable) {
  const auto matches = [](const std::string& wanted, const std::string& found) {
    return wanted.empty() || wanted == found;
  };
  std::vector<double> found;
  for (const Factor& factor : model.factors) {
    for (const ParameterRow& row : parameter_rows(model, factor)) {
      if (matches(parameter, row.parameter) && matches(term, row.term) && matches(given, row.given) &&
          matches(variable, row.variable)) {
        found.push_back(row.estimate);
      }
    }
  }
  if (found.size() != 1) throw Error(std::to_string(found.size()) + " estimates match " + parameter + ' ' + term);
  return found[0];
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

double standard_normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

}  // namespace gdm::test
