/* Runs single instructions. Each line of input has an encoding, vtype, AVL and vstart, in hex, and the encoding of an
 * instruction to run before it, or 0. Each line of output has 1 for SIGILL or else 0, then vl, vtype and vstart as
 * they stood before the instruction. The instructions may change t0, ft0 and vector registers; a0 points to memory. */
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { NOP = 0x13, C_NOP = 1, RET = 0x8067, PAGE = 4096 };
static sigjmp_buf back;
static _Alignas(64) char memory[PAGE];
static unsigned long vl, vtype, vstart;

static void on_signal(int number) { siglongjmp(back, number); }

static void *routine(uint32_t *code, uint32_t word) {
  code[0] = (word & 3) == 3 ? word : word | C_NOP << 16;
  code[1] = RET;
  __builtin___clear_cache((char *)code, (char *)(code + 2));
  return code;
}

int main(void) {
  uint32_t *code = mmap(0, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signal(SIGILL, on_signal);
  signal(SIGSEGV, on_signal);
  signal(SIGBUS, on_signal);
  unsigned word, before;
  unsigned long wanted, avl, start;
  while (scanf("%x %lx %lx %lx %x", &word, &wanted, &avl, &start, &before) == 5) {
    void *first = routine(code, before ? before : NOP), *second = routine(code + 2, word);
    int number = sigsetjmp(back, 1);
    if (number == 0 && getauxval(AT_HWCAP) & 1 << ('V' - 'A')) {
      __asm__ volatile(".option push\n.option arch, +v\n"
                       "vsetvl t0, %0, %1\njalr %2\ncsrw vstart, %3\n"
                       "csrr t0, vl\nsd t0, 0(%4)\ncsrr t0, vtype\nsd t0, 0(%5)\ncsrr t0, vstart\nsd t0, 0(%6)\n"
                       "mv a0, %7\njalr %8\n.option pop"
                       :
                       : "r"(avl), "r"(wanted), "r"(first), "r"(start), "r"(&vl), "r"(&vtype), "r"(&vstart),
                         "r"(memory), "r"(second)
                       : "ra", "t0", "a0", "ft0", "memory");
    } else if (number == 0) {
      ((void (*)(char *))second)(memory);
    }
    printf("%d %lx %lx %lx\n", number == SIGILL, vl, vtype, vstart);
  }
}
