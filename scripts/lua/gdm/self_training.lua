---Self-training (Yarowsky 1995): fits the rows that have a label, gives its own label to each other row of which it is
---sure enough, and repeats until no row is added. It suits any classifier, also one that EM cannot help.
---@param model gdm.Model Its target is a column of `data`, with empty cells.
---@param data gdm.Table
---@param options? { threshold?: number, rounds?: integer }
---@return gdm.Fitted
---@return gdm.Table # `data` with the labels that were added.
return function(model, data, options)
  options = gdm.options(options, { threshold = 0.95, rounds = 20 })
  local target = model.target
  local labels = data:column(target, "category"):list()

  local function fit()
    local weights = gdm.vector(#labels)
    for row, label in ipairs(labels) do
      weights[row] = label == "" and 0 or 1
    end
    return model:fit(data:weighted(weights * data:weights()))
  end

  local fitted = fit()
  for _ = 1, options.rounds do
    local added = false
    for row, label in ipairs(fitted:predict(data, { abstain = options.threshold }):column(target)) do
      if labels[row] == "" and label ~= "" then
        labels[row], added = label, true
      end
    end
    if not added then
      break
    end
    data = data:with({ [target] = labels })
    fitted = fit()
  end
  return fitted, data
end
