#include "engine/catalog/contract.h"

#include <algorithm>

namespace wick {

const Need* Contract::needOf(std::string_view field) const {
  const auto found = std::ranges::find(needs, field, &Need::field);
  return found == needs.end() ? nullptr : &*found;
}

void Contract::changeNeed(std::string_view word) {
  const bool removes = word.starts_with('-');
  word.remove_prefix(removes ? 1 : 0);
  Need need{.field = word.substr(0, word.find_first_of("{[#?"))};
  std::erase_if(needs, [&](const Need& other) { return other.field == need.field; });
  if (removes) return;
  const std::string_view mark = word.substr(need.field.size());
  if (mark.starts_with('{')) need.kind = Need::Kind::Table;
  if (mark.starts_with('[')) need.kind = Need::Kind::Sizes;
  if (mark == "#") need.kind = Need::Kind::Number;
  if (mark == "?") need.kind = Need::Kind::Flag;
  if (mark.size() == 3) need.count = mark[1] - '0';
  needs.push_back(need);
}

}  // namespace wick
