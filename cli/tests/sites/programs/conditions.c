#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum state { IDLE, BUSY };
int verbose;

static int score(const char *p, int n, enum state state, bool quiet, double ratio) {
    int total = 0; //: none
    if (!p || quiet) return -1; //: null p == NULL ; branch quiet
    if (verbose > 2) total = 1; //: branch verbose > 2
    for (int i = 0; i <= n; i++) { //: bounds i <= n ; value i >= N
        int unused[2];
        if (i == 3) break; //: branch i == 3
    }
    if (*p == 'x' && state != BUSY) total = 2; //: null p == NULL ; branch *p == 'x' ; branch state != BUSY
    if (__builtin_expect(!(n & 4), 0)) total = 3; //: branch (n & 4) == 0
    if (ratio < 0.5) total = 4; //: branch ratio < 0.5
    if (isdigit(n) || errno == EDOM) total = 5; //: branch isdigit(...) != 0 ; branch errno == 33
    if (tolower(n) == 97) total = 6; //: branch tolower(...) == 97
    if (!strcmp(p, "y")) total = 7; //: return strcmp(...) < 0 ; branch strcmp(...) == 0
    switch (state) { //: branch state == IDLE
    case IDLE: total += 10; break;
    case BUSY: total += 20;
    }
    total *= verbose ? 3 : 2; //: branch verbose != 0 ; value total >= N
    return total > 25 && (n + 1) * 2 != verbose; //: branch total > 25 ; branch (n + 1) * 2 != verbose
}

int main(void) {
    for (int n = 0; n < 100; n += 7) printf("%d", score(n % 2 ? "x" : "y", n, n % 3 == 0, n == 14, n / 50.0));
    if (fopen("absent", "r") == NULL) puts("."); //: return fopen(...) == NULL ; null fopen(...) == NULL ; return puts(...) < 0
}
