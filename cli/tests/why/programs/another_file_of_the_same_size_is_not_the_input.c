// input: 1111
// summary: the divisor `setting[0] - 48` is 0
#include <stdio.h>

int main(void) {
    char setting[4];
    FILE *file = fopen("settings", "w");
    fputs("0000", file);
    fclose(file);
    fread(setting, 1, 4, fopen("settings", "r")); /* VALUE: `fread(...)` writes 4 bytes */
    return 5 / (setting[0] - 48); /* FAILURE */
}
