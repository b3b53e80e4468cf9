// As a distribution ships a numerical library: stripped, and with kernels in assembly that have no
// frame information. Without LIBRARY this is a program that calls it. Usage: stripped KERNEL.
#ifdef LIBRARY
#include <omp.h>
#include <unistd.h>

#define FUNCTION(name, code)                                                                   \
  __asm__(".text; .globl " name "; .type " name ", @function; " name ": " code "; .size " name \
          ", .-" name)
#define LOOP "test %rsp, %rsp; je 1f; 1: mov (%rdi), %rax; "

void aligning(long *), pushing(long *), deceiving(long *);
FUNCTION("aligning",
         "sub $0x60, %rsp; mov %rbx, (%rsp); mov %rbp, 8(%rsp); mov %rsp, %rbx; xor %ebp, %ebp;"
         "sub $0x7080, %rsp; and $-4096, %rsp;" LOOP "ud2");
FUNCTION("pushing",
         "push %r12; push %rbx; sub $40, %rsp; xor %ebx, %ebx; xor %r12d, %r12d;" LOOP "ud2");
// Its frame grows later, and then has an address of code where its first instructions have the
// return address.
FUNCTION("deceiving", "jmp 2f; 2: lea 2b(%rip), %rax; push %rax;" LOOP "ud2");

static void (*const kernels[])(long *) = {aligning, pushing, deceiving};
volatile int calls;

void multiply(int kernel) {
#pragma omp parallel num_threads(2)
  {
#pragma omp barrier
    if (omp_get_thread_num() == 1) pause();
    kernels[kernel](0);
    calls++;
  }
  calls++;
}
#else
#include <stdlib.h>

void multiply(int kernel);

int main(int argc, char **argv) {
  multiply(atoi(argv[argc - 1]));
  return 0;
}
#endif
