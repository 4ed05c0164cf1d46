-- A checkpoint is a fitted file. It holds the parameters, but not a method's momentum or its count of iterations.

local checkpoint = {}

---Hooks that save the model after every `every` iterations, and at the end.
---@param path string
---@param options? { every?: integer }
---@return gdm.Hooks
function checkpoint.hooks(path, options)
  options = gdm.options(options, { every = 1 })
  return {
    on_iteration = function(state)
      if state.iteration % options.every == 0 then
        state:fitted():save(path)
      end
    end,
    on_finish = function(state)
      state:fitted():save(path)
    end,
  }
end

---The checkpoint, or nil if there is none yet.
---@param path string
---@return gdm.Fitted?
function checkpoint.load(path)
  local file <close> = io.open(path)
  return file and gdm.load(path)
end

---Fits with checkpoints, and resumes from the last one if there is one.
---@param model gdm.Model
---@param data gdm.Table
---@param path string
---@param options? { every?: integer, hooks?: gdm.Hooks, seed?: integer }
---@return gdm.Fitted
function checkpoint.fit(model, data, path, options)
  options = gdm.options(options, { every = 1, hooks = {}, seed = gdm.seed })
  return model:fit(data, {
    start = checkpoint.load(path),
    hooks = { options.hooks, checkpoint.hooks(path, { every = options.every }) },
    seed = options.seed,
  })
end

return checkpoint
