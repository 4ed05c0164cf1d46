local data = gdm.read(arg[1])
local trainer = gdm.parse([[
  latent size ~ categorical(levels = 2)
  flipper_length_mm | size ~ normal()
]]):trainer(data)

trainer:set({ ["flipper_length_mm.mean[size=1]"] = 180, ["flipper_length_mm.mean[size=2]"] = 230 })
for _, temperature in ipairs({ 2, 1.5, 1, 1, 1, 1, 1, 1 }) do
  trainer:maximize(trainer:expect(data, { temperature = temperature }))
end
print(string.format("%.1f", trainer:parameters()["flipper_length_mm.mean[size=2]"]))
