/* An image's timeline. Milliseconds are all that it is good for, and keep a profile small. */
#include "format/image_decoder.h"

#include "support/system.h"

static uint64_t ms_of(const struct profile_process *process, uint64_t ticks)
{
    return (scale(ticks, process->ns, process->ticks) + NS_PER_MS / 2) / NS_PER_MS;
}

void decode_timeline(struct decoder *decoder)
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
