// builds: -O0
// summary: does not end
int odd(int n);

int even(int n) {
    volatile char room[2000];
    return n == 0 ? 1 : odd(n - 2) + room[0];
}

int odd(int n) {
    return n == 0 ? 0 : even(n - 2) + 1;
}

int main(void) {
    return even(7);
}
