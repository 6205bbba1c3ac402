-- The stretches of time that `collect` has fetched whole. It goes on from the end of a cluster's last stretch.
CREATE TABLE collected (
    cluster TEXT NOT NULL COLLATE NOCASE, -- empty until sacct has shown a job
    command TEXT NOT NULL, -- the sacct command, if this is its default cluster; empty if --cluster named it
    since INTEGER NOT NULL,
    until INTEGER NOT NULL
);
