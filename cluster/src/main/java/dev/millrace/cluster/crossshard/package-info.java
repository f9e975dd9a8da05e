/**
 * Joins a node's replicas to the other shards, for slot moves, published messages and expiry
 * routes.
 */
@NullMarked
package dev.millrace.cluster.crossshard;

import org.jspecify.annotations.NullMarked;
