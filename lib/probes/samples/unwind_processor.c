#include "probes/samples/unwind_processor.h"

#include "probes/samples/code_map.h"

#include <signal.h>
#include <sys/prctl.h>

#ifdef __x86_64__

uintptr_t load_registers(uintptr_t *registers, const ucontext_t *context)
{
    static const uint8_t places[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers[i] = (uintptr_t)context->uc_mcontext.gregs[places[i]];
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
bool read_constant_register(uint64_t number, uintptr_t *value)
{
    (void)number, (void)value;
    return false;
}

/* Linkage stubs and the return from a signal have tables. */
bool recognise_code(uintptr_t address, struct frame_rules *rules)
{
    (void)address, (void)rules;
    return false;
}

#else

uintptr_t load_registers(uintptr_t *registers, const ucontext_t *context)
{
    for (size_t i = 0; i < STACK_REGISTER; i++)
        registers[i] = context->uc_mcontext.regs[i];
    registers[STACK_REGISTER] = context->uc_mcontext.sp;
    return registers[PLACE_REGISTER] = context->uc_mcontext.pc;
}

bool read_constant_register(uint64_t number, uintptr_t *value)
{
    enum {
        VECTOR_GRANULES = 46 /* the length of SVE's vectors, in words */
    };
    const int setting = number == VECTOR_GRANULES ? prctl(PR_SVE_GET_VL, 0L, 0L, 0L, 0L) : -1;
    *value = (uintptr_t)(setting & PR_SVE_VL_LEN_MASK) / sizeof(uint64_t);
    return setting > 0;
}

/* ---- Code without tables ---- */

struct pattern {
    uint32_t bits, operands;
};

static const struct pattern signal_return[] = {
    {0xd2801168, 0}, /* mov x8, SYS_rt_sigreturn */
    {0xd4000001, 0}, /* svc 0 */
};

static const struct pattern linkage_stub[] = {
    {0x90000010, 0x60ffffe0}, /* adrp x16, the page of the slot */
    {0xf9400211, 0x003ffc00}, /* ldr x17, [x16, the slot] */
    {0x91000210, 0x003ffc00}, /* add x16, x16, the slot */
    {0xd61f0220, 0},          /* br x17 */
};

/* The stub that enters the loader begins with one instruction more. */
static const struct pattern loaders_push = {0xa9bf7bf0, 0}; /* stp x16, x30, [sp, -16]! */

__attribute__((no_sanitize("address", "thread"))) static bool
matches(const uint32_t *code, const struct pattern *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!word_is_readable((uintptr_t)&code[i] & -sizeof(uint64_t)) ||
            (code[i] & ~patterns[i].operands) != patterns[i].bits)
            return false;
    return true;
}

/* Where the sequence that `address` lies in begins, or NULL if it is in no such sequence. */
static const uint32_t *start_of(const struct pattern *patterns, size_t count, uintptr_t address)
{
    for (size_t i = 0; i < count; i++) {
        const uint32_t *start = (const uint32_t *)((address / sizeof *start - i) * sizeof *start);
        if (matches(start, patterns, count))
            return start;
    }
    return NULL;
}

/* The kernel's frame is a siginfo_t and a ucontext_t, whose registers are in DWARF's order. */
static void describe_signal_frame(struct frame_rules *rules)
{
    const size_t first = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        rules->row.registers[i] =
            (struct rule){RULE_AT_OFFSET, (int64_t)(first + i * sizeof(uint64_t))};
    rules->return_register = PLACE_REGISTER;
    rules->is_signal_frame = true;
}

bool recognise_code(uintptr_t address, struct frame_rules *rules)
{
    rules->row = (struct rule_row){.base_register = STACK_REGISTER};
    if (start_of(signal_return, COUNT_OF(signal_return), address)) {
        describe_signal_frame(rules);
        return true;
    }
    rules->return_register = LINK_REGISTER;
    rules->is_signal_frame = false;
    /* A stub calls nothing, so it can only have been interrupted. */
    const uint32_t *stub =
        address % sizeof *stub ? start_of(linkage_stub, COUNT_OF(linkage_stub), address) : NULL;
    return stub && !matches(stub - 1, &loaders_push, 1);
}

#endif
