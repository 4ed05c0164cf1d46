#pragma once

#include <boost/math/policies/policy.hpp>

namespace gdm::plugins {

namespace policies = boost::math::policies;

/// Boost.Math in double precision, which is several times as fast, and with NaN or infinity in place of exceptions.
using TailPolicy = policies::policy<policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
                                    policies::overflow_error<policies::ignore_error>,
                                    policies::evaluation_error<policies::ignore_error>>;

}  // namespace gdm::plugins
