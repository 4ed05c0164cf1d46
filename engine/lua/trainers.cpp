// The trainer of a script that owns the loop.

#include "api/manual_trainer.hpp"
#include "lua/objects.hpp"

namespace gdm::lua {
namespace {

struct Owned : ManualTrainer {
  using ManualTrainer::ManualTrainer;
  ThetaLink link;
};
using Expectation = ManualTrainer::Expectation;

const Type& trainer_type();
const Type& expectation_type();

std::shared_ptr<Owned> own(lua_State* lua) { return self(lua).object<Owned>(trainer_type()); }

/// The training table, unless another is given.
std::shared_ptr<const Batch> rows_argument(lua_State* lua, const Owned& trainer) {
  const Value rows(lua, 2, "the data");
  return rows ? rows_of(rows) : std::make_shared<Batch>(trainer.data());
}

int get_theta(lua_State* lua) {
  const auto trainer = own(lua);
  const std::span<const double> theta = trainer->theta();
  if (!trainer->link) {
    trainer->link = std::make_shared<ThetaLink::element_type>(
        [owner = trainer.get()](std::size_t index, double value) { owner->set_theta(index, value); });
  }
  return push_vector(lua, {theta.begin(), theta.end()}, trainer->link);
}

int set_theta(lua_State* lua) {
  const auto trainer = own(lua);
  trainer->set_theta(numbers_of({lua, 3, "theta"}));
  trainer->link.reset();
  return 0;
}

int objective(lua_State* lua) {
  const auto trainer = own(lua);
  return push(lua, trainer->objective(*rows_argument(lua, *trainer)));
}

int gradient(lua_State* lua) {
  const auto trainer = own(lua);
  Evaluation result = trainer->gradient(*rows_argument(lua, *trainer));
  push(lua, result.value);
  push_vector(lua, std::move(result.gradient));
  return 2;
}

int expect(lua_State* lua) {
  const auto trainer = own(lua);
  const auto rows = rows_argument(lua, *trainer);
  const Value temperature = Settings(lua, 3, {"temperature"})["temperature"];
  push_object(lua, expectation_type(),
              std::make_shared<Expectation>(trainer->expect(*rows, temperature ? temperature.number() : 1)));
  return 1;
}

int maximize(lua_State* lua) {
  const auto trainer = own(lua);
  trainer->link.reset();
  trainer->maximize(*Value(lua, 2, "the argument").object<Expectation>(expectation_type()));
  return 0;
}

int set(lua_State* lua) {
  const auto trainer = own(lua);
  trainer->set(Value(lua, 2, "the parameters").named_numbers());
  trainer->link.reset();
  return 0;
}

int expected_objective(lua_State* lua) {
  return push(lua, self(lua).object<Expectation>(expectation_type())->objective);
}

const Type& expectation_type() {
  static const Type type{.name = "gdm.Expectation", .getters = {{"objective", expected_objective}}};
  return type;
}

const Type& trainer_type() {
  static const Type type{.name = "gdm.Trainer",
                         .methods = {{"gradient", gradient},
                                     {"objective", objective},
                                     {"expect", expect},
                                     {"maximize", maximize},
                                     {"parameters", [](lua_State* lua) { return push(lua, own(lua)->parameters()); }},
                                     {"set", set},
                                     {"fitted", [](lua_State* lua) { return push_fitted(lua, own(lua)->fitted()); }}},
                         .getters = {{"theta", get_theta}},
                         .setters = {{"theta", set_theta}}};
  return type;
}

}  // namespace

int push_trainer(lua_State* lua, const std::shared_ptr<const Spec>& spec, const std::shared_ptr<Dataset>& data,
                 const Settings& settings) {
  const auto trainer =
      std::make_shared<Owned>(context(lua)->engine, spec, data, settings.seed(), optional_fitted(settings["start"]));
  push_object(lua, trainer_type(), trainer, (data->rows() + 4096) * data->header().size() * sizeof(double));
  return 1;
}

}  // namespace gdm::lua
