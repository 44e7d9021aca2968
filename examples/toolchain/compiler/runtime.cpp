#include "runtime.h"

void submit(const std::function<void()>& kernel) { kernel(); }
