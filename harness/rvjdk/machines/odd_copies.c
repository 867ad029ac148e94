/* Calls the C library at every alignment. Dies of SIGBUS if the library makes an access that the CPU traps. */
#include <string.h>

int main(void) {
    static char from[512], to[512];
    int wrong = 0;
    for (size_t source = 0; source < 8; source++) {
        for (size_t target = 0; target < 8; target++) {
            for (size_t length = 1; length < 400; length += 33) {
                memset(from + source, (int)length, length);
                memcpy(to + target, from + source, length);
                wrong |= memcmp(to + target, from + source, length);
                memmove(to + source, to + target, length);
            }
        }
    }
    return wrong != 0;
}
