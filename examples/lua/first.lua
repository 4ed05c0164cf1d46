local train, test = gdm.read(arg[1]):split(0.8, { seed = 1 })
local fitted = gdm.model("examples/penguins/generative.gdm"):fit(train)
print(string.format("accuracy %.3f on %d rows", fitted:eval(test).accuracy, #test))

local predicted = fitted:predict(test)
print(string.format("the first is %s, with p = %.3f", predicted.species[1], predicted.p_Adelie[1]))
