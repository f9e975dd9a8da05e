/** Makes a Raft group's log the journal of a shard's replicas. */
@NullMarked
package dev.millrace.cluster.replication;

import org.jspecify.annotations.NullMarked;
