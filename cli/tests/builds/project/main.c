#include <stdio.h>

#include "table.h"

int main(int argc, char **argv) {
  int key = 1;
  if (argc > 1)
    key = argv[1][0] - '0';
  printf("%d\n", table_get(key));
  return 0;
}
