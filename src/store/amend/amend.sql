-- name: begin
INSERT INTO amendments (made_at, made_by, reason, since, until, last_posting)
SELECT ?, ?, ?, ?, ?, coalesce(max(id), 0) FROM postings

-- name: add_term
INSERT INTO amendment_terms VALUES (?, ?, ?, ?, ?, ?, ?, ?)

-- name: runs_of_job
SELECT * FROM runs WHERE status < 2 AND id IN (
    SELECT id FROM runs WHERE job_id = ?1 AND ?3 IS NULL
    UNION SELECT id FROM runs WHERE leader = ?1 AND (?3 IS NULL OR (task = ?3 AND id_form = ?2)))

-- name: is_undone
SELECT undone_at IS NOT NULL FROM amendments WHERE id = ?

-- name: undo
UPDATE amendments
SET undone_at = ?, undone_by = ?, undone_why = ?, last_posting_undone = (SELECT coalesce(max(id), 0) FROM postings)
WHERE id = ?

-- name: sets_cluster
SELECT 1 FROM amendment_terms WHERE amendment = ? AND role = 'set' AND field = 'cluster'

-- name: window_start
SELECT since FROM amendments WHERE id = ? AND undone_at IS NULL

-- The first columns are the exported names, in the order of enum dimension.
-- name: all_runs
SELECT iif(a.run, a.cluster, r.cluster), iif(a.run, a.account, r.account), iif(a.run, a.user, r.user), iif(a.run, a.grp, r.grp),
    iif(a.run, a.part, r.part), iif(a.run, a.qos, r.qos), iif(a.run, a.wckey, r.wckey), r.state, r.gpu_mix,
    r.id, r.job_id, r.id_form, r.leader, r.task, r.name, r.submit_time,
    iif(r.statuses IS NULL, coalesce(r.submit_time, r.end_time), r.held_from), r.held_from + r.held_span, r.status = 3,
    a.amendments, a.home
FROM runs r LEFT JOIN amended_runs a ON a.run = r.id

-- name: note_month
INSERT OR IGNORE INTO amended_months
SELECT m.month, a.id, a.undone_at IS NOT NULL, ?2, NULL FROM closed_months m, amendments a
WHERE a.id = ?1 AND ?3 < m.until AND max(?4, ?3 + 1) > m.since

-- name: list_moves
DELETE FROM cluster_moves;
INSERT OR IGNORE INTO cluster_moves
SELECT (SELECT name FROM names WHERE id = target), coalesce((SELECT name FROM names WHERE id = home), '')
FROM (SELECT DISTINCT r.cluster AS target, a.home FROM amended_runs a JOIN runs r ON r.id = a.run WHERE r.cluster IS NOT a.home);
