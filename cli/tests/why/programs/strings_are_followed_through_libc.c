// builds: -O0 | -O2 | -O2 -D_FORTIFY_SOURCE=2
// summary: the divisor `parsed` is 0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **arguments) {
    char digits[16], copy[16];
    int number = count - 2; /* VALUE: `number` becomes 0 */
    strcpy(copy, "99"); /* NEVER */
    snprintf(digits, sizeof digits, "%d", number); /* VALUE: `snprintf(...)` writes 2 bytes */
    strcpy(copy, digits); /* VALUE */
    int parsed = atoi(strdup(copy)); /* VALUE */
    printf("%d\n", 5 / parsed); /* FAILURE */
}
