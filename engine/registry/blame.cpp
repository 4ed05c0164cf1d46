#include "registry/blame.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <boost/core/demangle.hpp>

#include "dsl/source.hpp"

namespace gdm {
namespace {

/// Calls nest, and the innermost plugin is the one at fault.
struct PluginFailure final : Error {
  using Error::Error;
};

class Blamed final : public Distribution {
 public:
  Blamed(std::string plugin, std::shared_ptr<const Distribution> inner)
      : plugin_(std::move(plugin)), inner_(std::move(inner)) {}

  void score(const Block& block, Groups groups, Panel scores, Need need) const override {
    blaming(plugin_, [&] { inner_->score(block, groups, scores, need); });
  }
  bool probability(const Block& block, int column, Groups groups, const double* lower, const double* upper,
                   Panel out) const override {
    return blaming(plugin_, [&] {
      if (!inner_->probability(block, column, groups, lower, upper, out)) return false;
      for (const Group& group : groups) check_numbers(out[group.slot], group, "a probability");
      return true;
    });
  }
  bool moments(const Block& block, int column, Groups groups, Panel means, Panel variances) const override {
    return blaming(plugin_, [&] { return inner_->moments(block, column, groups, means, variances); });
  }
  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    return blaming(plugin_, [&] {
      if (!inner_->sample(block, groups, by_row, columns)) return false;
      for (const Group& group : groups) check_numbers(columns[0].numbers.data(), group, "a draw");
      return true;
    });
  }

 private:
  static void check_numbers(const double* numbers, const Group& group, const char* what) {
    for (int i = 0; i < group.size; ++i) {
      if (std::isnan(numbers[group.row(i)]))
        throw Error(fmt::format("it gave no number for {}; try gdm plugin test on it", what));
    }
  }

  std::string plugin_;
  std::shared_ptr<const Distribution> inner_;
};

}  // namespace

std::string current_message() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (const char* text) {
    return text;
  } catch (const std::string& text) {
    return text;
  } catch (...) {
    return fmt::format("it threw a value of type {}",
                       boost::core::demangle(abi::__cxa_current_exception_type()->name()));
  }
}

void rethrow_naming(std::string_view plugin) {
  try {
    throw;
  } catch (const ArgumentError&) {
    throw;
  } catch (const RowError&) {
    throw;
  } catch (const dsl::Diagnostic&) {
    throw;
  } catch (const PluginFailure&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (...) {
    throw PluginFailure(fmt::format("the plugin '{}' failed: {}", plugin, current_message()));
  }
}

std::shared_ptr<const Distribution> blamed(std::string plugin, std::shared_ptr<const Distribution> inner) {
  return std::make_shared<Blamed>(std::move(plugin), std::move(inner));
}

}  // namespace gdm
