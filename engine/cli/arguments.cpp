// The commands' options and help.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "api/tables.hpp"
#include "cli/invocation.hpp"
#include "data/numbers.hpp"
#include "dsl/suggest.hpp"

namespace gdm::cli {
namespace {

CLI::Validator whole_number(std::uint64_t lowest, std::uint64_t highest) {
  const auto check = [=](const std::string& text) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool valid = error == std::errc() && end == text.data() + text.size() && value >= lowest && value <= highest;
    return valid ? "" : fmt::format("'{}' is not a whole number from {} to {}", text, lowest, highest);
  };
  return {check, ""};
}

char checked_separator(const std::string& text) {
  if (const char separator = separator_named(text)) return separator;
  throw UsageError(
      fmt::format("--separator: '{}' cannot separate cells; give one character such as ';' or '|', or tab", text));
}

double probability(const std::string& option, const std::string& text) {
  const auto value = plain_number(text);
  if (!value || *value < 0 || *value > 1)
    throw UsageError(fmt::format("{}: '{}' is not a probability from 0 to 1", option, text));
  return *value;
}

/// "a=0.9,b=0.1". A level may itself hold commas and equals signs, as in "<=50K=0.3".
std::vector<std::pair<std::string, double>> prior_named(const std::string& text) {
  std::vector<std::pair<std::string, double>> prior;
  std::string item;
  for (const std::string& piece : CLI::detail::split(text, ',')) {
    item += piece;
    const std::size_t sign = item.rfind('=');
    if (sign == std::string::npos || sign == 0) {
      item += ',';
      continue;
    }
    prior.emplace_back(CLI::detail::trim_copy(item.substr(0, sign)),
                       probability("--prior", CLI::detail::trim_copy(item.substr(sign + 1))));
    item.clear();
  }
  if (prior.empty() || !item.empty())
    throw UsageError("--prior: write LEVEL=P for each level, as in --prior spam=0.1,ham=0.9");
  return prior;
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "gdm " GDM_VERSION);
    app_.require_subcommand(1);
    app_.get_formatter()->column_width(26);
    app_.footer(
        "Examples:\n  gdm fit model.gdm train.csv -o fitted.json\n  gdm predict fitted.json new.csv\n  gdm fit --help");

    CLI::App* check = command(app_, "check", "Check a model, and with DATA its columns and cells too",
                              "gdm check model.gdm\n  gdm check model.gdm train.csv");
    model(check, "MODEL", "A .gdm file");
    data(check)->required(false);

    CLI::App* fit = command(
        app_, "fit", "Fit a model to a table",
        "gdm fit model.gdm train.csv -o fitted.json\n  gdm fit model.gdm part-*.csv -o fitted.json --hooks stop.lua");
    model(fit, "MODEL", "A .gdm file");
    data(fit);
    fit->add_option("-o,--output", result_.output, "The fitted file to write")->required()->type_name("FITTED");
    fit->add_option("--hooks", result_.hooks, "A Lua file that returns on_start, on_iteration, on_batch or on_finish")
        ->type_name("FILE");

    fit->add_option("--update", result_.update, "Add the rows to this earlier fit of the model")->type_name("FITTED");
    fit->add_option("--start", result_.start, "Start from this earlier fit's parameters")
        ->type_name("FITTED")
        ->excludes("--update");

    CLI::App* predict =
        on_rows("predict", "Predict the target of each row",
                "gdm predict fitted.json new.csv\n  gdm predict fitted.json new.csv --keep id -o predictions.csv");
    decision(predict);
    rows_out(predict);
    predict->add_flag("--hidden", result_.hidden, "Add topics' shares, the best parse or hidden units");
    predict->add_flag("--filter", result_.filter, "Along a sequence, use only the past");
    predict->add_option("--ahead", result_.ahead, "Forecast so many steps past the end of each sequence")
        ->check(whole_number(1, INT32_MAX))
        ->type_name("N")
        ->excludes("--keep", "--hidden", "--prior", "--costs", "--abstain");

    CLI::App* score =
        on_rows("score", "Give each row's log-density",
                "gdm score fitted.json new.csv\n  gdm score fitted.json new.csv --without species --novelty");
    names(score, "--given", result_.given, "Condition on these variables");
    names(score, "--without", result_.without, "Sum these variables out");
    score->add_flag("--novelty", result_.novelty, "Add the share of the model's own draws that score higher");
    rows_out(score);

    CLI::App* eval = on_rows("eval", "Measure a fitted model on rows with known targets",
                             "gdm eval fitted.json test.csv\n  gdm eval fitted.json test.csv --json");
    eval->add_flag("--json", result_.json, "Write one JSON object");
    decision(eval);
    eval->add_flag("--filter", result_.filter, "Along a sequence, use only the past");
    output(eval);

