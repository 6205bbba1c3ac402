-- name: set_aside
INSERT INTO rejected_rows (import, line, reason, text, run, step, step_start)
VALUES (?, ?, 'no export has the job row of this step', ?, ?, ?, ?)

-- name: take_back
DELETE FROM rejected_rows WHERE run = ? AND step = ? AND step_start IS ?
