/* Lists a capture of frames. Each is a type byte, a big-endian 16-bit length and a payload. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_CAPTURE 16384

enum type { PING = 'P', DATA = 'D', TEXT = 'T', CLOSE = 'C' };

struct reader {
    const unsigned char *next;
    size_t left;
};

struct totals {
    int frames, pings;
    size_t bytes;
};

static unsigned checksum(const unsigned char *data, size_t size) {
    unsigned low = 1, high = 0;
    for (size_t i = 0; i < size; i++) {
        low = (low + data[i]) % 251;
        high = (high + low) % 251;
    }
    return high << 8 | low;
}

static const unsigned char *take(struct reader *reader, size_t size) {
    const unsigned char *start = reader->next;
    if (size > reader->left)
        return NULL;
    reader->next += size;
    reader->left -= size;
    return start;
}

static void show_data(const unsigned char *payload, size_t len) {
    printf("data, %zu bytes, checksum %04x:", len, checksum(payload, len));
    for (size_t i = 0; i < len && i < 8; i++)
        printf(" %02x", payload[i]);
    putchar('\n');
}

static void show_text(const unsigned char *payload, size_t len) {
    char text[256];
    memcpy(text, payload, len);
    while (len > 0 && text[len - 1] == ' ')
        len--;
    for (size_t i = 0; i < len; i++) {
        if (!isprint((unsigned char)text[i]))
            text[i] = '.';
    }
    printf("text \"%.*s\"\n", (int)len, text);
}

/* Returns 0 once there are no more frames. */
static int show_frame(struct reader *reader, struct totals *totals) {
    const unsigned char *header = take(reader, 3);
    if (header == NULL)
        return 0;
    size_t len = header[1] << 8 | header[2];
    const unsigned char *payload = take(reader, len);
    if (payload == NULL) {
        puts("truncated frame");
        return 0;
    }
    totals->frames++;
    totals->bytes += len;
    switch (header[0]) {
    case PING:
        totals->pings++;
        break;
    case DATA:
        show_data(payload, len);
        break;
    case TEXT:
        show_text(payload, len);
        break;
    case CLOSE:
        return 0;
    default:
        printf("unknown type %02x\n", header[0]);
    }
    return 1;
}

int main(int argc, char **argv) {
    static unsigned char capture[LARGEST_CAPTURE];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (file == NULL) {
        fputs("usage: frames CAPTURE\n", stderr);
        return 2;
    }
    struct reader reader = {capture, fread(capture, 1, sizeof capture, file)};
    fclose(file);

    struct totals totals = {0};
    while (show_frame(&reader, &totals))
        ;
    printf("%d frames, %d pings, %zu bytes\n", totals.frames, totals.pings, totals.bytes);
    return 0;
}
