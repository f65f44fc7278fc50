#include "numerics/hierarchy.h"

#include <math.h>

struct branch {
    size_t leaves, points;
    bool is_merged;
};

/* `distances` has each pair in the row of the later branch. */
static struct merge nearest_branches(const struct matrix *distances, const struct branch *branches,
                                     size_t count)
{
    struct merge nearest = {.distance = INFINITY};
    for (size_t b = 0; b < count; b++)
        for (size_t a = 0; a < b && !branches[b].is_merged; a++)
            if (!branches[a].is_merged && row_of(distances, b)[a] < nearest.distance)
                nearest = (struct merge){a, b, row_of(distances, b)[a],
                                         branches[a].leaves + branches[b].leaves,
                                         branches[a].points + branches[b].points};
    return nearest;
}

static double between(const struct matrix *distances, size_t a, size_t b)
{
    return row_of(distances, GREATER(a, b))[LESSER(a, b)];
}

merges_t hierarchy_of(const struct partition *leaves)
{
    const struct matrix *centres = &leaves->centres;
    size_t total = 2 * leaves->count - 1;
    struct matrix distances = matrix_of(total, total);
    AUTO_FREE struct branch *branches = allocate(total, sizeof *branches);
    for (size_t b = 0; b < leaves->count; b++) {
        branches[b] = (struct branch){1, leaves->sizes[b], false};
        for (size_t a = 0; a < b; a++)
            row_of(&distances, b)[a] =
                sqrt(squared_distance(row_of(centres, a), row_of(centres, b), centres->columns));
    }

    merges_t merges = {0};
    for (size_t next = leaves->count; next < total; next++) {
        struct merge merge = *ARRAY_ADD(merges) = nearest_branches(&distances, branches, next);
        double left_share = (double)branches[merge.left].points / (double)merge.points;
        for (size_t other = 0; other < next; other++)
            row_of(&distances, next)[other] =
                left_share * between(&distances, other, merge.left) +
                (1 - left_share) * between(&distances, other, merge.right);
        branches[merge.left].is_merged = branches[merge.right].is_merged = true;
        branches[next] = (struct branch){merge.leaves, merge.points, false};
    }
    free(distances.cells);
    return merges;
}
