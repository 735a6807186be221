// builds: -O0
// summary: `main()` returns 1
static int check(int age) {
    if (age <= 18) /* CONDITION: `age <= 18` is true */
        return -1;
    return 0;
}

static int fee(int age) {
    if (age < 65) return 0; /* VALUE: returns 0, since `age < 65` is true */
    return 1;
}

int main(int argc, char **argv) {
    return fee(16 + argc) - check(16 + argc); /* FAILURE */
}
