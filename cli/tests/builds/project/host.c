/* As main.c, but it loads the table from a library, twice over. */
#include <dlfcn.h>
#include <stdio.h>

static int ask(int key) {
  void *library = dlopen("./libtable.so", RTLD_NOW | RTLD_LOCAL);
  int (*get)(int) = (int (*)(int))dlsym(library, "table_get");
  int value = get(key);
  dlclose(library);
  return value;
}

int main(int argc, char **argv) {
  int key = 1;
  if (argc > 1)
    key = argv[1][0] - '0';
  ask(0);
  printf("%d\n", ask(key));
  return 0;
}
