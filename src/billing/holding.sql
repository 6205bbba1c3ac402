-- name: runs_by_day
SELECT sum(members) FROM day_runs WHERE day BETWEEN ? AND ?
