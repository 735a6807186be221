// builds: -O0
// summary: `main()` returns 1
static int check(int age) {
    if (age <= 18) /* CONDITION: `age <= 18` is true */
        return -1;
    return 0;
}

static int admit(int age) {
    if (check(age) < 0) return 0; /* VALUE: returns 0, since `check(...) < 0` is true */
    return 1;
}

int main(int argc, char **argv) {
    if (!admit(16 + argc))
        return 1; /* FAILURE */
    return 0;
}
