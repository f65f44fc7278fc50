/* The choice of k: as many clusters as stand apart from each other, which may be one. */
#pragma once

#include "topics/clusters/features.h"

/* Merges the fine groups, the nearest first, until every two stand apart; then runs k-means from
 * those that are left. */
struct partition separate_clusters(const struct features *features, const struct partition *fine);
