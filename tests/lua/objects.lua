local cases = {}

function cases.vectors_do_arithmetic()
  local a, b = gdm.vector({ 3, -4 }), gdm.vector(2, 2)
  check.near(1 + a * b - a / 2, { 5.5, -5 })
  check.near(-a ^ 2, { -9, -16 })
  check.near(2 ^ b - { 1, 2 }, { 3, 2 })
  check.near({ a:norm(), a:dot(b), a:sum(), a:mean(), a:min(), a:max() }, { 5, -2, -1, -0.5, -4, 3 })
  check.near((a * a):sqrt(), a:abs())
  check.near(a:exp():log(), a:list())
  check.near(a:sign(), a:clamp(-1, 1))
  check.near(a:map(math.abs), { 3, 4 })
  local copy = a:copy()
  assert(copy == a)
  copy[1] = 0
  check.equal(tostring(a) .. tostring(copy), "[3, -4][0, -4]")
  check.equal(a[3], nil)
end

function cases.tables_are_made_from_lua()
  local data = gdm.table({ x = { 1, nil, 3 }, g = { "a", "b,c", "" }, ok = { true, false, true } }, { order = { "x" } })
  check.equal(tostring(data), "3 rows of x, g, ok")
  assert(data.x[2] ~= data.x[2] and data.g[2] == "b,c" and data.g[3] == "" and data:column("x", "category")[3] == "3")
  data:with({ y = data.x * 2 }):select({ 3, 2 }):save("t.csv")
  check.equal(io.open("t.csv"):read("a"), 'x,g,ok,y\n3,,true,6\n,"b,c",false,\n')
  check.near(gdm.read("t.csv", { where = "y > 1" }):with({ x = { 7 } }).x, { 7 })
  check.near(gdm.parse("x ~ normal()"):fit(data):parameters()["x.mean"], 2)
  check.fails("row 2: column 'x': 'two' is not a number", function()
    gdm.parse("x ~ normal()"):fit(gdm.table({ x = { 1, "two", 3 } }))
  end)
end

