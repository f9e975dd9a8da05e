/**
 * The databases: keys, their deadlines, and the one place where a change is announced.
 *
 * <p>These words have a fixed sense here:
 *
 * <ul>
 *   <li>A value is <em>open</em> once a command has taken it for writing. At the end of the command
 *       it is <em>settled</em>: listeners hear of its change, and its timer and memory total are
 *       updated.
 *   <li>An <em>image</em> is the state at one instant, which another thread reads for a snapshot or
 *       an export. The entries that it shares are <em>frozen</em>, and are forked before they
 *       change.
 *   <li>A key is <em>resting</em> while it moves to another shard. Its timer waits, and it is not
 *       evicted.
 * </ul>
 */
@NullMarked
package dev.millrace.broker.internal.keyspace;

import org.jspecify.annotations.NullMarked;