    CLI::App* sample =
        command(app_, "sample", "Draw new rows",
                "gdm sample fitted.json -n 100\n  gdm sample fitted.json -n 100 --given 'sex = \"F\", height > 170'");
    fitted(sample);
    data(sample)->required(false)->description("The inputs of a conditional model");
    sample->add_option("-n", result_.draws, "How many; with DATA, for each of its rows")
        ->check(whole_number(0, INT64_MAX))
        ->type_name("N");
    sample->add_option("--length", result_.length, "The rows of each sequence")
        ->check(whole_number(1, INT64_MAX))
        ->type_name("N");
    sample->add_option("--given", result_.given, "Conditions that every row meets")
        ->allow_extra_args(false)
        ->type_name("CONDITIONS");
    output(sample);
    raw(sample);

    CLI::App* query = command(
        app_, "query", "Give a probability, a mean or a table of them",
        "gdm query fitted.json 'P(160 < height < 170 | sex = \"F\")'\n  gdm query fitted.json 'E(height | sex)'");
    fitted(query);
    query->add_option("QUERY", result_.query, "P(...) or E(...)")->required()->type_name("");
    output(query);
    raw(query);

    CLI::App* impute = on_rows("impute", "Fill a table's missing cells from the model",
                               "gdm impute fitted.json gaps.csv -o filled.csv");
    output(impute);
    raw(impute);

    CLI::App* explain =
        on_rows("explain", "Give each column's share of each row's log-odds", "gdm explain fitted.json new.csv");
    target(explain);
    rows_out(explain);

    CLI::App* show = command(app_, "show", "Show a fitted model's parameters",
                             "gdm show fitted.json\n  gdm show fitted.json --format csv");
    fitted(show);
    show->add_option("--format", result_.format, "text, csv, or gdm for the model with every parameter fixed")
        ->check(CLI::IsMember({"text", "csv", "gdm"}).description(""))
        ->type_name("FORMAT");
    show->add_flag("--boundary", result_.boundary, "The w and b of a generative model whose decision rule is linear");
    show->add_flag("--draws", result_.posterior_draws, "A posterior's draws, as CSV")->excludes("--boundary");
    output(show);
    raw(show);

    CLI::App* run = command(app_, "run", "Run a Lua script",
                            "gdm run train.lua train.csv\n  gdm run train.lua --seed 2 -- --epochs 20");
    run->add_option("SCRIPT", result_.script, "A Lua file")->required()->type_name("");
    run->add_option("ARGS", result_.arguments, "For the script's arg; after --, even those that look like options")
        ->type_name("");

