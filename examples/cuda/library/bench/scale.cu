#include "timing.cuh"

int main() { time_kernel("scale", scale); }
