-- Learning rates, as functions of the number of iterations done.

---@alias gdm.Schedule fun(done: integer): number

local schedules = {}

---Multiplies the rate by `factor` after every `period` iterations.
---@param rate number
---@param factor number
---@param period integer
---@return gdm.Schedule
function schedules.step(rate, factor, period)
  return function(done)
    return rate * factor ^ (done // period)
  end
end

---@param rate number
---@param factor number For each iteration.
---@return gdm.Schedule
function schedules.exponential(rate, factor)
  return schedules.step(rate, factor, 1)
end

---rate / (1 + decay * done)
---@param rate number
---@param decay number
---@return gdm.Schedule
function schedules.inverse(rate, decay)
  return function(done)
    return rate / (1 + decay * done)
  end
end

---Falls along half a cosine from `rate` to `last` in `length` iterations, and stays there.
---@param rate number
---@param last number
---@param length integer
---@return gdm.Schedule
function schedules.cosine(rate, last, length)
  return function(done)
    return last + (rate - last) * (1 + math.cos(math.pi * math.min(done / length, 1))) / 2
  end
end

---Rises in `length` equal steps to the start of another schedule, and then follows that.
---@param length integer
---@param schedule gdm.Schedule
---@return gdm.Schedule
function schedules.warm_up(length, schedule)
  return function(done)
    return done < length and schedule(0) * (done + 1) / length or schedule(done - length)
  end
end

---Hooks that make the `rate` of gd, sgd or adam follow a schedule.
---@param schedule gdm.Schedule
---@return gdm.Hooks
function schedules.hooks(schedule)
  local function set_rate(state)
    state.options.rate = math.max(schedule(state.iteration), 1e-12) -- the least that the methods take
  end
  return { on_start = set_rate, on_iteration = set_rate }
end

return schedules
