#include "labels.hpp"

#include <array>
#include <charconv>

namespace gdm::plugins {
namespace {

template <class... Format>
std::string text_of(double x, Format... format) {
  std::array<char, 64> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), x, format...).ptr};
}

std::string plain_text_of(double x) {
  if (x == 0) return "0";
  const bool is_moderate = std::abs(x) >= 1e-5 && std::abs(x) < 1e15;
  return text_of(x, is_moderate ? std::chars_format::fixed : std::chars_format::scientific);
}

}  // namespace

double shortest_near(double x, double tolerance) {
  if (std::abs(x) <= tolerance) return 0;
  for (int decimals = 0; decimals < std::numeric_limits<double>::digits10; ++decimals) {
    const std::string text = text_of(x, std::chars_format::scientific, decimals);
    double rounded = infinity;
    std::from_chars(text.data(), text.data() + text.size(), rounded);
    if (std::abs(rounded - x) <= tolerance) return rounded;
  }
  return x;
}

std::vector<double> rounded_for_reading(const std::vector<double>& edges, Extent extent) {
  constexpr double share = 1e-3;
  std::vector<double> rounded;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const double before = i > 0 ? edges[i - 1] : extent.lowest;
    const double after = i + 1 < edges.size() ? edges[i + 1] : extent.highest;
    rounded.push_back(shortest_near(edges[i], share * std::min(edges[i] - before, after - edges[i])));
  }
  return rounded;
}

std::vector<std::string> bin_labels(const std::vector<double>& edges) {
  if (edges.empty()) return {"all"};
  std::vector<std::string> labels = {"<" + plain_text_of(edges.front())};
  for (std::size_t i = 1; i < edges.size(); ++i)
    labels.push_back(plain_text_of(edges[i - 1]) + ".." + plain_text_of(edges[i]));
  labels.push_back(">=" + plain_text_of(edges.back()));
  return labels;
}

}  // namespace gdm::plugins
