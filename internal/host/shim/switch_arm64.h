// Stack switching for arm64. The labels are local and spelled out, so ELF and Mach-O read the same.
// "hint #34" is the landing pad that branch protection wants of an indirect call.
asm(R"(
.text
.macro gonda_save
  stp x29, x30, [sp, #-160]!
  stp x19, x20, [sp, #16]
  stp x21, x22, [sp, #32]
  stp x23, x24, [sp, #48]
  stp x25, x26, [sp, #64]
  stp x27, x28, [sp, #80]
  stp d8, d9, [sp, #96]
  stp d10, d11, [sp, #112]
  stp d12, d13, [sp, #128]
  stp d14, d15, [sp, #144]
  mov x9, sp
  str x9, [x0]
.endm
.p2align 4
__gonda_start:
  hint #34
  gonda_save
  mov x19, x0
  mov sp, x1
  mov x0, x3
  blr x2
  ldr x1, [x19]
  b 1f
.p2align 4
__gonda_switch:
  gonda_save
1:
  mov sp, x1
  ldp x19, x20, [sp, #16]
  ldp x21, x22, [sp, #32]
  ldp x23, x24, [sp, #48]
  ldp x25, x26, [sp, #64]
  ldp x27, x28, [sp, #80]
  ldp d8, d9, [sp, #96]
  ldp d10, d11, [sp, #112]
  ldp d12, d13, [sp, #128]
  ldp d14, d15, [sp, #144]
  ldp x29, x30, [sp], #160
  ret
.p2align 4
__gonda_arena:
  mov x0, sp
  and x0, x0, #0xfffffffff0000000
  ret
)");
#define __GONDA_FLOAT_REGISTER "+w"
#define __GONDA_ROUND_DOWN 0x800000
#define __GONDA_ROUND_UP 0x400000
#define __GONDA_ROUND_TO_ZERO 0xc00000
