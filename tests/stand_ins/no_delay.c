// Preloaded, it makes sockets send at once. Cargo-criterion and a bench write each message in two
// parts, and so spend a second on each case waiting for acknowledgements.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

int socket(int domain, int type, int protocol) {
  int (*real)(int, int, int) = dlsym(RTLD_NEXT, "socket");
  int made = real(domain, type, protocol), on = 1;
  if (made >= 0) setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return made;
}
