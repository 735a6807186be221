#include "table.h"

static int entries[4] = {10, 20, 30, 40};

static int *find(int key) {
  if (key > 3)
    return 0;
  return &entries[key];
}

int table_get(int key) {
  int *volatile entry = find(key);
  return *entry; /* crashes for a key past the table */
}
