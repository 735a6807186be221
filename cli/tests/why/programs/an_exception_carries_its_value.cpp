// summary: the divisor `
#include <cstdio>

struct Refusal { int retries; };
volatile int allowed = 3;

static void attempt(int made) {
    Refusal refusal;
    refusal.retries = allowed - made; /* VALUE: `refusal.retries` becomes 0 */
    throw refusal;
}

int main() {
    try {
        attempt(3);
    } catch (const Refusal &caught) {
        std::printf("%d\n", 60 / caught.retries); /* FAILURE */
    }
}
