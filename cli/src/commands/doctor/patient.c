/* Crashes on any input that starts with '!'. */
#include <stdio.h>

int main(void) {
  static int count;
  int *volatile counter = getchar() == '!' ? NULL : &count;
  *counter = 1; /* the crash */
  return 0;
}
