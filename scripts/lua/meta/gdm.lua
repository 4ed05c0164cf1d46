---@meta gdm
-- The types of gdm's Lua layer, for the Lua language server.

---@class gdm
---@field missing number A missing number: NaN.
---@field seed integer That of --seed, and the default of every option `seed`.
---@field version string
gdm = {}

---@class gdm.ReadOptions
---@field separator? string
---@field encoding? string
---@field skip? integer
---@field missing? string|string[]
---@field columns? string[] The names, for a file without a header.
---@field where? string

---Opens CSV files as one table.
---@param files string|string[]
---@param options? gdm.ReadOptions
---@return gdm.Table
function gdm.read(files, options) end

---@alias gdm.Cells (number|string|boolean)[]|gdm.Vector|gdm.Labels

---Makes a table. Columns that `order` does not name follow in the order of their names.
---@param columns table<string, gdm.Cells>
---@param options? { order?: string[] }
---@return gdm.Table
function gdm.table(columns, options) end

---@param path string A .gdm file.
---@return gdm.Model
function gdm.model(path) end

---@param text string
---@return gdm.Model
function gdm.parse(text) end

---@param path string A fitted file, or a .gdm file with nothing to learn.
---@return gdm.Fitted
function gdm.load(path) end

---@param size integer
---@param value? number 0 by default.
---@return gdm.Vector
---@overload fun(numbers: number[]|gdm.Vector): gdm.Vector
function gdm.vector(size, value) end

---Seconds on a wall clock, from an arbitrary start.
---@return number
function gdm.clock() end

---`given` with the defaults filled in. An unknown key or another type is an error; a default of false allows any type.
---@generic T: table
---@param given? table
---@param defaults T
---@return T
function gdm.options(given, defaults) end

---@class gdm.Vector
---@field [integer] number
---@operator add(gdm.Vector|number): gdm.Vector
---@operator sub(gdm.Vector|number): gdm.Vector
---@operator mul(gdm.Vector|number): gdm.Vector
---@operator div(gdm.Vector|number): gdm.Vector
---@operator pow(gdm.Vector|number): gdm.Vector
---@operator unm: gdm.Vector
---@operator len: integer
---@field dot fun(self: gdm.Vector, other: gdm.Vector|number[]): number
---@field norm fun(self: gdm.Vector): number
---@field sum fun(self: gdm.Vector): number
---@field mean fun(self: gdm.Vector): number
---@field min fun(self: gdm.Vector): number
---@field max fun(self: gdm.Vector): number
---@field abs fun(self: gdm.Vector): gdm.Vector
---@field sqrt fun(self: gdm.Vector): gdm.Vector
---@field exp fun(self: gdm.Vector): gdm.Vector
---@field log fun(self: gdm.Vector): gdm.Vector
---@field sign fun(self: gdm.Vector): gdm.Vector
---@field clamp fun(self: gdm.Vector, lowest: number, highest: number): gdm.Vector
---@field map fun(self: gdm.Vector, f: fun(x: number): number): gdm.Vector
---@field copy fun(self: gdm.Vector): gdm.Vector
---@field list fun(self: gdm.Vector): number[]

---A column of categories. A missing cell is "".
---@class gdm.Labels
---@field [integer] string
---@operator len: integer
---@field list fun(self: gdm.Labels): string[]

---@alias gdm.Seed { seed?: integer }

---Rows that never change. Any key that is not a method is a column.
---@class gdm.Table
---@field [string] gdm.Vector|gdm.Labels
---@operator len: integer
---@field names fun(self: gdm.Table): string[]
---@field column fun(self: gdm.Table, name: string, kind?: "number"|"category"): gdm.Vector|gdm.Labels
---@field split fun(self: gdm.Table, share: number, options?: gdm.Seed): gdm.Table, gdm.Table
---@field resample fun(self: gdm.Table, options?: gdm.Seed): gdm.Table
---@field where fun(self: gdm.Table, condition: string): gdm.Table
---@field select fun(self: gdm.Table, rows: integer[]|gdm.Vector): gdm.Table
---@field with fun(self: gdm.Table, columns: table<string, gdm.Cells>): gdm.Table
---@field weighted fun(self: gdm.Table, weights: gdm.Vector|number[]): gdm.Table
---@field weights fun(self: gdm.Table): gdm.Vector
---@field batches fun(self: gdm.Table, size: integer, options?: gdm.Seed): fun(): gdm.Table?
---@field save fun(self: gdm.Table, path: string, options?: { raw?: boolean })

