#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace textkit {

std::uint64_t hash(std::string_view text);
std::uint32_t checksum(std::string_view text);
std::uint32_t crc32(std::string_view text);
std::uint64_t remainder(std::string_view text, std::uint64_t divisor);
std::size_t count_lines(std::string_view text);
std::size_t count_words(std::string_view text);

}  // namespace textkit
