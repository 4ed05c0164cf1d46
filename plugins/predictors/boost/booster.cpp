#include "booster.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <gdm/random.hpp>
#include <nlohmann/json.hpp>

#include "../shared/binned_table.hpp"
#include "xgboost.hpp"

namespace gdm::plugins {
namespace {

using nlohmann::json;
using xgboost::check;
using xgboost::Handle;

/// As many as the engine may use, but one for a table so small that more would only wait for each other.
int threads_for(const BinnedTable& table) {
  if (table.taught.size() * table.columns.size() < 250'000) return 1;
  const auto allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return std::min(static_cast<int>(allowed), tbb::this_task_arena::max_concurrency());
}

/// The code that XGBoost sees as no entry. For a word it is the count 0, which keeps the matrix sparse.
int absent_code(const BinnedTable& table, int attribute) {
  const BinnedColumn& column = table.columns[attribute];
  return table.attributes[attribute].kind == Kind::counts ? column.zero : column.gap();
}

template <class T>
std::string array_interface(const std::vector<T>& array, const char* type) {
  const json data = {reinterpret_cast<std::uintptr_t>(array.data()), true};
  return json{{"data", data}, {"shape", {array.size()}}, {"typestr", type}, {"version", 3}}.dump();
}

/// The codes of the rows with weight. A float holds them exactly, as it would not the numbers, and XGBoost then has a
/// bin for each.
Handle matrix_of(const BinnedTable& table) {
  std::vector<std::uint64_t> starts(table.taught.size() + 1);
  std::vector<std::uint32_t> attributes;
  std::vector<std::uint8_t> codes;
  const auto each_entry = [&](const auto& visit) {
    for (std::size_t first = 0; first < table.taught.size(); first += block_rows) {
      for (int a = 0; a < std::ssize(table.columns); ++a) {
        const int absent = absent_code(table, a);
        const std::uint8_t* column = table.columns[a].codes.data();
        for (std::size_t i = first; i < std::min(first + block_rows, table.taught.size()); ++i) {
          if (column[table.taught[i]] != absent) visit(i, a, column[table.taught[i]]);
        }
      }
    }
  };
  each_entry([&](std::size_t i, int, std::uint8_t) { ++starts[i + 1]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (starts.back() == 0) return {nullptr, nullptr};
  attributes.resize(starts.back());
  codes.resize(starts.back());
  std::vector<std::uint64_t> next = starts;
  each_entry([&](std::size_t i, int a, std::uint8_t code) {
    attributes[next[i]] = a;
    codes[next[i]++] = code;
  });

  const std::string config = R"({"missing": NaN, "nthread": )" + std::to_string(threads_for(table)) + '}';
  DMatrixHandle raw = nullptr;
  check(XGBOOST(XGDMatrixCreateFromCSR)(
      array_interface(starts, "<u8").c_str(), array_interface(attributes, "<u4").c_str(),
      array_interface(codes, "|u1").c_str(), table.columns.size(), config.c_str(), &raw));
  Handle matrix(raw, XGBOOST(XGDMatrixFree));
  std::vector<const char*> types;
  for (int a = 0; a < std::ssize(table.columns); ++a) {
    types.push_back(table.attributes[a].kind == Kind::category && table.columns[a].bins > 2 ? "c" : "q");
  }
  check(XGBOOST(XGDMatrixSetStrFeatureInfo)(raw, "feature_type", types.data(), types.size()));
  return matrix;
}

Handle learner_for(const PredictorLayout& layout, const BinnedTable& table, DMatrixHandle matrix) {
  BoosterHandle raw = nullptr;
  check(XGBOOST(XGBoosterCreate)(&matrix, 1, &raw));
  Handle learner(raw, XGBOOST(XGBoosterFree));
  const Options& options = layout.options;
  const double rate = options.number("rate", 0.1);
  const json settings = {
      {"tree_method", "hist"},
      {"verbosity", 0},
      {"nthread", threads_for(table)},
      {"num_class", layout.outputs.size() > 1 ? layout.outputs.size() : 0},
      {"base_score", 0.5},  // unused, and then not estimated
      {"seed", Random(layout.seed, 0)() >> 44},
      {"seed_per_iteration", 1},  // its generator belongs to the thread, which other boosters use too
      {"max_depth", static_cast<int>(options.number("depth", 6))},
      {"eta", rate},
      {"lambda", options.number("l2", 1)},
      {"alpha", options.number("l1", 0)},
      {"gamma", 2 * options.number("min_gain", 0)},  // its gain is twice that in log-likelihood
      {"min_child_weight", options.number("min_curvature", 1)},
      {"max_delta_step", options.number("max_step", 2) / rate},
      {"colsample_bynode", options.number("column_share", table.columns.size() < 16 ? 1 : 0.5)},
  };
  for (const auto& [name, value] : settings.items()) {
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    check(XGBOOST(XGBoosterSetParam)(raw, name.c_str(), text.c_str()));
  }
  return learner;
}

/// Rounds to a grid on which every sum of them is exact in a double. XGBoost's order of summation depends on its
/// threads, and then does not matter.
void make_sums_exact(std::vector<float>& numbers) {
  float largest = 0;
  for (const float x : numbers) largest = std::max(largest, std::abs(x));
  int exponent = 0;
  std::frexp(static_cast<double>(largest) * static_cast<double>(numbers.size()), &exponent);
  const double shift = std::ldexp(3, exponent);
  for (float& x : numbers) x = static_cast<float>((x + shift) - shift);
}

/// Reads one tree of XGBoost's saved model. What its training never saw goes to the side with more curvature.
TreeOf<BinnedSplit> read_tree(const json& saved, const BinnedTable& table, double scale) {
  std::map<int, std::vector<int>> codes_to_right;  // by node
  const json& listing = saved.at("categories_nodes");
  for (std::size_t i = 0; i < listing.size(); ++i) {
    const auto first = saved.at("categories").begin() + saved.at("categories_segments").at(i).get<int>();
    codes_to_right[listing[i].get<int>()].assign(first, first + saved.at("categories_sizes").at(i).get<int>());
  }
  const auto array = [&](const char* name) { return saved.at(name).get<std::vector<double>>(); };
  const auto lefts = array("left_children");
  const auto rights = array("right_children");
  const auto conditions = array("split_conditions");
  const auto curvatures = array("sum_hessian");
  const auto attributes = array("split_indices");
  const auto absent_left = array("default_left");

  TreeOf<BinnedSplit> tree;
  for (std::vector<int> queue = {0}; tree.nodes.size() < queue.size();) {
    const int n = queue[tree.nodes.size()];
    const auto left = static_cast<int>(lefts[n]);
    const auto right = static_cast<int>(rights[n]);
    if (left < 0) {
      tree.add_leaf(std::array{conditions[n] * scale});
      continue;
    }
    queue.insert(queue.end(), {left, right});
    BinnedSplit split{.attribute = static_cast<int>(attributes[n])};
    const BinnedColumn& column = table.columns[split.attribute];
    for (int code = 0; code < column.bins; ++code) split.right[code] = code >= conditions[n];
    if (const auto listed = codes_to_right.find(n); listed != codes_to_right.end()) {
      split.right.fill(false);
      for (const int code : listed->second) split.right.at(code) = true;
    }
    split.right[column.gap()] = split.right[column.unseen()] = curvatures[right] > curvatures[left];
    const int absent = absent_code(table, split.attribute);
    if (absent != column.gap() || column.has_gaps) split.right[absent] = absent_left[n] == 0;
    tree.add_split(split);
  }
  return tree;
}

/// XGBoost sees outputs in units of the layout's scale, and only grows the trees. They are walked here, in double
/// precision, so that the outputs in training are those of the fitted function.
class Booster final : public Grower {
 public:
  Booster(const PredictorLayout& layout, const Lesson& lesson, Workshop& workshop)
      : layout_(layout),
        workshop_(workshop),
        table_(layout, lesson, workshop),
        matrix_(matrix_of(table_)),
        learner_(matrix_ ? learner_for(layout, table_, matrix_.get()) : Handle(nullptr, nullptr)),
        first_(table_.taught.size() * layout.outputs.size()),
        second_(first_.size()) {}

  bool grow(Round round) override {
    if (!learner_) return false;
    take_derivatives(round);
    check(XGBOOST(XGBoosterBoostOneIter)(learner_.get(), matrix_.get(), first_.data(), second_.data(), first_.size()));
    const std::vector<TreeOf<BinnedSplit>> trees = trees_of_round(rounds_++);
    table_.add_leaves(trees, round.outputs, workshop_);
    for (const TreeOf<BinnedSplit>& tree : trees) trees_.push_back(table_.decode(tree));
    return true;
  }

  [[nodiscard]] State state(int rounds) const override {
    return Forest::save(start_of(layout_), std::span(trees_).first(std::min(rounds, rounds_) * layout_.outputs.size()));
  }

 private:
  void take_derivatives(const Round& round) {
    constexpr double largest = 1e12;  // so that the square of a sum fits a float
    const std::size_t outputs = layout_.outputs.size();
    const double row_share = layout_.options.number("row_share", 1);
    Random random(layout_.seed, rounds_ + 1);
    for (std::size_t i = 0; i < table_.taught.size(); ++i) {
      const double scale = row_share == 1 || random.uniform() < row_share ? layout_.scale : 0;
      for (std::size_t k = 0; k < outputs; ++k) {
        const double first = round.first[k * table_.rows + table_.taught[i]] * scale;
        const double second = round.second[k * table_.rows + table_.taught[i]] * scale * scale;
        if (!std::isfinite(first + second)) throw Error("the density's derivatives are not finite in boosting");
        // Shrinking both keeps Newton's step.
        const double shrink = second > largest ? largest / second : 1;
        first_[i * outputs + k] = static_cast<float>(std::clamp(first * shrink, -largest, largest));
        second_[i * outputs + k] = static_cast<float>(second * shrink);
      }
    }
    make_sums_exact(first_);
    make_sums_exact(second_);
  }

  [[nodiscard]] std::vector<TreeOf<BinnedSplit>> trees_of_round(int round) const {
    BoosterHandle raw = nullptr;
    check(XGBOOST(XGBoosterSlice)(learner_.get(), round, round + 1, 1, &raw));
    const Handle slice(raw, XGBOOST(XGBoosterFree));
    bst_ulong size = 0;
    const char* bytes = nullptr;
    check(XGBOOST(XGBoosterSaveModelToBuffer)(raw, R"({"format": "ubj"})", &size, &bytes));
    const json model = json::from_ubjson(bytes, bytes + size);
    std::vector<TreeOf<BinnedSplit>> trees;
    for (const json& tree : model.at("learner").at("gradient_booster").at("model").at("trees")) {
      trees.push_back(read_tree(tree, table_, layout_.scale));
    }
    return trees;
  }

  const PredictorLayout& layout_;
  Workshop& workshop_;
  BinnedTable table_;
  Handle matrix_, learner_;            // null if no cell has a value
  std::vector<float> first_, second_;  // row after row
  int rounds_ = 0;
  std::vector<Tree> trees_;
};

}  // namespace

std::unique_ptr<Grower> booster(const PredictorLayout& layout, const Lesson& lesson, Workshop& workshop) {
  return std::make_unique<Booster>(layout, lesson, workshop);
}

}  // namespace gdm::plugins
