#include "engine/catalog/memory.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "engine/base/error.h"

namespace wick {
namespace {

class Formula {
public:
  Formula(std::string_view text, const std::function<double(std::string_view)>& valueOf)
      : rest_(text), valueOf_(valueOf) {}

  double comparison() {
    const double left = sum();
    if (!take('>')) return left;
    return left > sum() ? 1 : 0;
  }

  bool isDone() const { return rest_.empty(); }

private:
  bool take(char sign) {
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  double sum() {
    for (double value = product();;) {
      if (take('+')) {
        value += product();
      } else if (take('-')) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  double product() {
    for (double value = term();;) {
      if (take('*')) {
        value *= term();
      } else if (take('/')) {
        const double divisor = term();
        value = divisor == 0 ? 0 : value / divisor;
      } else {
        return value;
      }
    }
  }

  double term() {
    if (take('(')) {
      const double value = comparison();
      take(')');
      return value;
    }
    const std::string_view word = rest_.substr(0, rest_.find_first_of("+-*/>()"));
    rest_.remove_prefix(word.size());
    int number = 0;
    return std::from_chars(word.begin(), word.end(), number).ec == std::errc() ? number
                                                                               : valueOf_(word);
  }

  std::string_view rest_;
  const std::function<double(std::string_view)>& valueOf_;
};

}  // namespace

BufferRule BufferRule::parse(std::string_view word) {
  BufferRule rule{.isBackward = word.starts_with('<')};
  word.remove_prefix(rule.isBackward ? 1 : 0);
  if (word.ends_with(":long")) rule.scalar = Scalar::Long;
  if (word.ends_with(":byte")) rule.scalar = Scalar::Byte;
  word = word.substr(0, word.find(':'));
  rule.field = word.substr(0, word.find('='));
  rule.formula = word.substr(rule.field.size() + 1);
  return rule;
}

double BufferRule::count(const std::function<double(std::string_view)>& valueOf) const {
  Formula parser(formula, valueOf);
  const double value = parser.comparison();
  if (!parser.isDone()) throw Error("the catalog has a faulty formula: " + std::string(formula));
  return std::max(0.0, value);
}

}  // namespace wick
