#!/usr/bin/env bash
show dashboard --since 45d -o dashboard.html
echo "Open $PWD/dashboard.html in a browser."
