#include "cli/commands.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>

#include "api/engine.hpp"
#include "cli/console.hpp"
#include "cli/reports.hpp"
#include "lua/lua_hooks.hpp"

namespace gdm::cli {
namespace {

void check_files(const Invocation& invocation) {
  std::vector<std::string> inputs = invocation.data;
  inputs.insert(inputs.end(), {invocation.model, invocation.hooks});
  if (std::ranges::count(inputs, "-") > 1) throw UsageError("standard input ('-') can be read only once");
  const std::set<std::string> columns(invocation.read.columns.begin(), invocation.read.columns.end());
  if (columns.size() < invocation.read.columns.size()) throw UsageError("--columns: a name is given twice");
  if (invocation.output.empty()) throw UsageError("-o needs a file's name");
  if (invocation.output == "-") return;
  for (const std::string& input : inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, invocation.output, absent)) {
      throw UsageError(fmt::format("-o would overwrite the input '{}'; choose another name", input));
    }
  }
  if (!std::filesystem::is_fifo(invocation.output))
    Output(invocation.output).write({});  // fail before the work, not after
}

class Command {
 public:
  explicit Command(const Invocation& invocation)
      : given_(invocation), console_(invocation.quiet), engine_(console_, invocation.plugins) {}

  void run() {
    static const std::map<std::string_view, void (Command::*)()> commands = {{"check", &Command::check},
                                                                             {"fit", &Command::fit},
                                                                             {"predict", &Command::predict},
                                                                             {"score", &Command::score},
                                                                             {"eval", &Command::eval},
                                                                             {"show", &Command::show},
                                                                             {"plugin list", &Command::list_plugins}};
    const Stopwatch watch;
    (this->*commands.at(given_.command))();
    if (!given_.timings) return;
    const double read = read_seconds_ + (data_ ? data_->seconds() : 0);
    print_error_line(fmt::format(R"({{"read": {:.6f}, "compute": {:.6f}, "write": {:.6f}}})", read,
                                 watch.seconds() - read - write_seconds_, write_seconds_));
  }

 private:
  void check() {
    const auto spec = engine_.parse_file(given_.model);
    engine_.check(spec, given_.data.empty() ? nullptr : &data());
    print(given_.model + ": no errors\n");
  }

  void fit() {
    const auto spec = engine_.parse_file(given_.model);
    const std::unique_ptr<Hooks> hooks = given_.hooks.empty() ? nullptr : load_lua_hooks(given_.hooks);
    const Model model = engine_.fit(spec, data(), {.hooks = hooks.get(), .seed = given_.seed});
    console_.clear();
    std::fflush(stdout);  // what the hooks printed
    const Stopwatch watch;
    // The summary goes first, so that a command that fails has not replaced the file.
    if (given_.output != "-") Output().write(fit_summary(model));
    Engine::save(model, given_.output);
    write_seconds_ = watch.seconds();
  }

  void predict() {
    const Model model = fitted();
    print(engine_.predict(model, data(), {.keep = given_.keep}));
  }

  void score() {
    const Model model = fitted();
    print(engine_.score(model, data(), given_.keep));
  }

  void eval() {
    const Model model = fitted();
    const Metrics metrics = engine_.evaluate(model, data());
    print(given_.json ? metrics_json(metrics) : metrics_text(metrics));
  }

  void show() { print(given_.format == "csv" ? parameters_csv(fitted(), formulas()) : parameters_text(fitted())); }

  void list_plugins() {
    for (const std::string& fault : engine_.registry().faults()) console_.note(fault);
    print(plugins_text(engine_.registry()));
  }

  Model fitted() {
    const Stopwatch watch;
    Model model = engine_.load(given_.model);
    read_seconds_ += watch.seconds();
    return model;
  }

  Dataset& data() { return data_.emplace(engine_.read(given_.data, given_.read)); }
  [[nodiscard]] Formulas formulas() const { return given_.raw ? Formulas::raw : Formulas::guarded; }

  void print(const std::string& text) {
    write([&](Output& output) { output.write(text); });
  }
  void print(const Table& table) {
    write([&](Output& output) { write_csv(table, output, formulas()); });
  }

  void write(const std::function<void(Output&)>& produce) {
    console_.clear();
    const Stopwatch watch;
    Output output(given_.output);
    produce(output);
    output.commit();
    write_seconds_ += watch.seconds();
  }

  const Invocation& given_;
  Console console_;
  Engine engine_;
  std::optional<Dataset> data_;
  double read_seconds_ = 0;
  double write_seconds_ = 0;
};

}  // namespace

void run(const Invocation& invocation) {
  check_files(invocation);
  std::optional<tbb::global_control> threads;
  if (invocation.threads) threads.emplace(tbb::global_control::max_allowed_parallelism, *invocation.threads);
  Command(invocation).run();
}

}  // namespace gdm::cli
