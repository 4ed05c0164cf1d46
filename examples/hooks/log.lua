-- Prints the objective at each iteration, and stops once an iteration gains less than 1.
local last

return {
  on_start = function(state)
    last = state.objective
  end,
  on_iteration = function(state)
    print(string.format("%d  %.2f", state.iteration, state.objective))
    if last - state.objective < 1 then
      return "stop"
    end
    last = state.objective
  end,
}
