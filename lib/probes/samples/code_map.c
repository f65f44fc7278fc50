#include "probes/samples/code_map.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel reads the new mask before it sees that the request makes no sense. */
bool word_is_readable(uintptr_t address)
{
    const int no_such_request = -1;
    return address &&
           syscall(SYS_rt_sigprocmask, no_such_request, address, NULL, sizeof(uint64_t)) &&
           errno == EINVAL;
}

#if defined(DLFO_EH_SEGMENT_TYPE) && !defined(WITHOUT_DL_FIND_OBJECT)

void code_map_refresh(void)
{
}

static void find_segments(struct code_object *object)
{
    enum {
        SMALLEST_PAGE = 4096
    };
    struct module *module = &object->module;
    const ElfW(Ehdr) *header = (const void *)object->start;
    if (!*module->path) {
        module->segments = (const void *)getauxval(AT_PHDR);
        module->segment_count = getauxval(AT_PHNUM);
    } else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
               header->e_phoff + header->e_phnum * sizeof *module->segments <= SMALLEST_PAGE) {
        module->segments = (const void *)(object->start + header->e_phoff);
        module->segment_count = header->e_phnum;
    }
}

bool code_map_find(uintptr_t address, struct code_object *object)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) || !found.dlfo_link_map)
        return false;
    const struct link_map *map = found.dlfo_link_map;
    *object = (struct code_object){
        .module = {.path = map->l_name ? map->l_name : "", .bias = map->l_addr},
        .start = (uintptr_t)found.dlfo_map_start,
        .end = (uintptr_t)found.dlfo_map_end,
        .frame_index = found.dlfo_eh_frame};
    find_segments(object);
    return true;
}

#else

/* A list that only grows. An entry may outlive its module, so it is believed only while the start
 * of the module's frame index, which has the number and places of its functions, is still there. */
struct listed {
    struct code_object object;
    uint32_t fingerprint[8];
    const struct listed *next;
};

static const struct listed *newest;

static bool is_still_there(const struct listed *entry)
{
    uintptr_t index = (uintptr_t)entry->object.frame_index;
    return word_is_readable(index) &&
           word_is_readable(index + sizeof entry->fingerprint - sizeof(uint64_t)) &&
           memcmp(entry->object.frame_index, entry->fingerprint, sizeof entry->fingerprint) == 0;
}

bool code_map_find(uintptr_t address, struct code_object *object)
{
    for (const struct listed *entry = LOAD_ACQUIRE(newest); entry; entry = entry->next) {
        if (address >= entry->object.start && address < entry->object.end &&
            is_still_there(entry)) {
            *object = entry->object;
            return true;
        }
    }
    return false;
}

/* The loader's lock is held, so no two of these run at once. */
static void list_module(const struct module *module, void *unused)
{
    (void)unused;
    struct code_object object = {.module = *module, .start = UINTPTR_MAX}, known;
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uintptr_t start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            object.frame_index = (const uint8_t *)start;
        if (segment->p_type == PT_LOAD) {
            object.start = LESSER(object.start, start);
            object.end = GREATER(object.end, start + segment->p_memsz);
        }
    }
    if (!object.frame_index || code_map_find(object.start, &known))
        return;
    struct listed *entry = allocate(1, sizeof *entry);
    *entry = (struct listed){.object = object, .next = newest};
    entry->object.module.path = text_copy(module->path);
    memcpy(entry->fingerprint, object.frame_index, sizeof entry->fingerprint);
    STORE_RELEASE(newest, entry);
}

static void list_modules(void *unused)
{
    modules_visit(list_module, unused);
}

void code_map_refresh(void)
{
    guard_memory(list_modules, NULL);
}

#endif
