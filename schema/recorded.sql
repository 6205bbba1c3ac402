-- Which time is recorded. These are facts about the exports, which no rebuild can derive.

-- The windows of each cluster's sets; see src/store/recorded/time_sets.h. No two of a set touch.
CREATE TABLE time_sets (
    name TEXT NOT NULL,
    cluster TEXT NOT NULL COLLATE NOCASE, -- empty if it has no name; for collect, the sacct command until a job names it
    since INTEGER NOT NULL,
    until INTEGER NOT NULL
);
CREATE INDEX time_sets_by_name ON time_sets (name, cluster, until);

-- The cluster that each sacct command shows without -M.
CREATE TABLE sacct_commands (
    command TEXT PRIMARY KEY,
    cluster TEXT NOT NULL
) WITHOUT ROWID;

-- The windows in which a run came, while they do not yet cover it. sacct leaves out the steps outside its window.
CREATE TABLE step_windows (
    run INTEGER NOT NULL,
    since INTEGER NOT NULL, -- 0 if the window had the run's start
    until INTEGER NOT NULL, -- the largest number if it had the run's end
    PRIMARY KEY (run, since, until)
) WITHOUT ROWID;

-- The runs that `forget` removed from time that stays recorded, so that collect does not look back for them. It also
-- has the forgotten runs that may have shared a meter, which keep their part of it.
CREATE TABLE forgotten_jobs (
    job_id INTEGER NOT NULL,
    anchor INTEGER NOT NULL, -- its Submit, or else its earliest time
    cluster INTEGER,
    node_list TEXT,
    held_from INTEGER,
    held_until INTEGER,
    cpus INTEGER,
    metered_joules INTEGER,
    PRIMARY KEY (job_id, anchor)
) WITHOUT ROWID;
