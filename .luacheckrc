std = "lua54"
read_globals = { "gdm" }
files["scripts/lua/meta"] = { globals = { "gdm" }, unused = false, unused_args = false }
files["tests/lua"] = { read_globals = { "check" } }
