local train = gdm.read(arg[1])
local trainer = gdm.model("examples/penguins/discriminative.gdm"):trainer(train)
local first, second, step = 0, 0, 0

for epoch = 1, 30 do
  for batch in train:batches(32, { seed = epoch }) do
    local _, gradient = trainer:gradient(batch)
    step = step + 1
    first = 0.9 * first + 0.1 * gradient
    second = 0.999 * second + 0.001 * gradient ^ 2
    local scale = (second / (1 - 0.999 ^ step)):sqrt() + 1e-8
    trainer.theta = trainer.theta - 0.05 * first / (1 - 0.9 ^ step) / scale
  end
  if epoch % 10 == 0 then
    print(string.format("epoch %d: %.3f", epoch, trainer:objective()))
  end
end
trainer:fitted():save("adam.json")
