local cases = {}

function cases.early_stopping_returns_to_the_best()
  for _, text in ipairs({ check.logistic .. "fit gd(tolerance = 0)", check.mixture .. "fit em(tolerance = 0)" }) do
    local losses, seen = { 5, 3, 4, 3.5, 1 }, {}
    local hooks = require("gdm.early_stopping")(check.rows(10), { patience = 2, loss = function(fitted)
      seen[#seen + 1] = fitted
      return losses[#seen]
    end })
    local data = check.rows(100)
    local fitted = gdm.parse(text):fit(data, { hooks = hooks })
    check.near({ fitted.iterations, hooks.best_iteration }, { 4, 2 })
    check.near(fitted:score(data).log_density, seen[2]:score(data).log_density)
  end
end

function cases.early_stopping_beats_overfitting()
  local train, held_out = check.rows(40), check.rows(500, 2)
  local model = gdm.parse("z ~ normal(mean = linear(poly(x, m, degree = 5)))\nfit lbfgs()")
  local stopped = model:fit(train, { hooks = require("gdm.early_stopping")(held_out) })
  assert(stopped:eval(held_out).log_loss < model:fit(train):eval(held_out).log_loss)
end

function cases.schedules_set_the_rate()
  local schedules = require("gdm.schedules")
  check.near({ schedules.step(1, 0.5, 3)(7), schedules.inverse(1, 0.5)(2) }, { 0.25, 0.5 })
  check.near(schedules.cosine(3, 1, 9)(3), 2.5)
  local rates = {}
  gdm.parse(check.logistic .. "fit sgd(iterations = 4, tolerance = 0)"):fit(check.rows(100), { hooks = {
    schedules.hooks(schedules.warm_up(2, schedules.exponential(0.2, 0.5))),
    { on_batch = function(state) rates[state.iteration + 1] = state.options.rate end },
  } })
  check.near(rates, { 0.1, 0.2, 0.2, 0.1 })
end

function cases.a_checkpoint_resumes_where_the_fit_broke_off()
  local checkpoint = require("gdm.checkpoint")
  local data, model, objectives = check.rows(100), gdm.parse(check.logistic .. "fit lbfgs()"), {}
  check.fails("power cut", checkpoint.fit, model, data, "c.json", { every = 2, hooks = { on_iteration = function(state)
    objectives[state.iteration] = state.objective
    return state.iteration == 3 and error("power cut")
  end } })
  local fitted = checkpoint.fit(model, data, "c.json", { hooks = { on_start = function(state)
    objectives.resumed = state.objective
  end } })
  check.near(objectives.resumed, objectives[2])
  assert(fitted.converged)
  check.same_parameters(checkpoint.load("c.json"):parameters(), fitted:parameters())
end

function cases.the_log_has_a_row_for_each_iteration()
  local data = check.rows(100)
  local hooks = require("gdm.csv_log")("log.csv", { remark = function(state) return 'a, "' .. state.iteration end })
  local fitted = gdm.parse(check.logistic):fit(data, { hooks = hooks })
  local log = gdm.read("log.csv")
  check.equal(#log, fitted.iterations + 1)
  check.equal(log.remark[2], 'a, "1')
  check.near(log.objective[#log], -fitted:eval(data).log_likelihood, 1e-6)
end

function cases.annealing_leaves_a_local_optimum()
  local m = {}
  for i = 1, 90 do
    m[i] = ({ 0, 10, 20 })[i % 3 + 1] + math.sin(i)
  end
  local data = gdm.table({ m = m })
  local model = gdm.parse("latent k ~ categorical(p = [1/3, 1/3, 1/3])\nm | k ~ normal(sd = 1)")
  local trainer = model:trainer(data)
  trainer:set({ ["m.mean[k=1]"] = -0.5, ["m.mean[k=2]"] = 0.5, ["m.mean[k=3]"] = 15 })
  local start = trainer:fitted()
  local annealed = require("gdm.annealed_em")(model, data, { start = start, temperatures = { 50, 20, 5 }, steps = 20 })
  check.near(model:fit(data, { start = start }):parameters()["m.mean[k=3]"], 15, 0.2)
  check.near(annealed:parameters()["m.mean[k=3]"], 20, 0.2)
  assert(annealed.converged)
end

function cases.self_training_labels_the_rows_that_it_is_sure_of()
  local data = gdm.table({ x = { -1, 1, 9, 11, 0.5, 12, 5.4 }, g = { "a", "a", "b", "b", "", "", "" } })
  local model = gdm.parse("g ~ categorical()\nx | g ~ normal(sd = 2)")
  local fitted, labelled = require("gdm.self_training")(model, data)
  check.equal(table.concat(labelled.g:list(), ","), "a,a,b,b,a,b,")
  check.near(fitted:parameters()["x.mean[g=b]"], 32 / 3)
end

function cases.the_bootstrap_gives_the_standard_error_of_a_mean()
  local data = check.rows(100)
  local mean = require("gdm.bootstrap")(gdm.parse("x ~ normal()"), data, { draws = 800 })["x.mean"]
  local std_error = (data.x - data.x:mean()):norm() / 100
  check.near(mean.estimate, data.x:mean())
  check.near(mean.std_error / std_error, 1, 0.08) -- three times its own standard error
  check.near({ mean.lower, mean.upper }, mean.estimate + 1.96 * std_error * gdm.vector({ -1, 1 }), 0.3 * std_error)
  check.fails("did you mean 'draws'", require("gdm.bootstrap"), nil, nil, { drawz = 1 })
end

function cases.adaboost_learns_what_its_model_cannot()
  local x, y = {}, {}
  for i = 1, 60 do
    x[i], y[i] = i, i > 10 and i <= 35 and "in" or "out"
  end
  local data = gdm.table({ x = x, y = y })
  local stump = gdm.parse('y ~ categorical()\nbins(x, n = 2, by = "entropy") | y ~ categorical()')
  local ensemble = require("gdm.adaboost")(stump, data)
  check.near(ensemble.members[1].vote, math.log(50 / 10)) -- one cut must get the first ten rows wrong
  check.equal(table.concat(ensemble:predict(data).y:list()), table.concat(y))
end

return cases
