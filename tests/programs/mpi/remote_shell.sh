#!/bin/sh
# Stands in for ssh in two_hosts.sh. Like ssh, it passes on no environment and no directory.
while [ "${1#-}" != "$1" ]; do
    shift
done
host=$1
shift
cd / || exit
exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/run \
    ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
