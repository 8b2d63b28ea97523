// Stack switching for amd64. The labels are local and spelled out, so ELF and Mach-O read the same.
asm(R"(
.text
.macro gonda_save
  pushq %rbp
  pushq %rbx
  pushq %r12
  pushq %r13
  pushq %r14
  pushq %r15
  movq %rsp, (%rdi)
.endm
.p2align 4
__gonda_start:
  gonda_save
  movq %rdi, %rbx
  movq %rsi, %rsp
  movq %rcx, %rdi
  callq *%rdx
  movq (%rbx), %rsi
  jmp 1f
.p2align 4
__gonda_switch:
  gonda_save
1:
  movq %rsi, %rsp
  popq %r15
  popq %r14
  popq %r13
  popq %r12
  popq %rbx
  popq %rbp
  retq
.p2align 4
__gonda_arena:
  movq %rsp, %rax
  andq $-0x10000000, %rax
  retq
)");
#define __GONDA_FLOAT_REGISTER "+x"
#define __GONDA_ROUND_DOWN 0x400
#define __GONDA_ROUND_UP 0x800
#define __GONDA_ROUND_TO_ZERO 0xc00
