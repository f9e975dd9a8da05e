/** Runs Raft groups on Apache Ratis, over connections on which both nodes prove who they are. */
@NullMarked
package dev.millrace.cluster.raft;

import org.jspecify.annotations.NullMarked;
