#include "machine/stack_switch.h"

// Pushes the registers that a callee must keep, swaps the stack pointers, and pops them.
asm(R"(
    .pushsection .text
    .macro opkiln_define_switch name, leave
    .p2align 4
    .globl \name
    .hidden \name
    .type \name, %function
\name:
)"
#if defined(__x86_64__)
    R"(
    .irp kept, rbp, rbx, r12, r13, r14, r15
    push %\kept
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp kept, r15, r14, r13, r12, rbx, rbp
    pop %\kept
    .endr
)"
#else
    R"(
    sub sp, sp, #160
    opkiln_move_kept stp
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    opkiln_move_kept ldp
    add sp, sp, #160
)"
#endif
    R"(
    \leave
    .size \name, . - \name
    .endm
)"
#if defined(__x86_64__)
    R"(
    .macro opkiln_jump_back
    pop %rax
    jmp *%rax
    .endm
)"
#else
    // Where branch targets are enforced, only a return may go there.
    R"(
    .macro opkiln_jump_back
    ret
    .endm
    .macro opkiln_move_kept move
    \move x29, x30, [sp]
    \move x19, x20, [sp, #16]
    \move x21, x22, [sp, #32]
    \move x23, x24, [sp, #48]
    \move x25, x26, [sp, #64]
    \move x27, x28, [sp, #80]
    \move d8, d9, [sp, #96]
    \move d10, d11, [sp, #112]
    \move d12, d13, [sp, #128]
    \move d14, d15, [sp, #144]
    .endm
)"
#endif
    R"(
    opkiln_define_switch opkiln_switch_stack, ret
    opkiln_define_switch opkiln_jump_to_stack, opkiln_jump_back
    .popsection
)");