    CLI::App* plugin = app_.add_subcommand("plugin", "Work with plugins")
                           ->require_subcommand(1)
                           ->footer("Examples:\n  gdm plugin list");
    command(*plugin, "list", "List the loaded plugins and their arguments",
            "gdm plugin list\n  gdm plugin list --plugins build");
    model(command(*plugin, "new", "Write the project of a new density", "gdm plugin new rayleigh"), "NAME",
          "Of the density, and of the folder to make");
    model(command(*plugin, "test", "Check plugins for conformance", "gdm plugin test build"), "PATH",
          "A plugin's library, or a folder to search");
  }

  std::optional<Invocation> parse(int count, const char* const* arguments) {
    const char* const* end = arguments + count;
    const bool is_run = count > 1 && std::string_view(arguments[1]) == "run";
    const char* const* dashes = is_run ? std::find(arguments, end, std::string_view("--")) : end;
    try {
      app_.parse(static_cast<int>(dashes - arguments), arguments);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      throw UsageError(reword(error));
    }
    if (dashes != end) result_.arguments.insert(result_.arguments.end(), dashes + 1, end);
    result_.command = path_of(innermost());
    return result_;
  }

 private:
  CLI::App* command(CLI::App& parent, const char* name, const char* summary, const std::string& examples) {
    CLI::App* app = parent.add_subcommand(name, summary)->footer("Examples:\n  " + examples);
    const auto common = [](CLI::Option* option, const char* type) {
      return option->group("Common options")->type_name(type);
    };
    common(app->add_option("--plugins", result_.plugins, "Also load the plugins in this folder"), "DIR")
        ->allow_extra_args(false)
        ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
    common(app->add_option("--threads", result_.threads, "The most threads to use; by default, every core"), "N")
        ->check(whole_number(1, 4096));
    common(app->add_option("--seed", result_.seed, "The seed of anything random; 0 by default"), "N")
        ->check(whole_number(0, UINT64_MAX));
    common(app->add_flag("-q,--quiet", result_.quiet, "No notes and no progress bar"), "");
    common(
        app->add_flag("--timings", result_.timings, "End standard error with the seconds of read, compute and write"),
        "");
    return app;
  }

  CLI::App* on_rows(const char* name, const char* summary, const std::string& examples) {
    CLI::App* app = command(app_, name, summary, examples);
    fitted(app);
    data(app);
    return app;
  }

  void model(CLI::App* app, const char* name, const char* summary) {
    app->add_option(name, result_.model, summary)->required()->type_name("");
  }
  void fitted(CLI::App* app) { model(app, "FITTED", "A fitted file, or a .gdm file with nothing to learn"); }
  void output(CLI::App* app) {
    app->add_option("-o,--output", result_.output, "Write to this file, not to standard output")->type_name("FILE");
  }
  void raw(CLI::App* app) {
    app->add_flag("--raw", result_.raw, "Do not guard text that a spreadsheet would run as a formula");
  }

  void target(CLI::App* app) {
    app->add_option("--target", result_.target, "The variable to ask about; by default that of the first line")
        ->type_name("NAME");
  }

  void decision(CLI::App* app) {
    target(app);
    const auto with_text = [&](const char* name, const char* type, const char* summary,
                               const std::function<void(const std::string&)>& take) {
      app->add_option_function<std::string>(name, take, summary)->type_name(type);
    };
    with_text("--prior", "LEVEL=P,...", "Use this prior for the target",
              [this](auto& text) { result_.prior = prior_named(text); });
    with_text("--costs", "FILE", "Choose the cheapest label, by a table of actual,predicted,cost",
              [this](auto& text) { result_.costs = text; });
    with_text("--abstain", "P", "Give no label where no level has this probability",
              [this](auto& text) { result_.abstain = probability("--abstain", text); });
  }

  void rows_out(CLI::App* app) {
    names(app, "--keep", result_.keep, "Copy these columns of DATA to the output");
    output(app);
    raw(app);
  }

  static CLI::Option* names(CLI::App* app, const char* option, std::vector<std::string>& into, const char* summary) {
    return app->add_option(option, into, summary)->delimiter(',')->allow_extra_args(false)->type_name("A,B");
  }

  CLI::Option* data(CLI::App* app) {
    ReadOptions& read = result_.read;
    const auto reading = [](CLI::Option* option, const char* type) {
      return option->group("Reading")->type_name(type);
    };
    reading(app->add_option_function<std::string>(
                "--separator", [&read](const std::string& text) { read.separator = checked_separator(text); },
                "Between cells; by default a comma, semicolon or tab, whichever fits"),
            "CHAR");
    reading(app->add_option("--encoding", read.encoding, "Such as windows-1252 or utf-16; by default UTF-8"), "NAME");
    reading(app->add_option("--skip", read.skip, "Lines to skip before the header"), "N")
        ->check(whole_number(0, INT64_MAX));
    reading(app->add_option("--missing", read.missing, "A text that means a missing cell; may be repeated"), "TEXT")
        ->allow_extra_args(false);
    reading(names(app, "--columns", read.columns, "The columns' names, for a file without a header"), "A,B");
    reading(app->add_option("--where", result_.where, "Use only the rows that meet this condition"), "EXPRESSION");
    return app->add_option("DATA", result_.data, "CSV files, or - for standard input")->required()->type_name("");
  }

  [[nodiscard]] const CLI::App* innermost() const {
    const CLI::App* app = &app_;
    while (!app->get_subcommands().empty()) app = app->get_subcommands().front();
    return app;
  }

  static std::string path_of(const CLI::App* app) {
    const CLI::App* parent = app->get_parent();
    return parent == nullptr                 ? ""
           : parent->get_parent() == nullptr ? app->get_name()
                                             : parent->get_name() + ' ' + app->get_name();
  }

  [[nodiscard]] std::string reword(const CLI::ParseError& error) const {
    const CLI::App* app = innermost();
    const std::string help = fmt::format("\nSee: gdm {}{}--help", path_of(app), app == &app_ ? "" : " ");
    const std::vector<std::string> extra = app->remaining();
    std::vector<std::string> known;
    for (const CLI::App* sub : app->get_subcommands(nullptr)) known.push_back(sub->get_name());
    if (!known.empty()) {
      const std::string word = extra.empty() ? "" : extra[0];
      return (word.empty() ? "a command is needed; " : fmt::format("there is no command '{}'; ", word)) +
             dsl::suggest(word, known, "commands") + help;
    }
    if (extra.empty() || !extra[0].starts_with('-')) return error.what() + help;
    for (const CLI::Option* option : app->get_options()) {
      if (option->nonpositional()) known.push_back(option->get_name());
    }
    return fmt::format("'{}' has no option '{}'; {}{}", path_of(app), extra[0],
                       dsl::suggest(extra[0], known, "options"), help);
  }

  CLI::App app_{"gdm fits generative and discriminative models to tables.", "gdm"};
  Invocation result_;
};

}  // namespace

std::optional<Invocation> parse_arguments(int count, const char* const* arguments) {
  return Parser().parse(count, arguments);
}

}  // namespace gdm::cli
