-- The third column says that the run is a later segment of a resized job, which starts when the one before ends, without a wait.
-- name: columns
r.start_time - coalesce(r.eligible_time, r.submit_time), r.row_flags,
CASE WHEN r.start_time = r.submit_time AND (SELECT id FROM names WHERE name = 'RESIZING') THEN EXISTS (
    SELECT 1 FROM runs p
    WHERE p.job_id = r.job_id AND p.id <> r.id AND p.cluster IS r.cluster AND p.end_time = r.start_time
        AND p.state = (SELECT id FROM names WHERE name = 'RESIZING')) END,
r.eligible_time IS NULL