function cases.splits_and_batches_cover_each_row_once()
  local ids = {}
  for i = 1, 103 do
    ids[i] = i
  end
  local data = gdm.table({ id = ids })
  local train, test = data:split(0.8, { seed = 1 })
  check.near({ #train, #test, train.id:sum() + test.id:sum() }, { 82, 21, 103 * 52 })
  assert(data:split(0.8, { seed = 1 }).id == train.id and data:split(0.8, { seed = 2 }).id ~= train.id)
  local seen = {}
  for batch in data:batches(10) do
    assert(#batch == 10 or #batch == 3)
    for _, id in ipairs(batch.id) do
      seen[#seen + 1] = id
    end
  end
  assert(gdm.vector(seen) ~= data.id)
  table.sort(seen)
  check.near(seen, ids)
  check.equal(#data:where("id > 100"), 3)
end

function cases.weights_equal_repeats()
  local data = gdm.table({ x = { 1, 2, 4, 9 }, g = { "a", "b", "a", "z" }, w = { 1, 2, 1, 1 } })
  local weighted = data:weighted({ 3, 1, 2, 0 })
  local text = "x ~ normal()\ng ~ categorical()\n"
  local plain = gdm.parse(text)
  local repeats = data:select({ 1, 1, 1, 2, 3, 3 })
  check.same_parameters(plain:fit(weighted):parameters(), plain:fit(repeats):parameters())
  check.equal(plain:fit(weighted):parameters()["g.p[z]"], nil)
  check.near(gdm.parse(text .. "weight w"):fit(weighted):parameters()["x.mean"], 15 / 7)
  check.near(plain:fit(data):eval(weighted).log_likelihood, plain:fit(data):eval(repeats).log_likelihood)
  check.near(weighted:select({ 3, 1 }):weights(), { 2, 3 })
end

function cases.a_fitted_model_answers_every_question()
  local data = gdm.table({ g = { "a", "a", "b", "b" }, x = { -1, 1, 1, 3 } })
  gdm.parse("g ~ categorical()\nx | g ~ normal()"):fit(data):save("m.json")
  local fitted = gdm.load("m.json")
  assert(fitted.target == "g" and fitted.levels[2] == "b" and fitted.rows == 4 and fitted.converged)
  local new = gdm.table({ g = { "a", "b" }, x = { 0, 2 } })
  local predicted = fitted:predict(new, { keep = "x" })
  check.equal(table.concat(predicted:names(), " ") .. " " .. predicted.g[2], "x g p_a p_b b")
  check.near(predicted.p_b[2], 1 / (1 + math.exp(-2)))
  check.equal(fitted:predict(new, { abstain = 0.99 }).g[1], "")
  check.equal(fitted:predict(new, { prior = { b = 0.99 } }).g[1], "b")
  local costs = gdm.table({ actual = { "b" }, predicted = { "a" }, cost = { 100 } })
  check.equal(fitted:predict(new, { costs = costs }).g[1], "b")
  check.near(fitted:score(new, { given = "g" }).log_density[1], -math.log(2 * math.pi) / 2)
  local metrics = fitted:eval(new)
  check.near({ metrics.accuracy, metrics.log_loss, metrics.confusion.a.a }, { 1, math.log(1 + math.exp(-2)), 1 })
  check.near(fitted:query('P(x > 2 | g = "b")'), 0.5)
  check.equal(#fitted:query("P(g)"), 2)
  check.near(fitted:sample(4000, { given = 'g = "b"' }).x:mean(), 2, 0.06)
  check.near(fitted:impute(gdm.table({ g = { "b" }, x = { gdm.missing } })).x, { 2 }, 1e-6)
  check.near(fitted:boundary().estimate:abs(), { 2, 2 }, 1e-6)
  check.near(fitted:explain(new).x:abs(), { 2, 2 })
  check.equal(fitted:estimates().name[1], "g.p[a]")
  check.same_parameters(gdm.parse(fitted:text()):fit():parameters(), fitted:parameters())
  check.near(gdm.parse("g ~ categorical()\nx | g ~ normal()"):fit(new, { update = fitted }):query("E(x)"), 1)
end

function cases.wrong_arguments_are_explained()
  local data, model, vector = check.rows(20), gdm.parse(check.logistic), gdm.vector(2)
  check.fails("did you mean 'seed'", data.split, data, 0.5, { sead = 1 })
  check.fails("call a method with a colon", model.fit, data)
  check.fails("the data must be a gdm.Table, not the string 't.csv'", model.fit, model, "t.csv")
  check.fails("cannot read 'absent.csv'", gdm.read, "absent.csv")
  check.fails("model:1:5", gdm.parse, "x ~ nromal()")
  check.fails("weight 1 is -1", data.weighted, data, gdm.vector(20, -1))
  check.fails("there is no row 21", data.select, data, { 21 })
  check.fails("has 1 cell", gdm.table, { a = { 1, 2 }, b = { 1 } })
  check.fails("differ in size", vector.dot, vector, { 1 })
  check.fails("did you mean 'batches'", function() return data.batchs end)
  check.fails("did you mean 'trainer'", function() return model.traner end)
  check.fails("never changes", function() data.x[1] = 0 end)
  check.fails("from 1 to 2", function() vector[3] = 0 end)
end

function cases.no_argument_crashes()
  local data, model = check.rows(12), gdm.parse("c ~ categorical()\nx | c ~ normal()")
  local fitted, trainer, empty = model:fit(data), model:trainer(data), data:select({})
  local values = { 0, -1, 2.5, 0 / 0, "", "x", true, {}, { 1 }, { x = {} }, type, data, empty, fitted, data.x, data.c }
  local subjects = {
    [gdm] = "read table model parse load vector options",
    [data] = "names column split resample where select with weighted weights batches",
    [empty] = "names column split resample where select with weighted weights batches",
    [model] = "check fit trainer",
    [fitted] = "predict score eval explain impute sample query draws",
    [trainer] = "gradient objective expect maximize set",
    [data.x] = "dot clamp map",
  }
  for subject, names in pairs(subjects) do
    for name in names:gmatch("%S+") do
      for i = 1, #values + 1 do
        for j = i % 4 + 1, #values + 1, 4 do
          local arguments = table.pack(subject, values[i], values[j])
          local done, message = pcall(subject[name], table.unpack(arguments, subject == gdm and 2 or 1, 3))
          assert(done or message:find("objects.lua:%d+: ") and not message:find("::"), message)
        end
      end
    end
  end
end

function cases.objects_outlive_what_made_them()
  local trainer = gdm.parse(check.logistic):trainer(check.rows(50))
  local theta, batch = gdm.parse(check.logistic):trainer(check.rows(50)).theta, check.rows(50):batches(10)()
  local revived
  setmetatable({ gdm.vector(1) }, { __gc = function(owner) revived = owner[1] end })
  collectgarbage()
  collectgarbage()
  theta[1] = 1
  assert(trainer:gradient(batch) > 0)
  check.fails("has been collected", function() return #revived end)
end

return cases
