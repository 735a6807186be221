#include <stdio.h>

int main(int count, char **words) {
    unsigned char width = count + 2;
    double share = count;
    printf("%d\n", 90 / count); //: branch count == 0 ; return printf(...) < 0
    printf("%d\n", 91 % width); //: branch width == 0 ; return printf(...) < 0
    printf("%d\n", 92 / (count + 1)); //: branch count + 1 == 0 ; return printf(...) < 0
    printf("%d %f\n", count / 2, 1 / share); //: return printf(...) < 0
}
