#!/usr/bin/env bash
# The demo cluster's nodes and their outages, its tree of accounts, and rules that name its applications.
now=$(date +%s)
"$ROOT/bench/describe-cluster" "$now" 120
{
    echo 'Cluster|Account|User|Par Name'
    printf 'demo|%s||%s\n' astro1 physical physics1 physical chem1 physical materials1 physical astro2 physical \
        climate1 earth bio1 life bio2 life neuro1 life ml1 computing physical root earth root life root computing root
} >associations.txt
cat >applications.csv <<'RULES'
pattern,application
^gromacs,GROMACS
^vasp,VASP
^wrf,WRF
^(train|finetune)_,Deep learning
RULES
show import --at "$((now - 121 * 86400))" nodes.txt
show import events.txt associations.txt applications.csv
