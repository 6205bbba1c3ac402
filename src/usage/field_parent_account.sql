-- name: parents
SELECT cluster, account, parent FROM account_parents ORDER BY seen, cluster
