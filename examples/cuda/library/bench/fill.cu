#include "timing.cuh"

int main() { time_kernel("fill", fill); }
