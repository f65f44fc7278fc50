#include "probes/samples/unwind.h"

#include "probes/samples/unwind_processor.h"
#include "support/stack.h"

#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LARGEST_STACK ((uintptr_t)8 << 30)

enum {
    SMALLEST_PAGE = 4096,
    MOST_PROBES = 256, /* in one walk */
    RED_ZONE = 128,    /* below the stack pointer, where x86-64 keeps what it has just popped */
};

/* ---- The stack ---- */

/* pthread_getattr_np would lock and allocate, and a thread may attach from inside either. */
void unwinder_prepare(struct unwinder *unwinder)
{
    struct rlimit limit = {0};
    if (syscall(SYS_gettid) == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0) {
        /* The kernel puts the program's name at the top, and keeps the room below it free. */
        uintptr_t top = getauxval(AT_EXECFN);
        unwinder->floor = EXCESS(top, LESSER(limit.rlim_cur, LARGEST_STACK));
        unwinder->own = (struct stack_range){unwinder->floor, top};
    } else {
        /* glibc puts a thread's descriptor at the top, and a guard page at the bottom. */
        uintptr_t top = (uintptr_t)pthread_self();
        unwinder->floor = EXCESS(top, LARGEST_STACK);
        unwinder->own = (struct stack_range){top - top % SMALLEST_PAGE, top};
    }
}

static bool holds(struct stack_range range, uintptr_t address)
{
    return address >= range.low && address < range.high;
}

static void explore_down_to(struct unwinder *unwinder, uintptr_t address)
{
    struct stack_range *own = &unwinder->own;
    for (int i = 0; i < MOST_PROBES && address < own->low && address >= unwinder->floor; i++) {
        if (word_is_readable(own->low - SMALLEST_PAGE))
            own->low -= SMALLEST_PAGE;
        else
            unwinder->floor = own->low;
    }
}

/* Nothing is readable on a stack of the program's own making, whose end is not known. */
static void choose_stack(struct unwinder *unwinder)
{
    uintptr_t pointer = unwinder->registers[STACK_REGISTER], lowest = EXCESS(pointer, RED_ZONE);
    struct stack_range stack = unwinder->alternate;
    if (!holds(stack, pointer)) {
        explore_down_to(unwinder, lowest);
        stack = holds(unwinder->own, pointer) ? unwinder->own : (struct stack_range){0};
    }
    unwinder->readable = (struct stack_range){GREATER(stack.low, lowest), stack.high};
}

__attribute__((no_sanitize("address", "thread"))) static bool
read_stack(const struct unwinder *unwinder, uintptr_t address, uintptr_t *value)
{
    if (!address || address % sizeof *value || !holds(unwinder->readable, address) ||
        unwinder->readable.high - address < sizeof *value)
        return false;
    *value = *(const uintptr_t *)address;
    return true;
}

/* ---- Expressions ---- */

/* DWARF's names, without DW_OP_: those of linkage stubs, signal frames, realigned stacks and
 * frames that hold scalable vectors. */
enum operation {
    DEREF = 0x06,
    CONST1U = 0x08,
    CONST8S = 0x0f,
    CONSTU,
    CONSTS,
    DROP = 0x13,
    AND = 0x1a,
    MINUS = 0x1c,
    MUL = 0x1e,
    PLUS = 0x22,
    PLUS_UCONST,
    SHL,
    GE = 0x2a,
    LIT0 = 0x30,
    LIT31 = 0x4f,
    BREG0 = 0x70,
    BREG31 = 0x8f,
    BREGX = 0x92,
};

static bool read_register(const struct unwinder *unwinder, uint64_t number, const uint8_t **at,
                          uintptr_t *value)
{
    if (number < REGISTER_COUNT)
        *value = unwinder->registers[number];
    else if (!read_constant_register(number, value))
        return false;
    *value += (uintptr_t)read_signed(at);
    return true;
}

static bool read_operand(const struct unwinder *unwinder, unsigned operation, const uint8_t **at,
                         uintptr_t *value)
{
    if (operation >= BREG0 && operation <= BREG31)
        return read_register(unwinder, operation - BREG0, at, value);
    if (operation == BREGX)
        return read_register(unwinder, read_unsigned(at), at, value);
    if (operation >= LIT0 && operation <= LIT31)
        *value = operation - LIT0;
    else if (operation >= CONST1U && operation <= CONST8S)
        *value = read_fixed(at, (size_t)1 << (operation - CONST1U) / 2, operation % 2);
    else if (operation == CONSTU || operation == CONSTS)
        *value = operation == CONSTU ? read_unsigned(at) : (uintptr_t)read_signed(at);
    else
        return false;
    return true;
}

static bool combine(unsigned operation, uintptr_t *left, uintptr_t right)
{
    if (operation == AND)
        *left &= right;
    else if (operation == MINUS)
        *left -= right;
    else if (operation == MUL)
        *left *= right;
    else if (operation == PLUS)
        *left += right;
    else if (operation == SHL)
        *left <<= right % 64;
    else if (operation == GE)
        *left = (intptr_t)*left >= (intptr_t)right;
    else
        return false;
    return true;
}

