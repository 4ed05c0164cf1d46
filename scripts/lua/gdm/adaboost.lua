---@class gdm.Ensemble
---@field members { fitted: gdm.Fitted, vote: number, error: number }[]
---@field target string
---@field levels string[]
local Ensemble = {}
Ensemble.__index = Ensemble

---The level with the most votes for each row, in a column that has the target's name.
---@param data gdm.Table
---@return gdm.Table
function Ensemble:predict(data)
  local votes, labels = {}, {}
  for _, level in ipairs(self.levels) do
    votes[level] = gdm.vector(#data)
  end
  for _, member in ipairs(self.members) do
    for row, label in ipairs(member.fitted:predict(data):column(self.target)) do
      if votes[label] then
        votes[label][row] = votes[label][row] + member.vote
      end
    end
  end
  for row = 1, #data do
    local most = 0
    labels[row] = ""
    for _, level in ipairs(self.levels) do
      if votes[level][row] > most then
        labels[row], most = level, votes[level][row]
      end
    end
  end
  return gdm.table({ [self.target] = labels })
end

---1 for each row whose label the model gets wrong, and otherwise 0.
local function mistakes(fitted, data, actual)
  local wrong = gdm.vector(#actual)
  for row, label in ipairs(fitted:predict(data):column(fitted.target)) do
    wrong[row] = label ~= actual[row] and 1 or 0
  end
  return wrong
end

---AdaBoost for any number of classes (SAMME; Zhu, Zou, Rosset and Hastie 2009) over any classifier: each round fits the
---model with more weight on the rows that the last got wrong. It ends early at a perfect fit, or one that only guesses.
---@param model gdm.Model
---@param data gdm.Table
---@param options? { rounds?: integer }
---@return gdm.Ensemble
return function(model, data, options)
  options = gdm.options(options, { rounds = 50 })
  local actual, weights = data:column(model.target, "category"), data:weights()
  for row, label in ipairs(actual) do
    weights[row] = label == "" and 0 or weights[row]
  end
  local total = weights:sum() -- kept, so that priors and smoothing count as much in every round
  local ensemble = setmetatable({ members = {}, target = model.target }, Ensemble)
  for _ = 1, options.rounds do
    local fitted = model:fit(data:weighted(weights))
    ensemble.levels = ensemble.levels or fitted.levels or error("AdaBoost needs a target that is a category", 2)
    local wrong = mistakes(fitted, data, actual)
    local share = weights:dot(wrong) / total
    local vote = math.log((1 - share) / math.max(share, 1e-300) * (#ensemble.levels - 1))
    if share > 0 and vote <= 1e-9 then
      break
    end
    table.insert(ensemble.members, { fitted = fitted, vote = share > 0 and vote or math.huge, error = share })
    if share == 0 then
      break
    end
    weights = weights * (vote * wrong):exp()
    weights = weights * (total / weights:sum())
  end
  if #ensemble.members == 0 then
    error("AdaBoost needs a round or more, and a model that does better than guessing", 2)
  end
  return ensemble
end
