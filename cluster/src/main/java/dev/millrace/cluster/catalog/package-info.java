/** What a cluster agrees on: its nodes, its shards and which shard has each slot. */
@NullMarked
package dev.millrace.cluster.catalog;

import org.jspecify.annotations.NullMarked;
