---@class gdm.EarlyStopping: gdm.Hooks
---@field best? gdm.Fitted The model with the least loss so far.
---@field best_loss number
---@field best_iteration integer

---Hooks that stop a fit once its loss on held-out rows has not fallen for `patience` iterations, and then put the best
---parameters back. If the fit ends first, it keeps its own, and the best are in the field `best`.
---@param held_out gdm.Table
---@param options? { patience?: integer, loss?: fun(fitted: gdm.Fitted, rows: gdm.Table): number }
---@return gdm.EarlyStopping
return function(held_out, options)
  options = gdm.options(options, {
    patience = 3,
    loss = function(fitted, rows)
      local metrics = fitted:eval(rows)
      return metrics.log_loss or -metrics.log_likelihood / metrics.rows
    end,
  })
  local hooks = {}
  local best_theta

  function hooks.on_start()
    hooks.best, hooks.best_loss, hooks.best_iteration = nil, math.huge, 0
  end

  function hooks.on_iteration(state)
    local fitted = state:fitted()
    local loss = options.loss(fitted, held_out)
    if loss < hooks.best_loss or not hooks.best then
      hooks.best, hooks.best_loss, hooks.best_iteration = fitted, loss, state.iteration
      best_theta = state.theta
    elseif state.iteration - hooks.best_iteration >= options.patience then
      if #best_theta > 0 then
        state.theta = best_theta
      else
        state:set(hooks.best:parameters())
      end
      return "stop"
    end
  end

  return hooks
end
