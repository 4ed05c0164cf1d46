#include "infer/hidden_inputs.hpp"

namespace gdm {

bool hides_inputs(const Model& model, const Frame& frame) {
  return std::ranges::any_of(model.factors, [&](const Factor& factor) {
    return std::ranges::any_of(factor.inputs, [&](int input) {
      return std::ranges::any_of(
          model.origins(input), [&](int id) { return model.variables[id].modelled && frame.columns[id]->missing > 0; });
    });
  });
}

CompletedRows complete_inputs(const Model& /*model*/, const Frame& /*frame*/) {
  throw Error("an input with a line of its own must not have missing cells");
}

}  // namespace gdm
