#pragma once

#include "kit/battery.hpp"
#include "support/workspace.hpp"

namespace gdm::test {

inline const std::string test_plugins = GDM_BUILD "/tests/kit/";

/// A workspace whose engine has the test plugins too.
class KitWorkspace : public Workspace {
 protected:
  Model fit(const std::string& model, std::string_view csv) {
    Dataset data = table(csv);
    return extended.fit(extended.parse({.name = "m.gdm", .text = model}), data);
  }
  Model fixed(const std::string& model) { return extended.load(write("m.gdm", model)); }

  kit::Verdicts battery(const std::string& name) {
    for (const Registry::Entry& entry : extended.registry().entries()) {
      if (entry.description.name == name) return kit::test_plugin(extended, entry);
    }
    throw Error("no plugin " + name);
  }

  Engine extended{notes, {test_plugins + "faulty", test_plugins + "sound", test_plugins + "gumbel"}};
};

}  // namespace gdm::test
