-- name: replace_view
CREATE TABLE worked_out AS SELECT * FROM usage_daily LIMIT 0;
DROP VIEW usage_daily;
ALTER TABLE worked_out RENAME TO usage_daily;
CREATE INDEX usage_by_day ON usage_daily (day);

-- name: add_row
INSERT INTO usage_daily VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? / 1000.0, ?, ?, ?, ? / 1000.0,
    ?, ? / 1000.0, ?, ? / 1000.0)
