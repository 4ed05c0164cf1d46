#pragma once

// A check is a function that returns if all is well, and otherwise throws `Failure` or `Skip`.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gdm::kit {

struct Verdict {
  enum class Outcome : std::uint8_t { passed, failed, skipped };

  std::string check;
  Outcome outcome = Outcome::passed;
  std::string explanation = {};  // lines
};

struct Failure {
  std::string expected;
  std::string found;
  std::string at;
  std::string slip;
};

/// The check cannot be made.
struct Skip {
  std::string reason;
};

class Verdicts {
 public:
  /// Anything else that `work` throws is a failure too. Returns whether it passed.
  bool run(const std::string& check, const std::function<void()>& work);

  [[nodiscard]] const std::vector<Verdict>& all() const { return all_; }
  [[nodiscard]] int count(Verdict::Outcome outcome) const;
  /// The checks that passed in one line, then each of the others with its explanation.
  [[nodiscard]] std::string text() const;

 private:
  std::vector<Verdict> all_;
};

/// What a number stands for, for the explanation of a failure.
struct Claim {
  std::string what;
  std::string at;
  std::string_view slip;
};

/// Equal infinities agree, and so do two NaNs.
void expect_near(double found, double expected, double tolerance, const Claim& claim);
/// The same for each row.
void expect_rows_near(const std::vector<double>& found, const std::vector<double>& expected, double tolerance,
                      const Claim& claim);
/// Compares a derivative with differences of `moved`, which takes the step. One of several steps must agree, so that
/// neither rounding nor a corner nearby can fail a right derivative.
void expect_slope(double found, const std::function<double(double)>& moved, const Claim& claim,
                  double precision = 2e-5);

}  // namespace gdm::kit
