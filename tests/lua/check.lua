-- Runs one case of a file of cases: gdm run check.lua FILE CASE

local check = {}

function check.near(found, expected, tolerance)
  if type(expected) ~= "number" then
    check.equal(#found, #expected)
    for i = 1, #expected do
      check.near(found[i], expected[i], tolerance)
    end
  elseif found ~= found or math.abs(found - expected) > (tolerance or 1e-9) then
    error(string.format("found %.12g, expected %.12g", found, expected), 2)
  end
end

function check.equal(found, expected)
  if found ~= expected then
    error(string.format("found %s, expected %s", found, expected), 2)
  end
end

function check.same_parameters(found, expected, tolerance)
  assert(next(expected))
  for name, value in pairs(expected) do
    check.near(assert(found[name], name), value, tolerance)
  end
end

---The error must hold `text`, and start with the place in a Lua file.
function check.fails(text, work, ...)
  local done, message = pcall(work, ...)
  if done or not message:find(text, 1, true) or not message:find("^[^\n]-%.lua:%d+: ") then
    error(string.format("expected an error with %q, but got: %s", text, done and "none" or message), 2)
  end
end

---x is standard normal; y follows a logistic regression on it, z a linear one, and m is a mixture.
function check.rows(count, seed)
  return gdm.parse([[
    x ~ normal(0, 1)
    y ~ bernoulli(p = logistic(linear(x, weights = {x: 1.5}, intercept = -0.5)))
    z ~ normal(mean = linear(x, weights = {x: 2}, intercept = 1), sd = 0.5)
    c ~ categorical(p = {a: 0.4, b: 0.6})
    m | c = "a" ~ normal(0, 1)
    m | c = "b" ~ normal(5, 1)
  ]]):fit():sample(count, { seed = seed or 1 })
end

check.logistic = "y ~ bernoulli(p = logistic(linear(x, m)))\n"
check.mixture = "latent k ~ categorical(levels = 2)\nm | k ~ normal()\n"

rawset(_G, "check", check)
require(arg[1])[arg[2]]()
print("passed")
