#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wick {

/// Three significant digits in powers of 1000: "37.6 KB", "3.17 GB".
std::string formatBytes(uint64_t bytes);

/// "1,234,567", whatever the locale.
std::string formatCount(uint64_t count);

/// "1 tie", "2 ties". `many` is the plural where adding an s is wrong.
std::string plural(uint64_t count, std::string_view one, std::string_view many = {});

/// With the letters of ASCII in lower case.
std::string lowerCase(std::string text);

bool isAmong(std::string_view name, std::initializer_list<std::string_view> names);

/// How many of the first bytes are valid UTF-8.
size_t validUtf8Length(std::string_view bytes);

/// Text from a file as valid UTF-8 that is safe to print: control characters, text-direction
/// overrides and stray bytes become Lua's `\ddd` escapes. Applying it twice changes nothing more.
std::string printable(std::string_view bytes);

}  // namespace wick
