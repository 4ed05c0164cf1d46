#include <gdm/plugin.hpp>

#include "families.hpp"

namespace gdm::plugins::exact {
namespace {

class Exact final : public Optimiser, public Conjugate {
 public:
  [[nodiscard]] Description describe() const override {
    return {.name = "exact", .summary = "the posterior by formula, for conjugate families and linear regression"};
  }

  [[nodiscard]] int suitability(const Job& /*job*/) const override { return 0; }
  [[nodiscard]] bool gives_posterior() const override { return true; }

  Termination minimise(Objective& /*objective*/, const Options& /*options*/, Monitor& /*monitor*/) const override {
    throw Error("'exact' works by formula, and cannot minimise an objective; use nuts()");
  }

  [[nodiscard]] bool solves(const Family& family) const override { return find(family) != nullptr; }

  [[nodiscard]] std::unique_ptr<FamilySums> sums(const Family& family) const override {
    return solver_of(family).sums(family);
  }

  [[nodiscard]] std::unique_ptr<SolvedFamily> bind(const Family& family, const State& state) const override {
    return solver_of(family).bind(family, state);
  }

 private:
  static const Conjugate* find(const Family& family) {
    for (const Conjugate* solver : {&word_presence_family(), &category_family(), &binomial_family(),
                                    &multinomial_family(), &rate_family(), &normal_family(), &mvnormal_family()}) {
      if (solver->solves(family)) return solver;
    }
    return nullptr;
  }

  static const Conjugate& solver_of(const Family& family) {
    if (const Conjugate* solver = find(family)) return *solver;
    throw Error("'exact' has no formula for this '" + family.density + "'; use nuts()");
  }
};

}  // namespace
}  // namespace gdm::plugins::exact

GDM_PLUGIN(gdm::plugins::exact::Exact)
