// input: header:0;
// summary: the divisor `scale` is 0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **arguments) {
    FILE *file = fopen(arguments[1], "rb");
    char *bytes = malloc(4), field[2];
    fseek(file, 4, SEEK_SET);
    fread(bytes, 1, 4, file); /* VALUE: byte 7 of the input */
    bytes = realloc(bytes, 1 << 20);
    memcpy(field, bytes + 2, count);
    int scale = field[1] - '0'; /* VALUE: `scale` becomes 0 */
    printf("%d\n", 100 / scale); /* FAILURE */
}
