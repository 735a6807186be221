// As main.c, with static constructors, templates and an exception.
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "table.h"

static const std::vector<int> default_keys{1};

static int key_from(int argc, char **argv) {
  if (argc < 2)
    throw std::invalid_argument("no key");
  return argv[1][0] - '0';
}

int main(int argc, char **argv) {
  int key;
  try {
    key = key_from(argc, argv);
  } catch (const std::invalid_argument &) {
    key = default_keys.front();
  }
  std::printf("%d\n", table_get(key));
}
