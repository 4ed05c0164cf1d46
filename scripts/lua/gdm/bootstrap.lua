---@class gdm.Bootstrapped
---@field estimate number On the table itself.
---@field std_error number
---@field lower number
---@field upper number
---@field draws gdm.Vector Sorted. A resample that lacks this figure, such as a rare level's, gives none.

local function quantile(sorted, share)
  local place = 1 + share * (#sorted - 1)
  local below = math.floor(place)
  return sorted[below] + (place - below) * ((sorted[below + 1] or sorted[below]) - sorted[below])
end

---The bootstrap (Efron 1979): fits resamples of the rows, and gives each figure a standard error and a percentile
---interval. The figures are the parameters, unless `statistic` gives others.
---@param model gdm.Model
---@param data gdm.Table
---@param options? { draws?: integer, level?: number, seed?: integer, statistic?: fun(fitted: gdm.Fitted): table }
---@return table<string, gdm.Bootstrapped>
return function(model, data, options)
  options = gdm.options(options, {
    draws = 200,
    level = 0.95,
    seed = gdm.seed,
    statistic = function(fitted)
      return fitted:parameters()
    end,
  })
  if not (options.level > 0 and options.level < 1 and options.draws >= 2) then
    error("the bootstrap needs a level between 0 and 1, and two draws or more", 2)
  end
  local results = {}
  for name, estimate in pairs(options.statistic(model:fit(data))) do
    results[name] = { estimate = estimate, draws = {} }
  end
  for draw = 1, options.draws do
    local seed = (options.seed * 1000003 + draw) & math.maxinteger
    for name, value in pairs(options.statistic(model:fit(data:resample({ seed = seed })))) do
      if results[name] and value == value then
        table.insert(results[name].draws, value)
      end
    end
  end
  for _, result in pairs(results) do
    table.sort(result.draws)
    local draws = gdm.vector(result.draws)
    result.draws = draws
    if #draws >= 2 then
      result.std_error = (draws - draws:mean()):norm() / math.sqrt(#draws - 1)
      result.lower, result.upper = quantile(draws, (1 - options.level) / 2), quantile(draws, (1 + options.level) / 2)
    end
  end
  return results
end