static bool evaluate(const struct unwinder *unwinder, const uint8_t *at, uintptr_t base,
                     uintptr_t *result)
{
    uintptr_t stack[8] = {base}, operand;
    size_t count = 1;
    uint64_t length = read_unsigned(&at);
    for (const uint8_t *end = at + length; at < end;) {
        const unsigned operation = *at++;
        bool is_good = count > 0;
        if (read_operand(unwinder, operation, &at, &operand)) {
            if ((is_good = count < COUNT_OF(stack)))
                stack[count++] = operand;
        } else if (is_good && operation == DEREF) {
            is_good = read_stack(unwinder, stack[count - 1], &stack[count - 1]);
        } else if (is_good && operation == PLUS_UCONST) {
            stack[count - 1] += read_unsigned(&at);
        } else if (is_good) {
            count--;
            is_good =
                operation == DROP || (count && combine(operation, &stack[count - 1], stack[count]));
        }
        if (!is_good)
            return false;
    }
    *result = count ? stack[count - 1] : 0;
    return count > 0;
}

/* ---- Steps ---- */

static bool find_base(const struct unwinder *unwinder, uintptr_t *base)
{
    const struct rule_row *row = &unwinder->rules.row;
    if (row->base_expression)
        return evaluate(unwinder, row->base_expression, 0, base);
    if (row->base_register >= REGISTER_COUNT)
        return false;
    *base = unwinder->registers[row->base_register] + (uintptr_t)row->base_offset;
    return true;
}

/* 0 if it cannot be had, which matters only if a later frame needs it. */
static uintptr_t callers_register(const struct unwinder *unwinder, size_t number, uintptr_t base)
{
    const struct rule *rule = &unwinder->rules.row.registers[number];
    const uintptr_t operand = (uintptr_t)rule->value;
    uintptr_t value = 0;
    switch (rule->kind) {
    case RULE_UNCHANGED:
        return number == STACK_REGISTER ? base : unwinder->registers[number];
    case RULE_AT_OFFSET:
        return read_stack(unwinder, base + operand, &value) ? value : 0;
    case RULE_IS_OFFSET:
        return base + operand;
    case RULE_IN_REGISTER:
        return operand < REGISTER_COUNT ? unwinder->registers[operand] : 0;
    case RULE_AT_EXPRESSION:
    case RULE_IS_EXPRESSION:
        return evaluate(unwinder, (const uint8_t *)operand, base, &value) &&
                       (rule->kind == RULE_IS_EXPRESSION || read_stack(unwinder, value, &value))
                   ? value
                   : 0;
    default:
        return 0;
    }
}

static bool move_to(struct unwinder *unwinder, uintptr_t address)
{
    struct code_object *object = &unwinder->object;
    unwinder->address = address;
    if (holds((struct stack_range){object->start, object->end}, address - 1) ||
        code_map_find(address - 1, object))
        return true;
    *object = (struct code_object){0};
    return false;
}

void unwind_begin(struct unwinder *unwinder, const ucontext_t *context)
{
    uintptr_t alternate = (uintptr_t)context->uc_stack.ss_sp;
    unwinder->alternate = (struct stack_range){alternate, alternate + context->uc_stack.ss_size};
    unwinder->object = (struct code_object){0};
    move_to(unwinder, load_registers(unwinder->registers, context) + 1);
    choose_stack(unwinder);
}

enum unwind_step unwind_next(struct unwinder *unwinder)
{
    struct frame_rules *rules = &unwinder->rules;
    uintptr_t base, *callers = unwinder->callers;
    if (!frame_rules_find(unwinder->object.frame_index, unwinder->address - 1, rules) &&
        !recognise_code(unwinder->address, rules))
        return UNWIND_LOST;
    if (rules->row.registers[rules->return_register].kind == RULE_UNDEFINED)
        return UNWIND_ENDED;
    if (!find_base(unwinder, &base))
        return UNWIND_LOST;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        callers[i] = callers_register(unwinder, i, base);

    uintptr_t address = without_signature(callers[rules->return_register]);
    int rise = ORDER_OF(callers[STACK_REGISTER], unwinder->registers[STACK_REGISTER]);
    if (!address ||
        (!rules->is_signal_frame && (rise < 0 || (rise == 0 && address == unwinder->address))))
        return UNWIND_LOST;
    memcpy(unwinder->registers, callers, sizeof unwinder->registers);
    if (rules->is_signal_frame)
        choose_stack(unwinder);
    /* Under a signal frame is an instruction that has yet to run, not one that made a call. */
    address += rules->is_signal_frame;
    return move_to(unwinder, address) || recognise_code(address, rules) ? UNWIND_MOVED
                                                                        : UNWIND_LOST;
}
