#include "parts/timeline.h"

#include "format/image_decoder.h"
#include "support/system.h"

static const struct column interval_columns[] = {
    COLUMN(profile_interval, ms, UNSIGNED, REVEALS_NOTHING),
    OPTIONAL_COLUMN(profile_interval, mpi_ms, UNSIGNED, REVEALS_NOTHING),
    OPTIONAL_COLUMN(profile_interval, mpi_calls, UNSIGNED, REVEALS_NOTHING),
    OPTIONAL_COLUMN(profile_interval, sent, UNSIGNED, REVEALS_NOTHING),
    OPTIONAL_COLUMN(profile_interval, received, UNSIGNED, REVEALS_NOTHING),
    OPTIONAL_COLUMN(profile_interval, resident_kib, UNSIGNED, REVEALS_NOTHING),
};

static const struct column interval_region_columns[] = {
    REFERENCE_COLUMN(profile_interval_region, interval, UNSIGNED, intervals),
    REFERENCE_COLUMN(profile_interval_region, region, UNSIGNED, regions),
    COLUMN(profile_interval_region, calls, UNSIGNED, REVEALS_NOTHING),
    COLUMN(profile_interval_region, ms, UNSIGNED, REVEALS_NOTHING),
};

static const struct table tables[] = {
    TABLE(profile, intervals, profile_interval, interval_columns),
    TABLE(profile, interval_regions, profile_interval_region, interval_region_columns),
};

/* Milliseconds are all that a timeline is good for, and keep a profile small. */
static uint64_t ms_of(const struct profile_process *process, uint64_t ticks)
{
    return (scale(ticks, process->ns, process->ticks) + NS_PER_MS / 2) / NS_PER_MS;
}

static void decode(struct decoder *decoder)
{
    const struct image_timeline *latest = NULL;
    FOR_EACH_RECORD (timeline, decoder->shared, IMAGE_TIMELINE, image_timeline)
        if (timeline->revision > (latest ? latest->revision : 0))
            latest = timeline;

    struct profile *profile = decoder->profile;
    const struct profile_process *process = &profile->process;
    uint64_t end_ms = 0;
    for (size_t i = 0; latest && i < LESSER(latest->count, IMAGE_MOST_INTERVALS); i++) {
        const struct image_interval *interval = &latest->intervals[i];
        uint64_t ms =
            since(end_ms, ms_of(process, since(decoder->header->start.tick, interval->end_tick)));
        end_ms += ms;
        *ARRAY_ADD(profile->intervals) =
            (struct profile_interval){ms,
                                      LESSER(ms_of(process, interval->mpi_ticks), ms),
                                      interval->mpi_calls,
                                      interval->sent,
                                      interval->received,
                                      interval->resident_kib};
        for (size_t r = 0; r < IMAGE_INTERVAL_REGIONS; r++) {
            const struct image_interval_region *top = &interval->regions[r];
            uint64_t in_region = LESSER(ms_of(process, top->ticks), ms);
            int64_t row = in_region ? decoder_row(decoder, IMAGE_REGION, top->region) : -1;
            if (row >= 0)
                *ARRAY_ADD(profile->interval_regions) =
                    (struct profile_interval_region){i, (uint64_t)row, top->calls, in_region};
        }
    }
}

const struct profile_part timeline_part = {{tables, COUNT_OF(tables)}, decode, NULL};
