#!/usr/bin/env bash
# Prices, cost centres and budgets for the demo's accounts.
cat >rates.csv <<'CSV'
from,resource,gpu_type,price,currency
2020-01-01,cpu,,0.012,EUR
2020-01-01,mem,,0.0015,EUR
2020-01-01,gpu,v100,0.45,EUR
2020-01-01,gpu,a100,1.10,EUR
2020-01-01,gpu,h100,2.40,EUR
CSV
slurm-analyze rates import rates.csv
