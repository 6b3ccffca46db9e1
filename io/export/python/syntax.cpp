#include "io/export/python/syntax.h"

#include <fmt/ranges.h>

#include <cmath>
#include <sstream>

namespace wick::python {
namespace {

constexpr size_t lineWidth = 88;
constexpr size_t longestName = 40;

bool isLower(char c) {
  return c >= 'a' && c <= 'z';
}
bool isUpper(char c) {
  return c >= 'A' && c <= 'Z';
}
bool isDigit(char c) {
  return c >= '0' && c <= '9';
}
bool isWordy(char c) {
  return isLower(c) || isUpper(c) || isDigit(c) || c == '_';
}

std::set<std::string> wordsIn(const char* text, std::set<std::string> words = {}) {
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.insert(word);
  return words;
}

/// The position after the string or comment that starts at `at`, or `at` if none does.
size_t pastText(std::string_view code, size_t at) {
  if (code[at] == '#') return std::min(code.find('\n', at), code.size());
  if (code[at] != '"') return at;
  const std::string_view quote = code.substr(at, 3) == R"(""")" ? R"(""")" : R"(")";
  for (at += quote.size(); at < code.size() && code.substr(at, quote.size()) != quote; ++at) {
    if (code[at] == '\\') ++at;
  }
  return std::min(at + quote.size(), code.size());
}

/// The code with all that stands in brackets or quotes blanked out. The outermost brackets stay.
std::string outlineOf(std::string_view code) {
  std::string outline(code.size(), '_');
  int depth = 0;
  for (size_t at = 0; at < code.size(); ++at) {
    if (const size_t end = pastText(code, at); end > at) {
      at = end - 1;
      continue;
    }
    if (std::string_view(")]}").find(code[at]) != std::string_view::npos) --depth;
    if (depth == 0) outline[at] = code[at];
    if (std::string_view("([{").find(code[at]) != std::string_view::npos) ++depth;
  }
  return outline;
}

/// Cuts where `separator` stands outside brackets. Its first `kept` characters end a piece, and the
/// space after those is dropped.
std::vector<std::string> split(std::string_view code, std::string_view separator, size_t kept) {
  const std::string outline = outlineOf(code);
  std::vector<std::string> pieces;
  size_t start = 0;
  for (size_t at = outline.find(separator); at != std::string::npos;
       at = outline.find(separator, start)) {
    pieces.emplace_back(code.substr(start, at + kept - start));
    start = at + kept + 1;
  }
  pieces.emplace_back(code.substr(start));
  return pieces;
}

/// What stands between two brackets that have lines of their own.
std::string layOutInside(size_t indent, std::string_view code) {
  if (indent + code.size() <= lineWidth) {
    return fmt::format("{:{}}{}\n", "", indent, code);
  }
  std::vector<std::string> pieces = split(code, " for ", 0);
  if (pieces.size() == 1) {
    pieces = split(code, ", ", 1);
    if (pieces.size() > 1) pieces.back() += ',';
  }
  if (pieces.size() == 1) pieces = split(code, " + ", 0);
  std::string lines;
  for (const std::string& piece : pieces) lines += layOut(indent, piece);
  return lines;
}

}  // namespace

Literal::Literal(double value) : text(fmt::to_string(value)) {
  if (std::isinf(value)) text = value > 0 ? "torch.inf" : "-torch.inf";
  if (std::isnan(value)) text = "torch.nan";
  if (const size_t plus = text.find("e+"); plus != std::string::npos) text.erase(plus + 1, 1);
}

Literal::Literal(const Shape& tuple)
    : text(fmt::format("({}{})", fmt::join(tuple, ", "), tuple.size() == 1 ? "," : "")) {}

Literal Literal::code(std::string text) {
  Literal literal(0);
  literal.text = std::move(text);
  return literal;
}

Literal Literal::perAxis(const Shape& sizes) {
  return std::ranges::count(sizes, sizes.at(0)) == std::ssize(sizes) ? Literal(sizes[0]) : sizes;
}

std::string stringLiteral(std::string_view bytes) {
  std::string text = "\"";
  for (const char c : bytes) {
    const bool isPlain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    text += isPlain ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return text + '"';
}

std::string identifierOf(std::string_view text) {
  std::string name;
  char previous = 0;
  for (const char c : text.substr(0, longestName)) {
    const bool breaks = c == '_' || !isWordy(c) || (isUpper(c) && isLower(previous));
    if (breaks && !name.empty() && name.back() != '_') name += '_';
    if (isUpper(c)) name += static_cast<char>(c - 'A' + 'a');
    if (isLower(c) || (isDigit(c) && !name.empty())) name += c;
    previous = c;
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

std::string classNameOf(std::string_view luaClass) {
  std::string name;
  for (const char c : luaClass.substr(luaClass.rfind('.') + 1, longestName)) {
    if (isLower(c) || isUpper(c) || (isDigit(c) && !name.empty())) name += c;
  }
  if (name.empty()) return "Unknown";
  if (isLower(name[0])) name[0] += 'A' - 'a';
  return name;
}

std::string Names::claim(const std::string& wish) {
  for (int& count = counts_[wish];;) {
    const std::string name =
        ++count == 1 ? wish : fmt::format("{}{}{}", wish, isDigit(wish.back()) ? "_" : "", count);
    if (!taken_.contains(name) && claimed_.insert(name).second) return name;
  }
}

const std::set<std::string>& reservedWords() {
  static const std::set<std::string> words = wordsIn(
      "False None True and as assert async await break class continue def del elif else except "
      "finally for from global if import in is lambda nonlocal not or pass raise return try while "
      "with yield abs bool dict enumerate float int len list max min object print range reversed "
      "slice str sum super tuple zip NotImplementedError SystemExit self torch nn F Tensor Model "
      "load load_file STEM item remember l I O");
  return words;
}

const std::set<std::string>& reservedAttributes() {
  static const std::set<std::string> words = wordsIn(
      "add_module apply bfloat16 buffers call_super_init children compile cpu cuda double "
      "dump_patches eval extra_repr forward get_buffer get_extra_state get_parameter get_submodule "
      "half ipu load_state_dict modules mtia named_buffers named_children named_modules "
      "named_parameters parameters parametrizations register_backward_hook register_buffer "
      "register_forward_hook register_forward_pre_hook register_full_backward_hook "
      "register_full_backward_pre_hook register_load_state_dict_post_hook "
      "register_load_state_dict_pre_hook register_module register_parameter "
      "register_state_dict_post_hook register_state_dict_pre_hook set_extra_state set_submodule "
      "share_memory state state_dict to to_empty train training type xpu zero_grad",
      reservedWords());
  return words;
}

std::set<std::string> namesIn(std::string_view code) {
  std::set<std::string> names;
  for (size_t at = 0; at < code.size();) {
    size_t end = pastText(code, at);
    if (end == at) {
      while (end < code.size() && isWordy(code[end])) ++end;
      const bool isAttribute = at > 0 && code[at - 1] == '.';
      const bool isKeyword = end < code.size() && code[end] == '=';
      if (end > at && !isAttribute && !isKeyword) names.emplace(code.substr(at, end - at));
    }
    at = std::max(end, at + 1);
  }
  return names;
}

Grip gripOf(std::string_view expression) {
  Grip grip = expression.starts_with('-') ? Grip::Sum : Grip::Atom;
  std::istringstream words(outlineOf(expression));
  std::string word;
  for (words >> word; words >> word; words >> word) {
    if (word == "+" || word == "-") {
      grip = std::min(grip, Grip::Sum);
    } else {
      const bool multiplies = word == "*" || word == "/" || word == "@" || word == "**";
      grip = std::min(grip, multiplies ? Grip::Product : Grip::Loose);
    }
  }
  return grip;
}

std::string layOut(size_t indent, std::string_view statement) {
  std::string whole = fmt::format("{:{}}{}\n", "", indent, statement);
  if (whole.size() <= lineWidth + 1 || indent > lineWidth) return whole;
  std::string outline = outlineOf(statement);

  // An expression with operators of its own gets brackets to break in.
  size_t value = outline.starts_with("return ") ? 7 : outline.find(" = ");
  if (value != std::string::npos && !outline.starts_with("return ")) value += 3;
  if (value != std::string::npos && outline.find(' ', value) != std::string::npos) {
    return layOut(indent,
                  fmt::format("{}({})", statement.substr(0, value), statement.substr(value)));
  }

  size_t open = 0;
  size_t close = 0;
  for (size_t at = outline.find_first_of("([{"); at != std::string::npos;
       at = outline.find_first_of("([{", at + 1)) {
    const size_t end = outline.find_first_of(")]}", at);
    if (end != std::string::npos && end - at > close - open)
      std::tie(open, close) = std::pair(at, end);
  }
  if (close - open < 2) return whole;
  const std::string_view inside = statement.substr(open + 1, close - open - 1);
  return fmt::format("{:{}}{}\n{}{:{}}{}\n", "", indent, statement.substr(0, open + 1),
                     layOutInside(indent + 4, inside), "", indent, statement.substr(close));
}

}  // namespace wick::python
