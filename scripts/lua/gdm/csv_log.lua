local function cell(value)
  if math.type(value) == "float" then
    return string.format("%.17g", value)
  end
  local text = value == nil and "" or tostring(value)
  return text:find('[,;\t"\r\n]') and '"' .. text:gsub('"', '""') .. '"' or text
end

---Hooks that write the iteration, the objective and the seconds to a CSV file, at the start and after each iteration.
---@param path string
---@param columns? table<string, fun(state: gdm.State): any> More columns, which follow in the order of their names.
---@return gdm.Hooks
return function(path, columns)
  local names = {}
  for name in pairs(columns or {}) do
    names[#names + 1] = name
  end
  table.sort(names)
  local file

  local function write(cells, further)
    for _, name in ipairs(names) do
      cells[#cells + 1] = cell(further(name))
    end
    assert(file:write(table.concat(cells, ","), "\n"))
    assert(file:flush()) -- so that the log can be watched, and survives Ctrl-C
  end

  local function write_state(state)
    write({ state.iteration, cell(state.objective), string.format("%.6f", state.elapsed) }, function(name)
      return (columns[name](state))
    end)
  end

  return {
    on_start = function(state)
      file = assert(io.open(path, "w"))
      write({ "iteration", "objective", "elapsed" }, tostring)
      write_state(state)
    end,
    on_iteration = write_state,
    on_finish = function()
      assert(file:close())
    end,
  }
end
