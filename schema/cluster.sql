-- What the clusters consist of, and what a site adds to its jobs. A cluster is its name, or empty if none was given.

-- Each time that the nodes were listed. Most listings are alike, and share their rows of node_configs.
CREATE TABLE node_snapshots (
    cluster TEXT NOT NULL,
    taken_at INTEGER NOT NULL,
    config INTEGER NOT NULL, -- a hash of its nodes
    PRIMARY KEY (cluster, taken_at, config)
) WITHOUT ROWID;

CREATE TABLE node_configs (
    config INTEGER NOT NULL,
    node TEXT NOT NULL,
    cpus INTEGER,
    gpus INTEGER,
    gpu_mix TEXT, -- as in runs; it and each of the partitions is also in names
    partitions TEXT, -- with commas between
    PRIMARY KEY (config, node)
) WITHOUT ROWID;

-- The times for which a node was out of service. A row without a node gives the size of the whole cluster.
CREATE TABLE node_events (
    cluster TEXT NOT NULL,
    node TEXT NOT NULL,
    since INTEGER NOT NULL,
    from_snapshot INTEGER NOT NULL, -- 1 if it comes from a listing of nodes, and 0 if from accounting
    until INTEGER, -- NULL while it is open
    seen INTEGER NOT NULL, -- when it was last exported
    state TEXT,
    reason TEXT,
    cpus INTEGER,
    gpus INTEGER,
    nodes INTEGER,
    PRIMARY KEY (cluster, node, since, from_snapshot)
) WITHOUT ROWID;

CREATE TABLE account_parents (
    cluster TEXT NOT NULL,
    account TEXT NOT NULL,
    parent TEXT NOT NULL,
    seen INTEGER NOT NULL,
    PRIMARY KEY (cluster, account)
) WITHOUT ROWID;

CREATE TABLE job_metrics (
    key TEXT NOT NULL COLLATE NOCASE,
    job TEXT NOT NULL, -- 123, 123_7 or 123+1
    cluster TEXT NOT NULL,
    value NOT NULL,
    PRIMARY KEY (key, job, cluster)
) WITHOUT ROWID;

CREATE TABLE application_rules (
    position INTEGER PRIMARY KEY,
    pattern TEXT NOT NULL,
    application TEXT NOT NULL
);

-- The runs that never started, by when they left the queue. Those that still wait come last.
CREATE INDEX runs_unstarted ON runs (coalesce(end_time, 1099511627776), submit_time, end_time, status) WHERE statuses IS NULL;
