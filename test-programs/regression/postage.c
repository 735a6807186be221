/* Prices parcels. Each line gives a parcel's grams, and its zone from 1 to 3. */
#include <stdio.h>

static int band(int grams) {
    if (grams <= 100)
        return 0;
    if (grams <= 500)
        return 1;
    return 2 + grams / 1000;
}

static int cents(int grams, int zone) {
    int base = 120 + 85 * band(grams);
    return zone == 1 ? base : base + 60 * zone;
}

int main(void) {
    int grams, zone;
    while (scanf("%5d %1d", &grams, &zone) == 2) {
        int price = cents(grams, zone);
        printf("%d g to zone %d: %d cents\n", grams, zone, price);
    }
    return 0;
}
