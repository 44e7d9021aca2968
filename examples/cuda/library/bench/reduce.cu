#include "timing.cuh"

int main() { time_kernel("reduce", reduce); }
