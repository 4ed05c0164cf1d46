"""What Lua costs: its own mini-batch loop and empty hooks, each against the built-in sgd."""

from collections.abc import Iterator

from harness import Bench, Row
from tables import Shape, gaussian_classes

EPOCHS = 3
MODEL = f"""y ~ bernoulli(p = logistic(linear(others)))
fit sgd(batch = 256, rate = 0.05, momentum = 0, iterations = {EPOCHS}, tolerance = 0)
"""

# Each way is timed from the table in memory to the fitted model, and the ways take turns.
SCRIPT = """
local data, model, epochs = gdm.read(arg[1]), gdm.model(arg[2]), tonumber(arg[3])
model:check(data)
local function nothing() end
local ways = {
  function() return model:fit(data) end,
  function() return model:fit(data, { hooks = { on_batch = nothing, on_iteration = nothing } }) end,
  function()
    local trainer = model:trainer(data)
    for epoch = 1, epochs do
      for batch in data:batches(256, { seed = epoch }) do
        local _, gradient = trainer:gradient(batch)
        trainer.theta = trainer.theta - 0.05 * gradient
      end
    end
    return trainer:fitted()
  end,
}
local seconds, fitted = {}, {}
for _ = 1, tonumber(arg[4]) do
  for i, way in ipairs(ways) do
    collectgarbage()
    local start = gdm.clock()
    fitted[i] = way()
    seconds[i] = math.min(seconds[i] or math.huge, gdm.clock() - start)
  end
end
for i = 1, #ways do
  print(seconds[i], fitted[i]:eval(data).log_loss)
end
"""


def scripting(bench: Bench, shape: Shape = Shape(1_000_000, 50, 2)) -> Iterator[Row]:
    table = gaussian_classes(bench.folder, shape)
    (bench.folder / "timing.lua").write_text(SCRIPT)
    output = bench.run("run", "timing.lua", table, bench.model(MODEL), EPOCHS, bench.repeats).stdout
    (plain, loss), (hooked, hooked_loss), (looped, looped_loss) = (
        map(float, line.split()) for line in output.splitlines()
    )
    peer = "gdm's own sgd"
    yield Row(f"Lua mini-batch loop, {shape}", peer, plain, looped, 0.83, abs(looped_loss / loss - 1), 1e-2)
    remark = f"they cost {hooked / plain - 1:.1%}"
    yield Row(f"Empty hooks, {shape}", peer, plain, hooked, 0.98, abs(hooked_loss - loss), 0, remark)
