-- The stretches of time that `collect` has fetched whole. The end of a cluster's last one is where it goes on.
CREATE TABLE collected (
    cluster TEXT NOT NULL COLLATE NOCASE, -- empty until sacct has shown a job
    command TEXT NOT NULL, -- the sacct whose own cluster it is; empty if --cluster named it
    since INTEGER NOT NULL,
    until INTEGER NOT NULL
);
