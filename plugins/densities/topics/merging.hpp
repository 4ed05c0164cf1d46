#pragma once

#include "shares.hpp"

namespace gdm::plugins {

/// Joins the two topics that are least worth telling apart until `topics` are left. Both tables hold expected counts,
/// multiplied by the documents' weights. Returns the joined counts of the words.
TopicTable merge_topics(const TopicTable& by_word, const TopicTable& by_document, int topics);

}  // namespace gdm::plugins
