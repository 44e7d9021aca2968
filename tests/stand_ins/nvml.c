// NVML's C interface, for GPUs that the environment describes.
//   FAKE_GPUS:  a model and its capability for each, like "A100:80,T4:75"
//   FAKE_STATE: a file with the first GPU's throttle bits, a foreign process's id, and its load
//   FAKE_MIG:   if set, each GPU N has the instances MIG-Na and MIG-Nb. The process is in MIG-0a.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { OK = 0, NOT_SUPPORTED = 3, NOT_FOUND = 6, TOO_SMALL = 7, NO_DRIVER = 9 };
static struct Gpu { char model[32]; int capability; } gpus[8], instances[8][2];
static unsigned count;
struct State { unsigned bits, pid, load; };
struct Sample { unsigned pid; unsigned long long time; unsigned sm, memory, encoder, decoder; };

static struct State state(struct Gpu* gpu) {
  struct State now = {0};
  FILE* file = (gpu == gpus || gpu == instances[0]) && getenv("FAKE_STATE") ? fopen(getenv("FAKE_STATE"), "r") : NULL;
  if (file) fscanf(file, "%u %u %u", &now.bits, &now.pid, &now.load), fclose(file);
  return now;
}

int nvmlInitWithFlags(unsigned flags) {
  const char* rest = getenv("FAKE_GPUS");
  for (int used = 0; rest && sscanf(rest, "%31[^:]:%d%n", gpus[count].model, &gpus[count].capability, &used) == 2;)
    ++count, rest += used + (rest[used] == ',');
  return count ? OK : NO_DRIVER;
}
const char* nvmlErrorString(int status) { return "error"; }
int nvmlSystemGetDriverVersion(char* text, unsigned room) { return strcpy(text, "580.65"), OK; }
int nvmlSystemGetCudaDriverVersion(int* version) { return *version = 13000, OK; }
int nvmlDeviceGetCount_v2(unsigned* answer) { return *answer = count, OK; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct Gpu** gpu) { return *gpu = gpus + index, OK; }
int nvmlDeviceGetName(struct Gpu* gpu, char* text, unsigned room) { return strcpy(text, gpu->model), OK; }
int nvmlDeviceGetUUID(struct Gpu* gpu, char* text, unsigned room) { return sprintf(text, "GPU-%dabc", (int)(gpu - gpus)), OK; }
int nvmlDeviceGetCudaComputeCapability(struct Gpu* gpu, int* major, int* minor) {
  return *major = gpu->capability / 10, *minor = gpu->capability % 10, OK;
}
int nvmlDeviceGetClockInfo(struct Gpu* gpu, int kind, unsigned* mhz) { return *mhz = 1200, OK; }
int nvmlDeviceGetMaxClockInfo(struct Gpu* gpu, int kind, unsigned* mhz) { return *mhz = 1410, OK; }
int nvmlDeviceGetEnforcedPowerLimit(struct Gpu* gpu, unsigned* milliwatts) { return *milliwatts = 400000, OK; }
int nvmlDeviceGetEccMode(struct Gpu* gpu, int* now, int* next) { return *now = *next = 1, OK; }
int nvmlDeviceGetMigMode(struct Gpu* gpu, unsigned* now, unsigned* next) {
  return *now = *next = 1, getenv("FAKE_MIG") ? OK : NOT_SUPPORTED;
}
int nvmlDeviceGetHandleByUUID(const char* uuid, struct Gpu** gpu) {
  unsigned index;
  char letter;
  if (sscanf(uuid, "MIG-%u%c", &index, &letter) != 2 || index >= count) return NOT_FOUND;
  return *gpu = &instances[index][letter == 'b'], OK;
}
int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(struct Gpu* instance, struct Gpu** gpu) {
  return *gpu = gpus + (instance - instances[0]) / 2, OK;
}
int nvmlSystemGetProcessName(unsigned pid, char* text, unsigned room) { return strcpy(text, "/home/ren\351/train"), OK; }
// Under its old name only, as before driver 535.
int nvmlDeviceGetCurrentClocksThrottleReasons(struct Gpu* gpu, unsigned long long* bits) { return *bits = state(gpu).bits, OK; }
int nvmlDeviceGetComputeRunningProcesses_v3(struct Gpu* gpu, unsigned* found, unsigned* first_pid) {
  *found = state(gpu).pid != 0;
  if (!first_pid) return *found ? TOO_SMALL : OK;
  return *first_pid = state(gpu).pid, OK;
}
int nvmlDeviceGetProcessUtilization(struct Gpu* gpu, struct Sample* samples, unsigned* found, unsigned long long since) {
  struct State now = state(gpu);
  struct timespec clock;
  clock_gettime(CLOCK_REALTIME, &clock);
  unsigned long long sampled = clock.tv_sec * 1000000ull;  // Once a second.
  if (getenv("FAKE_MIG")) return NOT_SUPPORTED;
  if (!now.load || sampled <= since) return NOT_FOUND;
  if (samples) *samples = (struct Sample){now.pid, sampled, now.load};
  return *found = 1, samples ? OK : TOO_SMALL;
}
