#pragma once

#include <functional>

void submit(const std::function<void()>& kernel);
