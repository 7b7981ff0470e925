// The program of tests/fixtures/perf-data. It uses no library, so its recordings need only its own binary.
#define SEPARATE __attribute__((noipa))
#define INLINED inline __attribute__((always_inline))

static long system_call(long number, long first)
{
#ifdef __x86_64__
    asm volatile("syscall" : "+a"(number) : "D"(first), "S"(0L), "d"(0L) : "rcx", "r11", "memory");
    return number;
#else
    register long x8 asm("x8") = number, x0 asm("x0") = first, x1 asm("x1") = 0;
    asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1) : "memory");
    return x0;
#endif
}

volatile long dough;

namespace bakery {
INLINED void fold(long i)
{
    dough = dough * 3 + i;
}

SEPARATE void knead(int turns)
{
    for (int i = 0; i < turns; i++)
        fold(i);
}

SEPARATE void knead(double minutes)
{
    for (long i = 0; i < minutes * 1000; i++)
        dough = dough + i;
}

SEPARATE void prove(int depth)
{
    if (depth)
        prove(depth - 1);
    knead(ROUNDS);
    dough = depth;
}

SEPARATE void bake(long trays)
{
    volatile char *oven = static_cast<char *>(__builtin_alloca(trays));
    oven[0] = 1;
    knead(ROUNDS / 500.0);
    dough = oven[0];
}
} // namespace bakery

extern "C" SEPARATE void open_shop()
{
    for (int day = 0; day < 4; day++) {
        bakery::prove(2);
        bakery::bake(64 + day);
    }
#ifdef __x86_64__
    system_call(60, 0);
#else
    system_call(93, 0);
#endif
}

#ifdef __x86_64__
asm(".text; .globl _start; .type _start, @function; _start: .cfi_startproc; .cfi_undefined rip;"
    "xor %ebp, %ebp; call open_shop; hlt; .cfi_endproc; .size _start, . - _start");
#else
asm(".text; .globl _start; .type _start, %function; _start: .cfi_startproc; .cfi_undefined x30;"
    "mov x29, 0; bl open_shop; brk 0; .cfi_endproc; .size _start, . - _start");
#endif
