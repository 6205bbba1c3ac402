-- GPU telemetry. Samples and assignments are facts that do not depend on any run. A job is its raw id, or (task + 1) <<
-- 32 | array id. Empty text and -1 stand for what a source did not say.

-- Each way in which a source has described a GPU. Several rows can be one GPU; see src/telemetry/devices.c.
CREATE TABLE gpu_devices (
    id INTEGER PRIMARY KEY,
    uuid TEXT NOT NULL, -- else a serial number or a bus id
    host TEXT NOT NULL, -- in lower case, without its domain
    cluster TEXT NOT NULL,
    position INTEGER NOT NULL, -- NVML's index or AMD's gpu_id, which is not Slurm's
    slice INTEGER NOT NULL, -- the MIG instance
    minor INTEGER NOT NULL, -- the N of a label nvidiaN, or 2^20 + a minor number that was stated as such
    model TEXT NOT NULL,
    UNIQUE (uuid, host, cluster, position, slice, minor, model)
);

-- One day, in UTC, of one series.
CREATE TABLE gpu_samples (
    day INTEGER NOT NULL,
    device INTEGER NOT NULL,
    gauge INTEGER NOT NULL, -- enum gauge
    job INTEGER NOT NULL, -- its label, or 0
    samples BLOB NOT NULL, -- see src/store/sample_blocks.c
    UNIQUE (day, device, gauge, job)
);

CREATE INDEX gpu_samples_by_job ON gpu_samples (job, day) WHERE job > 0;

-- Which GPU a job held at a time, by UUID or by Slurm's index. The rows of job 0 are the site's map of those indexes.
CREATE TABLE gpu_assignments (
    job INTEGER NOT NULL,
    host TEXT NOT NULL,
    slurm_index INTEGER NOT NULL,
    cluster TEXT NOT NULL,
    step INTEGER NOT NULL,
    time INTEGER NOT NULL,
    uuid TEXT NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (job, host, slurm_index, cluster, step, time, uuid, position)
) WITHOUT ROWID;

-- The rest is a cache. `observed` is the milliseconds that samples stand for, and `busy` the part of them at work.

-- The GPUs of each run, and how that is known.
CREATE TABLE gpu_attributions (
    run INTEGER NOT NULL,
    device INTEGER NOT NULL,
    evidence INTEGER NOT NULL, -- enum evidence; 0 for a GPU that may or may not have been the run's
    only_labelled INTEGER NOT NULL, -- whether samples without a job label are left out
    since INTEGER NOT NULL,
    until INTEGER NOT NULL,
    observed INTEGER NOT NULL,
    busy REAL NOT NULL,
    PRIMARY KEY (run, device)
) WITHOUT ROWID;

CREATE INDEX gpu_attributions_by_device ON gpu_attributions (device, until, since);

-- The totals of each GPU for each day in the site's zone; see struct gpu_totals.
CREATE TABLE gpu_days (
    since INTEGER NOT NULL,
    device INTEGER NOT NULL,
    until INTEGER NOT NULL,
    totals BLOB NOT NULL,
    PRIMARY KEY (since, device)
) WITHOUT ROWID;

-- The node that a label or a map last gave a GPU that its source puts on another host. Unlike the two above, it is a fact.
CREATE TABLE moved_gpus (
    host TEXT NOT NULL,
    uuid TEXT NOT NULL,
    cluster TEXT NOT NULL,
    position INTEGER NOT NULL,
    node TEXT NOT NULL,
    PRIMARY KEY (host, uuid, cluster, position)
) WITHOUT ROWID;
