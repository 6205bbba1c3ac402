-- Corrections: those that later exports made, and those that the site makes with `amend`.

-- What a later export changed in a run.
CREATE TABLE run_changes (
    run INTEGER NOT NULL,
    exported_at INTEGER NOT NULL,
    field TEXT NOT NULL, -- user, account and so on, or the name of a TRES
    old_value TEXT,
    new_value TEXT
);
CREATE INDEX run_changes_by_run ON run_changes (run);

CREATE TABLE amendments (
    id INTEGER PRIMARY KEY,
    made_at INTEGER NOT NULL,
    made_by TEXT NOT NULL,
    reason TEXT NOT NULL,
    since INTEGER, -- of the runs' starts
    until INTEGER,
    last_posting INTEGER NOT NULL, -- postings.id, when it was made
    undone_at INTEGER,
    undone_by TEXT,
    undone_why TEXT,
    last_posting_undone INTEGER
);

-- The filters and the new values of each. A run must meet every clause, and meets one through any of its rows.
CREATE TABLE amendment_terms (
    amendment INTEGER NOT NULL,
    clause INTEGER NOT NULL,
    role TEXT NOT NULL, -- is, matches, job or set
    field TEXT NOT NULL, -- for a job, its cluster if that was known
    value TEXT NOT NULL,
    owner TEXT, -- ids are reused, so a job that was stored has its user and the span of its Submits here
    since INTEGER,
    until INTEGER
);
CREATE INDEX amendment_terms_in_order ON amendment_terms (amendment, clause);

-- The names that the exports gave to each amended run. The table runs has them as amended.
CREATE TABLE amended_runs (
    run INTEGER PRIMARY KEY,
    cluster INTEGER, -- these are names.id
    account INTEGER,
    user INTEGER,
    grp INTEGER,
    part INTEGER,
    qos INTEGER,
    wckey INTEGER,
    home INTEGER, -- its cluster after renames alone, under which later records look for it
    amendments TEXT NOT NULL -- a JSON list of those that changed it
);

-- The clusters that have been given single runs of another, and so share its recorded time.
CREATE TABLE cluster_moves (
    target TEXT NOT NULL COLLATE NOCASE,
    source TEXT NOT NULL,
    PRIMARY KEY (target, source)
) WITHOUT ROWID;

-- The accounts of closed months whose runs an amendment changed, so that their corrections can give its reason.
CREATE TABLE amended_months (
    month INTEGER NOT NULL,
    amendment INTEGER NOT NULL,
    is_undo INTEGER NOT NULL,
    account TEXT NOT NULL,
    billed_in INTEGER, -- the month whose invoice shows it; NULL while that is open
    PRIMARY KEY (month, amendment, is_undo, account)
) WITHOUT ROWID;

CREATE TRIGGER run_takes_its_corrections AFTER DELETE ON runs BEGIN
    DELETE FROM run_changes WHERE run = old.id;
    DELETE FROM amended_runs WHERE run = old.id;
END;
