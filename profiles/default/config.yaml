# With these two the same command goes on after `kill -9`. vidrel holds its own lock.
nolock: true
rerun-incomplete: true
