---Deterministic annealing (Ueda and Nakano 1998): `steps` of EM at each of some falling temperatures, which blur the
---posteriors and so make the start matter less, and then plain EM until it converges.
---@param model gdm.Model
---@param data gdm.Table
---@param options? { temperatures?: number[], steps?: integer, seed?: integer, start?: gdm.Fitted }
---@return gdm.Fitted
return function(model, data, options)
  options = gdm.options(options, { temperatures = { 2, 1.6, 1.3, 1.1 }, steps = 5, seed = gdm.seed, start = false })
  local trainer = model:trainer(data, { seed = options.seed, start = options.start or nil })
  for _, temperature in ipairs(options.temperatures) do
    for _ = 1, options.steps do
      trainer:maximize(trainer:expect(data, { temperature = temperature }))
    end
  end
  return model:fit(data, { start = trainer:fitted(), seed = options.seed })
end
