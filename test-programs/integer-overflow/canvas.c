/* Draws on a canvas and prints its ink coverage. The first line is "WIDTH HEIGHT"; the others
 * are "fill SHADE", "box X Y WIDTH HEIGHT SHADE" and "dot X Y SHADE". */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_SIDE 1000

struct canvas {
    int width, height;
    unsigned char *pixels;
};

static int create(struct canvas *canvas, int width, int height) {
    if (width < 1 || width > LARGEST_SIDE || height < 1 || height > LARGEST_SIDE)
        return -1;
    uint16_t area = width * height;
    canvas->pixels = calloc(area, 1);
    if (canvas->pixels == NULL)
        return -1;
    canvas->width = width;
    canvas->height = height;
    return 0;
}

static unsigned char *row(const struct canvas *canvas, int y) {
    return canvas->pixels + (size_t)y * canvas->width;
}

static int clamp(int value, int limit) {
    if (value < 0)
        return 0;
    return value > limit ? limit : value;
}

static void box(struct canvas *canvas, int x, int y, int width, int height, int shade) {
    int left = clamp(x, canvas->width), right = clamp(x + width, canvas->width);
    int top = clamp(y, canvas->height), bottom = clamp(y + height, canvas->height);
    if (left >= right)
        return;
    for (int line = top; line < bottom; line++)
        memset(row(canvas, line) + left, shade, right - left);
}

static void dot(struct canvas *canvas, int x, int y, int shade) {
    if (x >= 0 && x < canvas->width && y >= 0 && y < canvas->height)
        row(canvas, y)[x] = shade;
}

static int draw(struct canvas *canvas, const char *line) {
    int x, y, width, height, shade;
    if (sscanf(line, "fill %3d", &shade) == 1)
        box(canvas, 0, 0, canvas->width, canvas->height, shade);
    else if (sscanf(line, "box %4d %4d %4d %4d %3d", &x, &y, &width, &height, &shade) == 5)
        box(canvas, x, y, width, height, shade);
    else if (sscanf(line, "dot %4d %4d %3d", &x, &y, &shade) == 3)
        dot(canvas, x, y, shade);
    else
        return -1;
    return 0;
}

/* Looks at every eighth pixel, which is close enough for an estimate of ink. */
static void print_coverage(const struct canvas *canvas) {
    long ink = 0, samples = 0;
    int blank_rows = 0;
    for (int y = 0; y < canvas->height; y++) {
        const unsigned char *pixels = row(canvas, y);
        long before = ink;
        for (int x = 0; x < canvas->width; x += 8) {
            ink += pixels[x];
            samples++;
        }
        if (ink == before)
            blank_rows++;
    }
    printf("coverage %ld%%, %d blank rows\n", ink * 100 / (samples * 255), blank_rows);
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (file == NULL) {
        fputs("usage: canvas DRAWING\n", stderr);
        return 2;
    }
    char line[128];
    int width, height;
    struct canvas canvas;
    if (!fgets(line, sizeof line, file) || sscanf(line, "%4d %4d", &width, &height) != 2 ||
        create(&canvas, width, height) < 0) {
        puts("bad size");
        fclose(file);
        return 1;
    }
    while (fgets(line, sizeof line, file)) {
        if (draw(&canvas, line) < 0)
            puts("bad command");
    }
    fclose(file);
    print_coverage(&canvas);
    free(canvas.pixels);
    return 0;
}
