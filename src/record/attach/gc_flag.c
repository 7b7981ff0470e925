/* This is no disassembler: it looks for the load that compilers make of such a function. What it finds is
 * believed only if the two functions' bytes are two apart. */
#include "record/attach/gc_flag.h"

#include <string.h>

enum {
    CODE_BYTES = 64,
    ENABLED_AT = 8, /* in zend_gc_globals */
    MAX_RESOURCE_BYTES = 1 << 20
};

typedef struct getter {
    sm_address at;
    uint8_t code[CODE_BYTES];
} getter;

/* The address that an instruction names if it ends with a displacement, here. */
static sm_address x86_relative(const getter *function, size_t displacement_at)
{
    int32_t displacement;
    memcpy(&displacement, function->code + displacement_at, sizeof displacement);
    return function->at + displacement_at + sizeof displacement + (sm_address)(int64_t)displacement;
}

/* `movzbl byte(%rip), %eax`, or `mov byte(%rip), %al`. */
static sm_address x86_global(const getter *function)
{
    const uint8_t *load = memmem(function->code, CODE_BYTES - 4, "\x0f\xb6\x05", 3);
    const uint8_t *short_load = memmem(function->code, CODE_BYTES - 4, "\x8a\x05", 2);
    if (short_load && (!load || short_load < load))
        return x86_relative(function, (size_t)(short_load - function->code) + 2);
    return load ? x86_relative(function, (size_t)(load - function->code) + 3) : 0;
}

/* `mov gc_globals_offset(%rip), %reg`, and later `movzbl field(%reg,%reg), %eax`. A library also loads the
 * place of its thread-local variable so, which is a negative number. */
static sm_address x86_resource(sm_memory *memory, const getter *function)
{
    uint64_t offset = 0;
    for (size_t i = 0; i + 7 <= CODE_BYTES; i++) {
        const uint8_t *at = function->code + i;
        uint64_t value;
        if (at[0] == 0x48 && at[1] == 0x8b && (at[2] & 0xc7) == 0x05 &&
            sm_memory_read_one(memory, x86_relative(function, i + 3), &value, sizeof value) &&
            value < MAX_RESOURCE_BYTES)
            offset = value;
        if (memcmp(at, "\x0f\xb6\x44", 3) == 0)
            return offset ? offset + at[4] : 0;
    }
    return 0;
}

/* `adrp x, page` and then `ldrb w0, [x, #offset]`. */
static sm_address arm64_global(const getter *function)
{
    uint32_t words[CODE_BYTES / sizeof(uint32_t)];
    memcpy(words, function->code, sizeof words);
    for (size_t i = 0; i + 1 < sizeof words / sizeof *words; i++) {
        uint32_t adrp = words[i], ldrb = words[i + 1];
        if ((adrp & 0x9f000000) != 0x90000000 || (ldrb & 0xffc003ff) != (0x39400000 | (adrp & 31) << 5))
            continue;
        int64_t pages = (adrp >> 3 & 0x1ffffc) | (adrp >> 29 & 3);
        pages -= pages & 1 << 20 ? 1 << 21 : 0;
        return ((function->at + i * sizeof adrp) & ~0xfffULL) + (sm_address)(pages * 4096) +
               (ldrb >> 10 & 0xfff);
    }
    return 0;
}

static sm_address returned_byte(sm_memory *memory, sm_gc_getters getters, sm_address at)
{
    getter function = {.at = at};
    if (!sm_memory_read_one(memory, at, function.code, sizeof function.code))
        return 0;
    if (getters.instructions == SM_X86_64)
        return getters.is_zts ? x86_resource(memory, &function) : x86_global(&function);
    return getters.instructions == SM_ARM64 && !getters.is_zts ? arm64_global(&function) : 0;
}

sm_address sm_gc_flag_find(sm_memory *memory, sm_gc_getters getters)
{
    sm_address before = returned_byte(memory, getters, getters.gc_enabled);
    bool is_sure = before >= ENABLED_AT && before % sizeof(sm_address) == 0 &&
                   returned_byte(memory, getters, getters.gc_protected) == before + 2;
    return is_sure ? before + 1 : 0;
}
