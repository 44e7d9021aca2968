// Times each function and writes the list that `harness: json` reads. A real project would
// more likely use Google Benchmark; this one needs nothing but a compiler.
#include <algorithm>
#include <chrono>
#include <fstream>
#include <functional>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "textkit.h"

namespace {

volatile std::uint64_t sink;

// The median call of about 5 ms of calls.
double microseconds_per_call(const std::function<std::uint64_t()>& work) {
  using clock = std::chrono::steady_clock;
  std::vector<double> times;
  const auto end = clock::now() + std::chrono::milliseconds(5);
  while (times.size() < 5 || clock::now() < end) {
    const auto start = clock::now();
    sink = work();
    times.push_back(std::chrono::duration<double, std::micro>(clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: bench OUTPUT\n";
    return 2;
  }
  std::string text;
  for (int word = 1; word <= 8000; ++word) text += std::to_string(word) + (word % 40 ? " " : "\n");

  const std::pair<const char*, std::function<std::uint64_t()>> cases[] = {
      {"hash", [&] { return textkit::hash(text); }},
      {"checksum", [&] { return textkit::checksum(text); }},
      {"crc32", [&] { return textkit::crc32(text); }},
      {"remainder", [&] { return textkit::remainder(text, 1000003); }},
      {"count_lines", [&] { return textkit::count_lines(text); }},
      {"count_words", [&] { return textkit::count_words(text); }},
  };
  std::ofstream output(argv[1]);
  char separator = '[';
  for (const auto& [name, work] : cases) {
    output << std::exchange(separator, ',') << R"({"name": ")" << name
           << R"(", "unit": "us", "value": )" << microseconds_per_call(work) << "}\n";
  }
  output << "]\n";
}
