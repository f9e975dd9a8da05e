/** Hosts Raft groups on a node's one Apache Ratis server. */
@NullMarked
package dev.millrace.cluster.raft;

import org.jspecify.annotations.NullMarked;
