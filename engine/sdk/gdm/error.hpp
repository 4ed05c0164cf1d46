#pragma once

#include <stdexcept>
#include <string>
#include <utility>

/// Marks a type that crosses a library's boundary, so that exceptions and `dynamic_cast` recognise it.
#define GDM_VISIBLE __attribute__((visibility("default")))

namespace gdm {

/// A fault in the user's model, data or files. The message names the place, the cause and the remedy.
class GDM_VISIBLE Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A plugin's objection to one of its arguments. The engine points at that argument in the model, or at the
/// whole call if `argument` is empty or was not written.
class GDM_VISIBLE ArgumentError : public Error {
 public:
  ArgumentError(std::string argument_name, const std::string& cause, std::string advice = {})
      : Error(cause), argument(std::move(argument_name)), remedy(std::move(advice)) {}

  std::string argument;
  std::string remedy;
};

/// A plugin's objection to one row of a block. The engine puts the file, the line and the column before the message.
class GDM_VISIBLE RowError : public Error {
 public:
  RowError(int row_of_block, const std::string& cause_and_remedy) : Error(cause_and_remedy), row(row_of_block) {}

  int row;
};

}  // namespace gdm