---@class gdm.FitOptions
---@field hooks? gdm.Hooks
---@field seed? integer
---@field start? gdm.Fitted
---@field update? gdm.Fitted

---@class gdm.Model
---@field target string
---@field check fun(self: gdm.Model, data?: gdm.Table)
---@field fit fun(self: gdm.Model, data?: gdm.Table, options?: gdm.FitOptions): gdm.Fitted
---@field trainer fun(self: gdm.Model, data: gdm.Table, options?: { seed?: integer, start?: gdm.Fitted }): gdm.Trainer

---@class gdm.EvalOptions
---@field target? string
---@field prior? table<string, number>
---@field costs? gdm.Table With the columns actual, predicted and cost.
---@field abstain? number

---@class gdm.PredictOptions: gdm.EvalOptions
---@field keep? string|string[]

---@class gdm.ScoreOptions
---@field keep? string|string[]
---@field given? string|string[]
---@field without? string|string[]
---@field novelty? boolean
---@field seed? integer

---@class gdm.Metrics
---@field rows integer
---@field log_likelihood number
---@field log_loss? number
---@field accuracy? number
---@field brier? number
---@field auc? number
---@field mean_cost? number
---@field coverage? number
---@field confusion? table<string, table<string, number>> By actual level, then predicted.
---@field rmse? number
---@field mae? number

---By names such as "height.mean[sex=F]".
---@alias gdm.Parameters table<string, number>
---@alias gdm.SampleOptions { given?: string, inputs?: gdm.Table, seed?: integer }
---@alias gdm.ExplainOptions { target?: string, keep?: string|string[] }

---@class gdm.Fitted
---@field target string
---@field levels? string[] Of the target.
---@field rows integer
---@field method? string Nil for a closed form.
---@field iterations integer
---@field converged boolean
---@field predict fun(self: gdm.Fitted, data: gdm.Table, options?: gdm.PredictOptions): gdm.Table
---@field score fun(self: gdm.Fitted, data: gdm.Table, options?: gdm.ScoreOptions): gdm.Table
---@field eval fun(self: gdm.Fitted, data: gdm.Table, options?: gdm.EvalOptions): gdm.Metrics
---@field explain fun(self: gdm.Fitted, data: gdm.Table, options?: gdm.ExplainOptions): gdm.Table
---@field impute fun(self: gdm.Fitted, data: gdm.Table, options?: gdm.Seed): gdm.Table
---@field sample fun(self: gdm.Fitted, rows: integer, options?: gdm.SampleOptions): gdm.Table
---@field query fun(self: gdm.Fitted, query: string): number|gdm.Table
---@field parameters fun(self: gdm.Fitted): gdm.Parameters
---@field estimates fun(self: gdm.Fitted): gdm.Table
---@field boundary fun(self: gdm.Fitted): gdm.Table
---@field draws fun(self: gdm.Fitted, options?: gdm.Seed): gdm.Table
---@field text fun(self: gdm.Fitted): string
---@field save fun(self: gdm.Fitted, path: string)

---@class gdm.Expectation
---@field objective number Minus the mean log-likelihood of a row; at another temperature than 1, the free energy.

---@class gdm.Trainer
---@field theta gdm.Vector
---@field gradient fun(self: gdm.Trainer, rows?: gdm.Table): number, gdm.Vector The mean per row, and its gradient.
---@field objective fun(self: gdm.Trainer, rows?: gdm.Table): number
---@field expect fun(self: gdm.Trainer, rows?: gdm.Table, options?: { temperature?: number }): gdm.Expectation
---@field maximize fun(self: gdm.Trainer, expectation: gdm.Expectation)
---@field parameters fun(self: gdm.Trainer): gdm.Parameters
---@field set fun(self: gdm.Trainer, parameters: gdm.Parameters)
---@field fitted fun(self: gdm.Trainer): gdm.Fitted

---Valid only while a hook runs.
---@class gdm.State
---@field iteration integer
---@field objective number Minus the log-posterior, summed over the rows.
---@field elapsed number
---@field method? string
---@field theta gdm.Vector
---@field options table<string, number|boolean|string|nil>
---@field parameters fun(self: gdm.State): gdm.Parameters
---@field set fun(self: gdm.State, parameters: gdm.Parameters)
---@field fitted fun(self: gdm.State): gdm.Fitted

---@class gdm.Hooks
---@field on_start? fun(state: gdm.State)
---@field on_iteration? fun(state: gdm.State): "stop"?
---@field on_batch? fun(state: gdm.State): "stop"?
---@field on_finish? fun(state: gdm.State)
---@field [integer] gdm.Hooks More hooks, which run after these.

return gdm
