/* Packs text at the default level, and unpacks it five times. */
#include <stdio.h>
#include <stdlib.h>

#include "words.h"
#include "zlib.h"

enum { SIZE = 4 << 20, UNPACKINGS = 5 };

static char text[SIZE + MAX_WORD];
static Bytef packed[SIZE];

int main(void) {
    for (size_t used = 0; used < SIZE; text[used++] = ' ') used += next_word(text + used);
    z_stream z = {.next_in = (Bytef *)text, .avail_in = SIZE, .next_out = packed, .avail_out = SIZE};
    if (deflateInit(&z, Z_DEFAULT_COMPRESSION) != Z_OK) abort();
    if (deflate(&z, Z_FINISH) != Z_STREAM_END) abort();
    uInt size = (uInt)z.total_out;
    deflateEnd(&z);
    for (int i = 0; i < UNPACKINGS; i++) {
        z = (z_stream){.next_in = packed, .avail_in = size, .next_out = (Bytef *)text, .avail_out = SIZE};
        if (inflateInit(&z) != Z_OK || inflate(&z, Z_FINISH) != Z_STREAM_END) abort();
        printf("%u %lx\n", size, z.adler);
        inflateEnd(&z);
    }
    return 0;
}
