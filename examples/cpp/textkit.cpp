#include "textkit.h"

namespace textkit {

std::uint64_t hash(std::string_view text) {
  std::uint64_t state = 14695981039346656037u;
  for (unsigned char byte : text) state = (state ^ byte) * 1099511628211u;
  return state;
}

std::uint32_t checksum(std::string_view text) {
  std::uint32_t sum = 1;
  for (unsigned char byte : text) sum = (sum * 31 + byte) % 65521;
  return sum;
}

std::uint32_t crc32(std::string_view text) {
  std::uint32_t crc = ~0u;
  for (unsigned char byte : text) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (0xedb88320u & -(crc & 1));
  }
  return ~crc;
}

std::uint64_t remainder(std::string_view text, std::uint64_t divisor) {
  std::uint64_t rest = 0;
  for (unsigned char byte : text) rest = (rest * 256 + byte) % divisor;
  return rest;
}

std::size_t count_lines(std::string_view text) {
  std::size_t lines = 0;
  for (char letter : text) lines += letter == '\n';
  return lines;
}

std::size_t count_words(std::string_view text) {
  std::size_t words = 0;
  bool in_word = false;
  for (char letter : text) {
    const bool is_space = letter == ' ' || letter == '\n';
    words += !is_space && !in_word;
    in_word = !is_space;
  }
  return words;
}

}  // namespace textkit
