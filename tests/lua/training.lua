local cases = {}

local models = {
  check.logistic,
  check.mixture,
  "c ~ categorical(smoothing = 0)\nx, m | c ~ mvnormal()",
  "x ~ normal(0, 1)\nz ~ normal(mean = linear(x))",
}

local function shift(trainer)
  for i = 1, #trainer.theta do
    trainer.theta[i] = trainer.theta[i] + 0.1 * math.sin(i)
  end
end

function cases.the_objective_is_the_mean_score_and_has_its_gradient()
  local train, other = check.rows(300), check.rows(70, 2)
  local weighted = other:weighted(other.x:abs())
  for _, text in ipairs(models) do
    local trainer = gdm.parse(text):trainer(train)
    shift(trainer)
    for _, rows in ipairs({ train, other, weighted, train:batches(50)(), other:batches(35)() }) do
      local loss, gradient = trainer:gradient(rows)
      check.near(loss, -trainer:fitted():eval(rows).log_likelihood / rows:weights():sum())
      local theta = trainer.theta
      for i = 1, #theta do
        local step = gdm.vector(#theta)
        step[i] = 1e-5
        trainer.theta = theta + step
        local above = trainer:objective(rows)
        trainer.theta = theta - step
        check.near(gradient[i], (above - trainer:objective(rows)) / 2e-5, 1e-7)
      end
      trainer.theta = theta
    end
  end
end

function cases.a_prior_is_shared_out_over_the_training_rows()
  local train, other = gdm.table({ x = { 1, 2, 3, 6 } }), gdm.table({ x = { 0 } })
  local trainer = gdm.parse("x ~ normal(mean ~ normal(0, 1), sd = 1)"):trainer(train)
  trainer:set({ ["x.mean"] = 2 })
  local constant = math.log(2 * math.pi) / 2
  check.near(trainer:objective(), constant + 18 / 8 + (constant + 2) / 4)
  check.near(trainer:objective(other), constant + 2 + (constant + 2) / 4)
end

function cases.batches_average_to_the_whole()
  local data = check.rows(120)
  local gaps, weights = data.x:copy(), data.m:abs()
  gaps[3], gaps[50], weights[7] = gdm.missing, gdm.missing, 0
  for text, rows in pairs({
    ["y ~ bernoulli(p = logistic(linear(x, weights ~ normal(0, 1))))"] = data:weighted(weights),
    ["x ~ normal()\nz ~ normal(mean = linear(x))"] = data:with({ x = gaps }),
    [check.mixture] = data:weighted(data.m:abs()),
  }) do
    local trainer = gdm.parse(text):trainer(rows)
    shift(trainer)
    local whole, sum = select(2, trainer:gradient()), 0
    for batch in rows:batches(40) do
      local _, gradient = trainer:gradient(batch)
      assert((gradient - whole):norm() > 1e-4)
      sum = sum + gradient
    end
    check.near(sum / 3, whole, 1e-7)
  end
end

function cases.adam_in_lua_finds_least_squares()
  local data = check.rows(200)
  local trainer = gdm.parse("z ~ normal(mean = linear(x))"):trainer(data)
  local first, second = 0, 0
  for step = 1, 1500 do
    local _, gradient = trainer:gradient()
    first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient ^ 2
    trainer.theta = trainer.theta - 0.02 * first / (1 - 0.9 ^ step) / ((second / (1 - 0.999 ^ step)):sqrt() + 1e-3)
  end
  local x = data.x - data.x:mean()
  check.near(trainer:parameters()["z.mean[x]"], x:dot(data.z) / x:dot(x), 1e-4)
end

function cases.a_step_of_em_is_the_tempered_one()
  local data, other = check.rows(100), check.rows(60, 2)
  local start = { ["k.p[1]"] = 0.3, ["k.p[2]"] = 0.7, ["m.mean[k=1]"] = 1, ["m.mean[k=2]"] = 4 }
  start["m.sd[k=1]"], start["m.sd[k=2]"] = 2, 2
  for temperature, rows in ipairs({ data, data, other }) do
    local trainer = gdm.parse(check.mixture):trainer(data)
    trainer:set(start)
    local function tempered(p, mean)
      return (p * (-(rows.m - mean) ^ 2 / 8):exp() / math.sqrt(8 * math.pi)) ^ (1 / temperature)
    end
    local one, two = tempered(0.3, 1), tempered(0.7, 4)
    local expectation = trainer:expect(rows, { temperature = temperature })
    check.near(expectation.objective, -temperature * (one + two):log():mean())
    trainer:maximize(expectation)
    local share = one / (one + two)
    check.near(trainer:parameters()["m.mean[k=1]"], share:dot(rows.m) / share:sum())
    check.fails("call expect again", trainer.maximize, trainer, expectation)
  end
end

function cases.theta_em_and_names_reach_the_same_parameters()
  local trainer = gdm.parse(check.mixture):trainer(check.rows(100))
  shift(trainer)
  local theta, before = trainer.theta, trainer:objective()
  local expectation = trainer:expect()
  check.near(expectation.objective, before)
  trainer:maximize(expectation)
  assert(trainer:objective() < before)
  check.near(trainer:objective(), trainer:expect().objective)
  trainer.theta = theta
  check.near(trainer:expect().objective, before)
end

function cases.parameters_are_set_by_name()
  local data = check.rows(100)
  local model = gdm.parse("z | c ~ normal(mean = linear(x, m), shared sd ~ uniform(0, 9))\nx ~ normal(sd = 1)")
  for _, route in ipairs({ "gradient", "expect" }) do
    local trainer = model:trainer(data)
    trainer[route](trainer)
    local wanted = trainer:parameters()
    wanted["z.mean[c=b, x]"], wanted["z.sd"], wanted["x.mean"] = 3, 2, -1
    trainer:set({ ["z.mean[c=b, x]"] = 3, ["z.sd"] = 2, ["x.mean"] = -1 })
    check.same_parameters(trainer:fitted():parameters(), wanted)
    check.fails("did you mean 'x.mean'", trainer.set, trainer, { ["x.maen"] = 1 })
    check.fails("is fixed", trainer.set, trainer, { ["x.sd"] = 2 })
    check.fails("'sd' of 'z' must be", trainer.set, trainer, { ["z.sd"] = -1 })
    check.fails("cannot be set to 10", trainer.set, trainer, { ["z.sd"] = 10 })
    check.same_parameters(trainer:parameters(), wanted)
  end
  local mixture = gdm.parse(check.mixture):trainer(data)
  check.fails("set its numbers together", mixture.set, mixture, { ["k.p[1]"] = 0.999 })
  check.fails("must be finite", function() mixture.theta = mixture.theta + 1 / 0 end)
  check.fails("theta has 5 numbers", function() mixture.theta = { 1 } end)
end

function cases.hooks_steer_every_method()
  local data = check.rows(200)
  for _, method in ipairs({ "newton", "lbfgs", "coordinate", "gd", "sgd", "adam" }) do
    local model, batches = gdm.parse(check.logistic .. "fit " .. method .. "()"), 0
    local fitted = model:fit(data, { hooks = {
      on_batch = function() batches = batches + 1 end,
      on_iteration = function(state)
        check.equal(state.method, method)
        state.theta = 0 * state.theta
        check.near(state:parameters()["y.p[x]"], 0)
        state.theta[#state.theta] = 1
        assert(state.theta:norm() == 1)
        state:set({ ["y.p[x]"] = 0.25 })
        assert(not state:fitted().converged)
        return "stop"
      end,
    } })
    check.near(fitted:parameters()["y.p[x]"], 0.25)
    check.equal(batches > 0, method == "sgd" or method == "adam")
    local function limit(state)
      state.options.iterations = 2
      state.options = { tolerance = 0 }
    end
    check.equal(model:fit(data, { hooks = { on_iteration = limit } }).iterations, 2)
  end
end

function cases.hooks_set_the_parameters_of_em()
  local data, model = check.rows(100), gdm.parse(check.mixture .. "fit em(iterations = 2, tolerance = 0)")
  local wanted
  local fitted = model:fit(data, { hooks = { on_iteration = function(state)
    check.near({ #state.theta, state.options.iterations, state.options.restarts }, { 0, 2, 16 })
    if state.iteration == 1 then
      state:set({ ["m.mean[k=1]"] = 2, ["m.mean[k=2]"] = 3 })
      local trainer = model:trainer(data, { start = state:fitted() })
      trainer:maximize(trainer:expect())
      wanted = trainer:fitted():parameters()
    end
  end } })
  check.same_parameters(fitted:parameters(), wanted)
end

function cases.a_state_refuses_misuse()
  local data, kept, options, theta = check.rows(100), nil, nil, nil
  local function fit(hook, method)
    local model = gdm.parse(check.logistic .. (method or "fit sgd(iterations = 2)"))
    return model:fit(data, { hooks = { on_iteration = hook } })
  end
  check.fails("did you mean 'rate'", fit, function(state) state.options.rte = 1 end)
  check.fails("must be a number from", fit, function(state) state.options.rate = -1 end)
  check.fails("only these can: theta, options", fit, function(state) state.iteration = 1 end)
  check.fails("return \"stop\"", fit, function() return "halt" end)
  check.fails("only on_start", fit, function(state) state.theta[1] = 0 end, "fit nuts(draws = 20, warmup = 20)")
  local paused = coroutine.wrap(function(state)
    kept, options, theta = state, state.options, state.theta
    coroutine.yield()
    return state.theta
  end)
  fit(function(state) return paused(state) or "stop" end)
  check.fails("after its hook has returned", paused)
  check.fails("after its hook has returned", function() return kept:fitted() end)
  check.fails("after its hook has returned", function() return options.rate end)
  theta[1] = 0
  check.equal(theta[1], 0)
  check.equal(coroutine.wrap(fit)(function() return "stop" end).iterations, 1)
  assert(select(2, coroutine.resume(coroutine.create(fit), coroutine.yield)):find("yield across"))
end

return cases
