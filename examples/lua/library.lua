local bootstrap = require("gdm.bootstrap")
local csv_log = require("gdm.csv_log")
local early_stopping = require("gdm.early_stopping")

local train, held_out = gdm.read(arg[1]):split(0.8)
local model = gdm.model("examples/penguins/discriminative.gdm")
model:fit(train, { hooks = { csv_log("log.csv"), early_stopping(held_out) } })
print(gdm.read("log.csv"))

local mass = bootstrap(gdm.parse("body_mass_g ~ normal()"), train)["body_mass_g.mean"]
print(string.format("%.0f g, from %.0f to %.0f", mass.estimate, mass.lower, mass.upper))
