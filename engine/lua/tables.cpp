// Tables, their batches and their columns.

#include <fmt/format.h>

#include "data/csv_writer.hpp"
#include "data/made_columns.hpp"
#include "data/text.hpp"
#include "dsl/suggest.hpp"
#include "lua/objects.hpp"

namespace gdm::lua {
namespace {

const Type& table_type();
const Type& labels_type();

std::shared_ptr<Dataset> own(lua_State* lua) { return rows_of(self(lua))->dataset(); }
ColumnPtr own_labels(lua_State* lua) { return self(lua).object<const Column>(labels_type()); }

int push_list(lua_State* lua, const std::vector<std::string>& texts) {
  lua_newtable(lua);
  for (lua_Integer i = 0; const std::string& text : texts) {
    push(lua, text);
    lua_rawseti(lua, -2, ++i);
  }
  return 1;
}

std::vector<std::string> texts_of(const Column& column) {
  std::vector<std::string> texts;
  for (std::int64_t row = 0; row < column.rows; ++row) texts.push_back(cell_text(column, row));
  return texts;
}

int get_label(lua_State* lua) {
  if (lua_type(lua, 2) != LUA_TNUMBER) return 0;
  const ColumnPtr column = own_labels(lua);
  const lua_Integer row = lua_tointeger(lua, 2);
  return row >= 1 && row <= column->rows ? push(lua, cell_text(*column, row - 1)) : push(lua, std::nullopt);
}

const Type& labels_type() {
  static const Type type{
      .name = "gdm.Labels",
      .methods = {{"list", [](lua_State* lua) { return push_list(lua, texts_of(*own_labels(lua))); }}},
      .operators = {{"__len", [](lua_State* lua) { return push_whole(lua, own_labels(lua)->rows); }}},
      .get_other = get_label};
  return type;
}

/// The last row that a column has a cell for.
std::int64_t length_of(const Value& cells) {
  if (is_vector(cells) || cells.is(labels_type())) return luaL_len(cells.lua, cells.index);
  if (cells.type() != LUA_TTABLE) cells.refuse("a list, a vector or another table's column");
  std::int64_t length = 0;
  cells.for_each([&](const Value& key, const Value&) { length = std::max(length, key.whole(1, INT32_MAX)); });
  return length;
}

ColumnPtr finite_column(const std::string& name, const std::vector<double>& numbers) {
  const auto infinite = std::ranges::find_if(numbers, [](double x) { return std::isinf(x); });
  if (infinite == numbers.end()) return column_of_numbers(name, numbers);
  throw Error(fmt::format("column {}: cell {} is infinite; correct it, or make it gdm.missing", quote(name),
                          infinite - numbers.begin() + 1));
}

/// A list of numbers and strings together is read as a file's column would be.
ColumnPtr column_from(const std::string& name, const Value& given) {
  lua_State* lua = given.lua;
  if (name.empty() || !is_utf8(name)) throw Error("a column needs a name in UTF-8");
  const std::string what = "column " + quote(name);
  const Value cells(lua, given.index, what.c_str());
  if (is_vector(cells)) return finite_column(name, numbers_of(cells));
  if (cells.is(labels_type())) return column_of_texts(name, texts_of(*cells.object<const Column>(labels_type())));
  std::vector<double> numbers(length_of(cells), missing_number);
  std::vector<std::string> texts;
  cells.for_each([&](const Value& key, const Value& cell) {
    const std::int64_t row = key.whole(1, std::ssize(numbers)) - 1;
    if (cell.type() == LUA_TNUMBER) {
      numbers[row] = cell.number();
      return;
    }
    if (cell.type() != LUA_TSTRING && cell.type() != LUA_TBOOLEAN) cell.refuse("made of numbers, strings or booleans");
    const std::string text = cell.type() == LUA_TSTRING ? cell.text() : cell.boolean() ? "true" : "false";
    if (!is_utf8(text)) throw Error(fmt::format("{}: cell {} is not UTF-8", what, row + 1));
    if (text.empty()) return;
    texts.resize(numbers.size());
    texts[row] = text;
  });
  ColumnPtr numeric = finite_column(name, numbers);
  if (texts.empty()) return numeric;
  for (std::int64_t row = 0; row < numeric->rows; ++row) texts[row] += cell_text(*numeric, row);
  return column_of_texts(name, texts, numeric->missing == numeric->rows ? Kind::category : Kind::text);
}

/// In the order of their names.
std::map<std::string, ColumnPtr> columns_from(const Value& given) {
  std::map<std::string, ColumnPtr> columns;
  given.for_each([&](const Value& key, const Value& cells) { columns[key.text()] = column_from(key.text(), cells); });
  return columns;
}

int make_table(lua_State* lua) {
  const Settings settings(lua, 2, {"order"});
  std::map<std::string, ColumnPtr> columns = columns_from({lua, 1, "the columns"});
  if (columns.empty()) throw Error("a table needs a column, as in gdm.table({ x = { 1, 2, 3 } })");
  Table table{.rows = columns.begin()->second->rows, .columns = {}};
  for (const std::string& name : settings.texts("order")) {
    const auto column = columns.extract(name);
    if (!column) throw Error(fmt::format("the option 'order' names {} twice, or it is not a column", quote(name)));
    table.columns.push_back(column.mapped());
  }
  for (const auto& [name, column] : columns) table.columns.push_back(column);
  return push_table(lua, table, "the script's table");
}

int read(lua_State* lua) {
  const Settings settings(lua, 2, {"separator", "encoding", "skip", "missing", "columns", "where"});
  const std::vector<std::string> paths = Value(lua, 1, "the files").texts();
  const Value separator = settings["separator"];
  const Value skip = settings["skip"];
  const ReadOptions options{.encoding = settings.text("encoding"),
                            .separator = separator ? separator_named(separator.text()) : '\0',
                            .skip = skip ? skip.whole() : 0,
                            .missing = settings.texts("missing"),
                            .columns = settings.texts("columns")};
  if (separator && options.separator == 0) separator.refuse("one character such as ';' or '|', or \"tab\"");
  if (std::set(options.columns.begin(), options.columns.end()).size() < options.columns.size())
    throw Error("the option 'columns' gives a name twice");
  const Engine& engine = context(lua)->engine;
  const std::string condition = settings.text("where");
  Dataset data = engine.read(paths, options);
  return push_table(lua, condition.empty() ? std::move(data) : engine.where(std::move(data), condition, "where"));
}

int push_column(lua_State* lua, const std::string& name, std::optional<Kind> kind) {
  const auto rows = rows_of(self(lua));
  (void)column_of(*rows->table(), name, kind);  // so that the file is read once for all batches
  const ColumnPtr column = column_of(*rows->dataset(), name, kind);
  if (column->info.kind != Kind::number) {
    push_object(lua, labels_type(), column);
    return 1;
  }
  std::vector<double> numbers(column->rows);
  for (std::int64_t row = 0; row < column->rows; ++row) numbers[row] = column->number(row);
  return push_constant_vector(lua, std::move(numbers));
}

int column(lua_State* lua) {
  const Value kind(lua, 3, "the kind");
  if (kind && kind.text() != "number" && kind.text() != "category") kind.refuse(R"("number" or "category")");
  return push_column(lua, Value(lua, 2, "the column's name").text(),
                     !kind ? std::nullopt : std::optional(kind.text() == "number" ? Kind::number : Kind::category));
}

/// A table keeps the columns that it has given out, so `data.x[i]` in a loop costs no copies.
int get_column(lua_State* lua) {
  if (lua_type(lua, 2) != LUA_TSTRING) throw Error("a table is indexed by column and then by row, as in data.x[1]");
  const std::string name = lua_tostring(lua, 2);
  const std::shared_ptr<Dataset> table = rows_of(self(lua))->table();
  if (!table->has(name) && !dsl::nearest(name, table->header())) {
    const auto is_meant = [&](const Entry& method) { return dsl::nearest(name, {method.name}).has_value(); };
    if (std::ranges::any_of(table_type().methods, is_meant)) return 0;
  }
  if (lua_getiuservalue(lua, 1, 1) != LUA_TTABLE) {
    lua_newtable(lua);
    lua_pushvalue(lua, -1);
    lua_setiuservalue(lua, 1, 1);
  }
  const int kept = lua_gettop(lua);
  if (lua_getfield(lua, kept, name.c_str()) != LUA_TNIL) return 1;
  push_column(lua, name, {});
  lua_pushvalue(lua, -1);
  lua_setfield(lua, kept, name.c_str());
  return 1;
}

int split_rows(lua_State* lua) {
  const auto data = own(lua);
  const double share = Value(lua, 2, "the share").number();
  auto [first, rest] = split(*data, share, Settings(lua, 3, {"seed"}).seed());
  push_table(lua, std::move(first));
  push_table(lua, std::move(rest));
  return 2;
}

int resample_rows(lua_State* lua) {
  const auto data = own(lua);
  return push_table(lua, resample(*data, Settings(lua, 2, {"seed"}).seed()));
}

int where(lua_State* lua) {
  const auto data = own(lua);
  return push_table(lua, context(lua)->engine.where(*data, Value(lua, 2, "the condition").text(), "where"));
}

int select(lua_State* lua) {
  const auto data = own(lua);
  const auto last = static_cast<double>(count_rows(*data));
  std::vector<std::int64_t> rows;
  for (const double row : numbers_of({lua, 2, "the rows"})) {
    if (!contains(count, row - 1) || row > last)
      throw Error(fmt::format("there is no row {}; the table's rows are 1 to {}", row, last));
    rows.push_back(static_cast<std::int64_t>(row) - 1);
  }
  return push_table(lua, data->select(std::move(rows)));
}

int with(lua_State* lua) {
  const auto data = own(lua);
  count_rows(*data);
  Dataset result = *data;
  for (const auto& [name, added] : columns_from({lua, 2, "the columns"})) result = result.with(added);
  return push_table(lua, std::move(result));
}

int weighted(lua_State* lua) {
  const auto data = own(lua);
  count_rows(*data);
  return push_table(lua, data->weighted(numbers_of({lua, 2, "the weights"})));
}

int weights(lua_State* lua) {
  const auto data = own(lua);
  std::vector<double> numbers(count_rows(*data), 1);
  for (std::int64_t row = 0; row < data->rows() && data->weights(); ++row) numbers[row] = data->weights()->number(row);
  return push_vector(lua, std::move(numbers));
}

const Type epoch_type{.name = "gdm.Epoch"};

int next_batch(lua_State* lua) {
  const auto left = Value(lua, lua_upvalueindex(2), "the epoch").object<std::vector<Batch>>(epoch_type);
  if (left->empty()) return 0;
  auto batch = std::make_shared<Batch>(std::move(left->back()));
  left->pop_back();
  push_object(lua, table_type(), std::move(batch));
  return 1;
}

int iterate_batches(lua_State* lua) {
  const auto data = own(lua);
  const std::int64_t size = Value(lua, 2, "the size of a batch").whole(1);
  auto all = std::make_shared<std::vector<Batch>>(batches(data, size, Settings(lua, 3, {"seed"}).seed()));
  push_object(lua, epoch_type, all, all->size() * sizeof(Batch));
  push_closure(lua, next_batch);
  return 1;
}

int save(lua_State* lua) {
  const auto data = own(lua);
  const std::string path = Value(lua, 2, "the file's name").text();
  const bool raw = Settings(lua, 3, {"raw"}).flag("raw");
  const Table table = as_written(*data);
  std::fflush(stdout);
  Output output(path);
  write_csv(table, output, raw ? Formulas::raw : Formulas::guarded);
  output.commit();
  return 0;
}

int to_text(lua_State* lua) {
  const auto rows = rows_of(self(lua));
  return push(lua, fmt::format("{} of {}", counted(rows->rows(), "row"), dsl::list_names(rows->table()->header())));
}

const Type& table_type() {
  static const Type type{
      .name = "gdm.Table",
      .methods = {{"names", [](lua_State* lua) { return push_list(lua, rows_of(self(lua))->table()->header()); }},
                  {"column", column},
                  {"split", split_rows},
                  {"resample", resample_rows},
                  {"where", where},
                  {"select", select},
                  {"with", with},
                  {"weighted", weighted},
                  {"weights", weights},
                  {"batches", iterate_batches},
                  {"save", save}},
      .operators = {{"__len", [](lua_State* lua) { return push_whole(lua, rows_of(self(lua))->rows()); }},
                    {"__tostring", to_text}},
      .get_other = get_column};
  return type;
}

}  // namespace

int push_table(lua_State* lua, Dataset data) {
  const auto rows = static_cast<std::size_t>(std::max<std::int64_t>(data.rows(), 4096));
  const std::size_t bytes = rows * data.header().size() * sizeof(double);
  push_object(lua, table_type(), std::make_shared<Batch>(std::make_shared<Dataset>(std::move(data))), bytes);
  return 1;
}

int push_table(lua_State* lua, const Table& table, std::string name) {
  return push_table(lua, Dataset(std::move(name), table, context(lua)->engine.reporter()));
}

std::shared_ptr<const Batch> rows_of(const Value& value) { return value.object<const Batch>(table_type()); }

Entries table_functions() { return {{"read", read}, {"table", make_table}}; }

}  // namespace gdm::lua
