/* The nodes of runs. Host lists repeat, so each is expanded once. */
#pragma once

#include "base/map.h"
#include "base/memory.h"
#include "base/symbol.h"
#include "base/time/window.h"
#include "store/store.h"

struct host {
    struct {
        uint32_t cluster; /* a name's id */
        symbol name;
    } key;
};

struct hosts {
    struct map nodes; /* struct host; a node's number is its position */
    struct map lists;
    ARRAY(uint32_t) members;
};

/* The numbers of some nodes, valid until the next list is expanded. */
struct host_list {
    const uint32_t *nodes;
    size_t count;
};

void hosts_init(struct hosts *hosts);

/* Nothing for a list that is missing or malformed. */
struct host_list hosts_expand(struct hosts *hosts, uint32_t cluster, struct slice list);
void hosts_release(struct hosts *hosts);

struct node_sharing {
    int64_t key; /* a run's id */
    bool is_shared;
};

/* Fills a map of struct node_sharing for the runs of the window that have energy and whose nodes are known. */
void find_shared_nodes(struct store *store, struct window window, struct map *runs);
