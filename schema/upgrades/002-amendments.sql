-- The tables of amendments.sql, which explains them.

CREATE TABLE run_changes (
    run INTEGER NOT NULL,
    exported_at INTEGER NOT NULL,
    field TEXT NOT NULL,
    old_value TEXT,
    new_value TEXT
);
CREATE INDEX run_changes_by_run ON run_changes (run);

CREATE TABLE amendments (
    id INTEGER PRIMARY KEY,
    made_at INTEGER NOT NULL,
    made_by TEXT NOT NULL,
    reason TEXT NOT NULL,
    since INTEGER,
    until INTEGER,
    last_posting INTEGER NOT NULL,
    undone_at INTEGER,
    undone_by TEXT,
    undone_why TEXT,
    last_posting_undone INTEGER
);

CREATE TABLE amendment_terms (
    amendment INTEGER NOT NULL,
    clause INTEGER NOT NULL,
    role TEXT NOT NULL,
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    owner TEXT,
    since INTEGER,
    until INTEGER
);
CREATE INDEX amendment_terms_in_order ON amendment_terms (amendment, clause);

CREATE TABLE amended_runs (
    run INTEGER PRIMARY KEY,
    cluster INTEGER,
    account INTEGER,
    user INTEGER,
    grp INTEGER,
    part INTEGER,
    qos INTEGER,
    wckey INTEGER,
    home INTEGER,
    amendments TEXT NOT NULL
);

CREATE TABLE cluster_moves (
    target TEXT NOT NULL COLLATE NOCASE,
    source TEXT NOT NULL,
    PRIMARY KEY (target, source)
) WITHOUT ROWID;

CREATE TABLE amended_months (
    month INTEGER NOT NULL,
    amendment INTEGER NOT NULL,
    is_undo INTEGER NOT NULL,
    account TEXT NOT NULL,
    billed_in INTEGER,
    PRIMARY KEY (month, amendment, is_undo, account)
) WITHOUT ROWID;

CREATE TRIGGER run_takes_its_corrections AFTER DELETE ON runs BEGIN
    DELETE FROM run_changes WHERE run = old.id;
    DELETE FROM amended_runs WHERE run = old.id;
END;
