#include "cli/commands.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>

#include "api/draws_table.hpp"
#include "api/engine.hpp"
#include "api/model_text.hpp"
#include "cli/console.hpp"
#include "cli/reports.hpp"
#include "kit/battery.hpp"
#include "kit/project.hpp"
#include "lua/script.hpp"

namespace gdm::cli {
namespace {

void check_files(const Invocation& invocation) {
  std::vector<std::string> inputs = invocation.data;
  inputs.insert(inputs.end(), {invocation.model, invocation.hooks, invocation.costs});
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

/// A script's loop would say the same things at every turn.
class ScriptReporter final : public Reporter {
 public:
  ScriptReporter(Console& console, bool shows_progress) : console_(console), shows_progress_(shows_progress) {}

  void note(const std::string& text) override {
    if (said_.insert(text).second) console_.note(text);
  }
  void progress(std::string_view task, double share) override {
    if (shows_progress_) console_.progress(task, share);
  }

 private:
  Console& console_;
  bool shows_progress_;
  std::set<std::string> said_;
};

class Command {
 public:
  explicit Command(const Invocation& invocation)
      : given_(invocation),
        console_(invocation.quiet),
        engine_(
            invocation.script.empty() && invocation.hooks.empty() ? static_cast<Reporter&>(console_) : script_reporter_,
            invocation.plugins) {}

  void run() {
    static const std::map<std::string_view, void (Command::*)()> commands = {{"check", &Command::check},
                                                                             {"fit", &Command::fit},
                                                                             {"predict", &Command::predict},
                                                                             {"score", &Command::score},
                                                                             {"eval", &Command::eval},
                                                                             {"show", &Command::show},
                                                                             {"sample", &Command::sample},
                                                                             {"query", &Command::query},
                                                                             {"impute", &Command::impute},
                                                                             {"explain", &Command::explain},
                                                                             {"run", &Command::run_script},
                                                                             {"plugin new", &Command::new_plugin},
                                                                             {"plugin test", &Command::test_plugins},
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
    std::optional<lua::Script> script;
    Hooks* hooks =
        given_.hooks.empty() ? nullptr : &script.emplace(engine_, given_.hooks, given_.arguments, given_.seed).hooks();
    const std::optional<Model> earlier = given_.update.empty() ? std::nullopt : std::optional(load(given_.update));
    const std::optional<Model> start = given_.start.empty() ? std::nullopt : std::optional(load(given_.start));
    const Model model = engine_.fit(spec, data(),
                                    {.hooks = hooks,
                                     .seed = given_.seed,
                                     .update = earlier ? &*earlier : nullptr,
                                     .start = start ? &*start : nullptr});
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
    print(engine_.predict(model, data(), predict_options()));
  }

  void score() {
    const Model model = fitted();
    print(engine_.score(model, data(),
                        {.keep = given_.keep,
                         .given = given_.given,
                         .without = given_.without,
                         .novelty = given_.novelty,
                         .seed = given_.seed}));
  }

  void eval() {
    const Model model = fitted();
    const Metrics metrics = engine_.evaluate(model, data(), predict_options());
    print(given_.json ? metrics_json(metrics) : metrics_text(metrics));
  }

  void explain() {
    const Model model = fitted();
    print(engine_.explain(model, data(), predict_options()));
  }

  void impute() {
    const Model model = fitted();
    print(engine_.impute(model, data(), given_.seed));
  }

  void sample() {
    const Model model = fitted();
    if (!given_.draws && given_.data.empty() && model.inputs().empty())
      throw UsageError("-n is required: how many rows to draw");
    print(engine_.sample(model, {.rows = given_.draws.value_or(1),
                                 .length = given_.length,
                                 .given = fmt::format("{}", fmt::join(given_.given, ", ")),
                                 .inputs = given_.data.empty() ? nullptr : &data(),
                                 .seed = given_.seed}));
  }

  void query() {
    const Table answer = Engine::query(fitted(), given_.query);
    answer.columns.size() == 1 ? print(fmt::format("{:.15g}\n", answer.columns[0]->number(0))) : print(answer);
  }

  void show() {
    if (given_.boundary && given_.format == "gdm") throw UsageError("--boundary is written as text or csv");
    const Model model = fitted();
    if (given_.posterior_draws) {
      print(draws_table(model, given_.seed));
    } else if (given_.boundary) {
      print(given_.format == "csv" ? boundary_csv(model, formulas()) : boundary_text(model));
    } else {
      print(given_.format == "csv"   ? parameters_csv(model, formulas())
            : given_.format == "gdm" ? fixed_model_text(model)
                                     : parameters_text(model));
    }
  }

  void run_script() {
    const lua::Script script(engine_, given_.script, given_.arguments, given_.seed);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw Error("cannot write standard output");
  }

  void list_plugins() {
    for (const std::string& fault : engine_.registry().faults()) console_.note(fault);
    print(plugins_text(engine_.registry()));
  }

  void new_plugin() { print(kit::write_project(given_.model, ".", engine_.registry())); }

  void test_plugins() {
    kit::test_plugins(given_.model, given_.plugins, [&](const std::string& text) { print(text); });
  }

  Model load(const std::string& path) {
    const Stopwatch watch;
    Model model = engine_.load(path);
    read_seconds_ += watch.seconds();
    return model;
  }

  Model fitted() { return load(given_.model); }

  Dataset& data() {
    Dataset all = engine_.read(given_.data, given_.read);
    return data_.emplace(given_.where.empty() ? std::move(all) : engine_.where(std::move(all), given_.where));
  }

  PredictOptions predict_options() {
    if (!given_.costs.empty()) costs_ = engine_.read({given_.costs});
    return {.target = given_.target,
            .keep = given_.keep,
            .decision = {.prior = given_.prior, .costs = costs_ ? &*costs_ : nullptr, .abstain = given_.abstain},
            .hidden = given_.hidden,
            .filter = given_.filter,
            .ahead = given_.ahead};
  }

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
  ScriptReporter script_reporter_{console_, given_.script.empty()};  // a bar would run into what a script prints
  Engine engine_;
  std::optional<Dataset> data_;
  std::optional<Dataset> costs_;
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
