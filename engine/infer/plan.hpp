#pragma once

// How to sum one set of hidden variables out of a model, by variable elimination.

#include "model/model.hpp"

namespace gdm {

struct Plan {
  /// The most numbers that the tables of one row may hold.
  static constexpr double most_cells = 1 << 23;

  /// Holds a number for each row and each combination of its variables' levels, with the last changing fastest.
  struct Table {
    std::vector<int> scope;
    std::int64_t first = 0;  // among all tables' cells
    std::int64_t cells = 1;
  };

  /// Adds up its inputs in the table `cluster`, and sums the cluster's last variable out into `message`.
  struct Step {
    std::vector<int> inputs;
    int cluster = 0;  // the input itself, if there is one and it has the right order
    int message = -1;
    std::vector<std::vector<std::int32_t>> input_cells = {};  // for each input, by cell of the cluster
  };

  /// The division of rows by the parents, which factors with the same parents and levels share.
  struct Grouping {
    const Factor* factor = nullptr;
    std::vector<std::pair<int, int>> observed;  // a parent, and what one level of it adds to the combination
    std::vector<int> slots;                     // what each combination of the hidden parents adds
  };

  struct Use {
    int table = 0;
    int grouping = 0;
    bool child_hidden = false;
  };

  /// `hidden` is sorted. Each of `asked` is a list of hidden variables whose joint posterior is wanted.
  /// Any `roots` are left in the cluster of a last step that has no message.
  Plan(const Model& model, std::vector<int> hidden, const std::vector<std::vector<int>>& asked,
       const std::vector<int>& roots = {});

  /// Fills in the indices, which can be large. Call it once before use, and only if `cells` is within the limit.
  void index(const Model& model);

  std::vector<int> hidden;
  std::vector<Table> tables;  // the first has no variables, and ends as the row's log-density
  std::vector<Step> steps;
  std::vector<Grouping> groupings;
  std::vector<Use> uses;        // by factor
  std::vector<int> own_tables;  // by hidden variable: the table over it alone
  std::vector<int> asked_tables;
  std::int64_t factor_cells = 0;  // the tables that factors add to come first
  double cells = 0;
  bool indexed = false;

 private:
  int add_table(const Model& model, std::vector<int> scope);
  void eliminate(const Model& model, const std::vector<int>& roots);
};

}  // namespace gdm
