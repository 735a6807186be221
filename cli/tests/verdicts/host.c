#include <stdint.h>
#include <stdio.h>

void end_as(const uint8_t *data, size_t size);

int main(int argc, char **argv) {
    uint8_t data[32];
    FILE *input = fopen(argv[1], "r");
    size_t size = fread(data, 1, sizeof data, input);
    fclose(input);
    end_as(data, size);
    return 0;
}
