// Reads lines of a function's number, a length and the tokens. Prints each value, or `refused`.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int64_t call(int number, const int16_t *state, size_t len);

static inline int64_t word(double value) {
    int64_t bits;
    value += 0.0;
    memcpy(&bits, &value, sizeof bits);
    return value != value ? INT64_MIN : bits;
}

int main(void) {
    int number;
    size_t len;
    while (scanf("%d %zu", &number, &len) == 2) {
        int16_t *state = len == 0 ? NULL : (int16_t *)malloc(len * sizeof *state);
        for (size_t i = 0; i < len; i++) {
            if (scanf("%hd", &state[i]) != 1) {
                return 1;
            }
        }
        if (call(number, NULL, 1) != INT64_MIN || call(number, state, SIZE_MAX) != INT64_MIN) {
            return 1;
        }
        const int64_t value = call(number, state, len);
        if (value == INT64_MIN) {
            puts("refused");
        } else {
            printf("%lld\n", (long long)value);
        }
        free(state);
    }
    return 0;
}
