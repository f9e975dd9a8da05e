/** Joins a node's replicas to the other shards: for slot moves, messages, routes and reports. */
@NullMarked
package dev.millrace.cluster.fabric;

import org.jspecify.annotations.NullMarked;
