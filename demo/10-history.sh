#!/usr/bin/env bash
# Cluster "demo": c001-c200 and m001-m008 with 64 CPUs; g001-g024 (a100), h001-h008 (h100) and v001-v006 (v100) with
# 32 CPUs and 4 GPUs.
generate --jobs 60000 --days 120 --users 60 >history.txt
show import --timezone UTC --slurm-version 25.11.7 history.txt
rm history.txt
