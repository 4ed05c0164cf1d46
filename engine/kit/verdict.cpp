#include "kit/verdict.hpp"

#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <sstream>

#include "registry/blame.hpp"

namespace gdm::kit {

using enum Verdict::Outcome;

bool Verdicts::run(const std::string& check, const std::function<void()>& work) {
  Verdict verdict{.check = check, .outcome = failed};
  try {
    work();
    verdict.outcome = passed;
  } catch (const Failure& failure) {
    verdict.explanation = fmt::format("expected: {}\nfound:    {}\nat:       {}\nlikely:   {}", failure.expected,
                                      failure.found, failure.at, failure.slip);
  } catch (const Skip& skip) {
    verdict = {.check = check, .outcome = skipped, .explanation = skip.reason};
  } catch (...) {
    verdict.explanation = "expected: no exception\nfound:    " + current_message();
  }
  all_.push_back(verdict);
  return verdict.outcome == passed;
}

int Verdicts::count(Verdict::Outcome outcome) const {
  return static_cast<int>(std::ranges::count(all_, outcome, &Verdict::outcome));
}

std::string Verdicts::text() const {
  std::string good;
  std::string rest;
  for (const Verdict& verdict : all_) {
    if (verdict.outcome == passed) {
      good += (good.empty() ? "  passed: " : ", ") + verdict.check;
      continue;
    }
    rest += fmt::format("  {}: {}\n", verdict.outcome == failed ? "FAILED" : "skipped", verdict.check);
    std::istringstream lines(verdict.explanation);
    for (std::string line; std::getline(lines, line);) rest += "    " + line + '\n';
  }
  return good + (good.empty() ? "" : "\n") + rest;
}

namespace {

bool agree(double found, double expected, double tolerance) {
  if (!std::isfinite(expected)) return found == expected || (std::isnan(found) && std::isnan(expected));
  return std::abs(found - expected) <= tolerance;
}

}  // namespace

void expect_near(double found, double expected, double tolerance, const Claim& claim) {
  if (agree(found, expected, tolerance)) return;
  throw Failure{.expected = fmt::format("{} = {:.9g}, to within {:.2g}", claim.what, expected, tolerance),
                .found = fmt::format("{:.9g}", found),
                .at = claim.at,
                .slip = std::string(claim.slip)};
}

void expect_rows_near(const std::vector<double>& found, const std::vector<double>& expected, double tolerance,
                      const Claim& claim) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (agree(found.at(i), expected[i], tolerance)) continue;
    expect_near(found[i], expected[i], tolerance,
                {.what = fmt::format("{} of row {}", claim.what, i + 1), .at = claim.at, .slip = claim.slip});
  }
}

void expect_slope(double found, const std::function<double(double)>& moved, const Claim& claim, double precision) {
  const auto tolerance = [&](double slope) { return precision * (1 + std::abs(slope)); };
  std::optional<double> expected;
  for (const double step : {1e-4, 1e-3, 1e-5, 1e-7}) {
    const double slope = (moved(step) - moved(-step)) / (2 * step);
    if (!std::isfinite(slope)) continue;  // the step crosses an end of the support
    if (agree(found, slope, tolerance(slope))) return;
    expected = expected.value_or(slope);
  }
  if (expected) expect_near(found, *expected, tolerance(*expected), claim);
}

}  // namespace gdm::kit
