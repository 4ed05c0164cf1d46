#include <gdm/plugin.hpp>

struct Gumbel {
  static constexpr auto name = "gumbel";
  static constexpr auto support = gdm::real;
  static constexpr gdm::Parameter parameters[] = {{"location", gdm::real}, {"scale", gdm::positive}};

  template <class T>
  static T log_density(double x, T location, T scale) {
    using std::exp, std::log;
    const T z = (x - location) / scale;
    return -log(scale) - z - exp(-z);
  }
};

GDM_PLUGIN(Gumbel)
