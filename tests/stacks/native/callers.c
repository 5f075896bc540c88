/* Calls back into Rust from code that has no frame pointers. */

#include <stdint.h>

#ifdef WITHOUT_TABLES
#define OVERWRITES "c_without_tables"
#define TABLE(directive)
#else
#define OVERWRITES "c_overwrites"
#define TABLE(directive) directive "\n"

/* The chain stays whole, and skips this function's caller. */
void c_preserves(void (*callback)(void)) {
    callback();
    __asm__ volatile(""); /* Prevents a tail call. */
}
#endif

/* Uses the frame pointer's register for a value, as optimized code does. */
void overwrites(void (*callback)(void), uintptr_t value) __asm__(OVERWRITES);

#ifdef __x86_64__
void overwrites(void (*callback)(void), uintptr_t value) {
    register uintptr_t held __asm__("rbp") = value;
    __asm__ volatile("" : "+r"(held));
    callback();
    __asm__ volatile("" : : "r"(held));
}
#else
/* GCC never gives x29 to a variable, so here it takes assembly. */
__asm__(".text\n"
        ".balign 4\n"
        ".global " OVERWRITES "\n"
        ".type " OVERWRITES ", %function\n"
        OVERWRITES ":\n"
        TABLE(".cfi_startproc")
        "stp x29, x30, [sp, -16]!\n"
        TABLE(".cfi_def_cfa_offset 16; .cfi_offset 29, -16; .cfi_offset 30, -8")
        "mov x29, x1\n"
        "blr x0\n"
        "ldp x29, x30, [sp], 16\n"
        "ret\n"
        TABLE(".cfi_endproc")
        ".size " OVERWRITES ", . - " OVERWRITES "\n");
#endif
