-- name: is_forgotten
SELECT EXISTS (SELECT 1 FROM forgotten_jobs WHERE job_id = ? AND anchor = ?)
