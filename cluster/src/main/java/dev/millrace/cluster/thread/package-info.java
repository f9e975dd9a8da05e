/** Starts the threads of Raft's members, and waits in ways that a close can end. */
@NullMarked
package dev.millrace.cluster.thread;

import org.jspecify.annotations.NullMarked;
