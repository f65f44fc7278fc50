/* What builder.c collects, builder_profiles.c turns into profiles, and builder_run.c writes. */
#pragma once

#include "formats/builder.h"
#include "model/sites.h"
#include "parts/samples.h"

/* Call sites and frames have made-up addresses in this module: a row of `sites`, plus one. */
#define IMPORTED_MODULE "(imported)"
#define UNKNOWN_HOST "unknown"

/* One metric of one node. */
struct amount {
    double of[STATED + 1]; /* by enum extent */
    bool has[STATED + 1];
};

struct node_values {
    double calls, sent, received, min_s, max_s;
    bool has_extremes;
    ARRAY(struct amount) amounts; /* seconds, then each counter; may be shorter */
};

/* A thread at a snapshot, or at its end. The arrays may be shorter than the thread's. */
struct thread_state {
    char *name; /* of the snapshot */
    ARRAY(struct node_values) nodes;
    ARRAY(struct moments) events;
};

struct pending_node {
    int64_t parent; /* in the thread */
    size_t region, site, depth;
    bool is_in_mpi; /* or is an MPI call itself */
};

struct pending_thread {
    int64_t rank, number;
    ARRAY(struct pending_node) nodes;
    ARRAY(struct profile_event) events; /* without their values */
    ARRAY(struct profile_frame) frames;
    ARRAY(struct thread_state) snapshots;
    struct thread_state end;
    struct index event_index, frame_index;
};

struct pending_rank {
    char *host;
    int64_t start_ns;
    ARRAY(struct profile_peer) peers;
    struct index peer_index;
    terms_t terms;
};

struct node_place {
    size_t thread, node;
};

struct import {
    ARRAY(struct node_place) places; /* by the numbers that callers have */
    ARRAY(struct pending_thread) threads;
    ARRAY(struct pending_rank) ranks;
    ARRAY(struct profile_region) regions;
    ARRAY(struct profile_counter) counters;
    struct site_file sites;
    struct index place_index, rank_index, region_index, counter_index, site_index, seen;
    int64_t rank_count;
    unsigned supplied; /* of enum lack */
    bool has_time;
    char *host;    /* of the ranks that have none */
    terms_t terms; /* of all ranks */
    strings_t notes;
    const char *title;
    uint64_t identity;
    struct error problem;

    struct record record;
    ARRAY(struct profile) profiles;
};

struct pending_rank *pending_rank(struct import *import, int64_t rank);
