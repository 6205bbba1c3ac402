/*
 * Keeps the attribution of telemetry in step with the facts. Changes are only noted, and are worked through at the
 * commit.
 */
#pragma once

#include "store/derived/telemetry_hooks.h"

#include "telemetry/devices.h"

extern const struct telemetry_hooks telemetry_hooks;

/* What is known about the host's GPUs has changed, for all time. */
void telemetry_host_changed(struct store *store, symbol host);

/* A listing of nodes, which is about to be stored, gives the node that many GPUs. */
void telemetry_node_listed(struct store *store, struct slice node, int64_t gpus);

/* The host has new samples on that UTC day. */
void telemetry_day_changed(struct store *store, symbol host, int64_t day);

/* Samples or a record name the job. */
void telemetry_job_changed(struct store *store, int64_t job);
