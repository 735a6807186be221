#include <cstdio>

struct Guard {
    int depth;
    ~Guard() { std::puts("unwound"); }
    bool deep() const { return depth > 2; } //: null this == nullptr ; branch depth > 2
};

template <typename Number> Number checked(Number value) {
    Guard guard{static_cast<int>(value)};
    if (guard.deep()) throw value;
    return value;
}

static bool step(int n) { return std::printf("%d", n) > 0; }

// Clang makes the block after the call the one that both ways out share.
struct Stepper {
    Guard guard{};
    Stepper(int n) { if (!n) return; step(n); } //: branch n == 0 ; value n >= N
};

int main() {
    Stepper stepper(1);
    for (int i = 1; i < 5; i++) {
        try {
            if (checked(i) == 2) std::puts("two");
        } catch (int thrown) {
            if (thrown == 4) return 0; //: branch thrown == 4
        }
    }
    return 1;
}
