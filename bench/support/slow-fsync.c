// Preloaded into a process, this adds DELAY_MS to each flush, as a network disk would.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <time.h>

static int slowly(const char *name, int file) {
  struct timespec left = {0, DELAY_MS * 1000000L};
  while (nanosleep(&left, &left) != 0) {}
  int (*flush)(int) = dlsym(RTLD_NEXT, name);
  return flush(file);
}

int fsync(int file) { return slowly("fsync", file); }
int fdatasync(int file) { return slowly("fdatasync", file); }
