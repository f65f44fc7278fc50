#include "parts/samples.h"

#include "format/image_decoder.h"
#include "support/modules.h"

static const char *const frame_kind_names[] = {"code", "cut", "other", "setup", NULL};

static const struct column sampled_thread_columns[] = {
    REFERENCE_COLUMN(profile_sampled_thread, thread, UNSIGNED, threads),
    COLUMN(profile_sampled_thread, rate, UNSIGNED, REVEALS_NOTHING),
};

static const struct column frame_columns[] = {
    REFERENCE_COLUMN(profile_frame, node, UNSIGNED, nodes),
    REFERENCE_COLUMN(profile_frame, parent, SIGNED, frames),
    WORD_COLUMN(profile_frame, kind, frame_kind_names),
    REFERENCE_COLUMN(profile_frame, module, SIGNED, modules),
    COLUMN(profile_frame, address, UNSIGNED, REVEALS_NOTHING),
    COLUMN(profile_frame, samples, UNSIGNED, REVEALS_NOTHING),
    COLUMN(profile_frame, us, UNSIGNED, REVEALS_NOTHING),
};

static const struct table tables[] = {
    TABLE(profile, sampled_threads, profile_sampled_thread, sampled_thread_columns),
    TABLE(profile, frames, profile_frame, frame_columns),
};

static bool check(const struct profile *profile, struct error *error)
{
    AUTO_FREE uint32_t *depths = allocate(profile->frames.count, sizeof *depths);
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct profile_frame *frame = &profile->frames.items[i];
        if (frame->parent == -1)
            continue;
        if ((uint64_t)frame->parent >= i ||
            profile->frames.items[frame->parent].node != frame->node)
            return fail(error, "frame %zu does not follow its caller", i);
        if ((depths[i] = depths[frame->parent] + 1) >= MOST_FRAME_DEPTH)
            return fail(error, "frame %zu is too deep", i);
    }
    return true;
}

/* ---- Decoding ---- */

static char *identity_of(const struct image_sampled_module *module)
{
    if (module->build_id_size)
        return text_hex(module->build_id, LESSER(module->build_id_size, sizeof module->build_id));
    return file_identity(
        &(struct stat){.st_size = module->size, .st_mtim = {module->seconds, module->nanoseconds}});
}

static int64_t module_row(struct profile *profile, const struct image_sampled_modules *all,
                          const struct image_sampled_module *module)
{
    if (!module->is_whole || module->path >= sizeof all->text)
        return -1;
    const char *cursor = all->text + module->path, *path = next_string(&all->record, &cursor);
    AUTO_FREE char *identity = identity_of(module);
    FOR_EACH (known, profile->modules)
        if (text_equal(known->identity, identity) && text_equal(known->path, path))
            return known - profile->modules.items;
    *ARRAY_ADD(profile->modules) = (struct profile_module){text_copy(path), text_copy(identity)};
    return (int64_t)profile->modules.count - 1;
}

/* The row of a frame's node, or -1. */
static int64_t node_of(const struct decoder *decoder, const struct image_frame *frame)
{
    size_t at = index_find(&decoder->threads.index, &frame->thread, sizeof frame->thread);
    return at == INDEX_ABSENT ? -1 : node_row(&decoder->threads.list.items[at], frame->node);
}

static void add_frames(struct decoder *decoder, const int64_t *module_rows)
{
    struct profile *profile = decoder->profile;
    ARRAY(int64_t) rows = {0}; /* by number; -1 for a frame that is left out */
    *ARRAY_ADD(rows) = -1;
    FOR_EACH_RECORD (slab, decoder->shared, IMAGE_FRAMES, image_frames) {
        for (size_t i = 0; i < IMAGE_SLAB_FRAMES; i++) {
            const struct image_frame *frame = &slab->frames[i];
            int64_t parent = frame->parent < rows.count ? rows.items[frame->parent] : -1;
            int64_t node = frame->is_whole ? node_of(decoder, frame) : -1;
            bool is_kept = node >= 0 && (parent >= 0 || !frame->parent);
            *ARRAY_ADD(rows) = is_kept ? (int64_t)profile->frames.count : -1;
            if (is_kept)
                *ARRAY_ADD(profile->frames) = (struct profile_frame){
                    .node = (uint64_t)node,
                    .parent = parent,
                    .kind = frame->kind == FRAME_CODE ? FRAME_CODE : FRAME_CUT,
                    .module =
                        module_rows[frame->module <= MOST_SAMPLED_MODULES ? frame->module : 0],
                    .address = frame->address,
                    .samples = frame->tally.samples,
                    .us = frame->tally.ns / 1000};
        }
    }
    ARRAY_FREE(rows);
}

static void add_stackless(struct profile *profile, int64_t root, enum frame_kind kind,
                          struct image_tally tally)
{
    if (tally.samples)
        *ARRAY_ADD(profile->frames) =
            (struct profile_frame){(uint64_t)root, -1, kind, -1, 0, tally.samples, tally.ns / 1000};
}

static void decode(struct decoder *decoder)
{
    struct profile *profile = decoder->profile;
    AUTO_FREE int64_t *module_rows = allocate(1 + MOST_SAMPLED_MODULES, sizeof *module_rows);
    for (size_t i = 0; i <= MOST_SAMPLED_MODULES; i++)
        module_rows[i] = -1;
    FOR_EACH_RECORD (all, decoder->shared, IMAGE_SAMPLED_MODULES, image_sampled_modules)
        for (size_t i = 0; i < MOST_SAMPLED_MODULES; i++)
            module_rows[i + 1] = module_row(profile, all, &all->modules[i]);
    add_frames(decoder, module_rows);

    FOR_EACH (thread, decoder->threads.list) {
        int64_t root = node_row(thread, 0);
        FOR_EACH_RECORD (sampled, thread->others, IMAGE_SAMPLED_THREAD, image_sampled_thread) {
            if (root < 0 || !sampled->rate)
                continue;
            *ARRAY_ADD(profile->sampled_threads) =
                (struct profile_sampled_thread){thread->row, sampled->rate};
            add_stackless(profile, root, FRAME_SETUP, sampled->in_setup);
            add_stackless(profile, root, FRAME_OTHER, sampled->without_room);
        }
    }
}

const struct profile_part samples_part = {{tables, COUNT_OF(tables)}, decode, check};
